/*
 * Writes the HTML report: one page that works offline. Its data is gzipped and in base64, so no
 * name can become markup.
 */

#include "export/formats.h"
#include "export/gzip.h"
#include "export/page_data.h"

#define EMBED(name, path)                                                                  \
	extern const char name[];                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"core/export/page/" path "\"\n" \
		".byte 0\n.popsection")

EMBED(page_markup, "report.html");
EMBED(page_style, "report.css");
EMBED(page_script, "report.js");

static void print_base64(FILE *out, const struct buffer *data)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < data->size; at += 3) {
		uint8_t bytes[3] = { 0 };
		size_t count = MIN(data->size - at, sizeof(bytes));
		memcpy(bytes, data->data + at, count);
		uint32_t bits = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
		for (size_t i = 0; i < 4; i++)
			fputc(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
	}
}

static int write_page(struct export *export, const struct store *store, const struct query *query,
		      struct table *notes)
{
	FILE *out = export->out;
	char *json = NULL;
	size_t json_bytes = 0;
	SCOPED(buffer_free) struct buffer packed = { 0 };
	FILE *memory = open_memstream(&json, &json_bytes);
	int err = memory ? page_data_write(memory, store, query, notes) : -ENOMEM;
	if (memory && fclose(memory) != 0)
		err = -ENOMEM;
	if (!err)
		err = gzip_append(&packed, json, json_bytes);
	if (!err) {
		fprintf(out,
			"%s<style>\n%s</style>\n<script id=\"data\" type=\"application/gzip\">",
			page_markup, page_style);
		print_base64(out, &packed);
		fprintf(out, "</script>\n<script>\n%s</script>\n", page_script);
	}
	free(json);
	return err;
}

static const struct view what_it_reads = { "html", "", FILTER_SAMPLES & ~FILTER_PERCENT,
					   .roles = NULL };

const struct format format_html = { .name = "html",
				    .endings = ".html .htm",
				    .is_binary = true,
				    .one_view = true,
				    .only_view = &what_it_reads,
				    .write = write_page };
