/*
 * Writes the HTML report: one page that works offline. Its data is gzipped and in base64, so no
 * name can become markup.
 */

#include "base/frames/base64.h"
#include "export/formats.h"
#include "export/gzip.h"
#include "export/html/data.h"
#include "export/html/tables.h"

#define FILE_OF_PAGE(name) ".incbin \"core/export/page/" name "\"\n"
#define EMBED(name, files)        \
	extern const char name[]; \
	__asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection")

EMBED(page_markup, FILE_OF_PAGE("report.html"));
EMBED(page_style, FILE_OF_PAGE("report.css"));
/* These form one script. */
EMBED(page_script,
      FILE_OF_PAGE("common.js") FILE_OF_PAGE("state.js") FILE_OF_PAGE("table.js")
	      FILE_OF_PAGE("flame.js") FILE_OF_PAGE("lanes.js") FILE_OF_PAGE("profile.js")
		      FILE_OF_PAGE("pie.js") FILE_OF_PAGE("waits.js") FILE_OF_PAGE("code.js")
			      FILE_OF_PAGE("comparison.js") FILE_OF_PAGE("report.js"));

/* The JSON is first written to the export's memory, where the page then replaces it. */
static void write_page(struct export *export, const struct store *store, const struct query *query,
		       struct table *notes)
{
	FILE *out = export->out;
	SCOPED(buffer_free) struct buffer packed = { 0 };
	SCOPED(buffer_free) struct buffer text = { 0 };
	page_data_write(export, store, query, notes);
	if (query_will_repeat(query))
		return;
	struct buffer *data = export_written(export);
	notes->failed |= ferror(out) || !gzip_append(&packed, buffer_text(data), data->size);
	buffer_truncate(data, 0);
	fprintf(out, "%s<style>\n%s</style>\n<script id=\"data\" type=\"application/gzip\">",
		page_markup, page_style);
	base64_encode(&text, packed.data, packed.size);
	notes->failed |= text.failed;
	fputs(buffer_text(&text), out);
	fprintf(out, "</script>\n<script>\n%s</script>\n", page_script);
}

static const struct view what_it_reads = { "html", "", FILTER_SAMPLES | FILTER_OBJECTS,
					   .roles = NULL };

const struct format format_html = { .name = "html",
				    .endings = ".html .htm",
				    .is_binary = true,
				    .one_view = true,
				    .only_view = &what_it_reads,
				    .takes_baseline = true,
				    .prepare = page_tables_prepare,
				    .write = write_page };
