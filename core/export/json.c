/* Writes each table as one JSON object on one line. */
#include "export/json.h"

#include "base/text.h"
#include "export/formats.h"

#define SCHEMA 1

void json_print_string(FILE *out, const char *before, const char *text)
{
	fputs(before, out);
	fputc('"', out);
	while (*text) {
		const char *start = text;
		uint32_t character = text_next(&text);
		if (character == TEXT_INVALID)
			fprintf(out, "\\\\x%02x", (unsigned char)*start);
		else if (character == '"' || character == '\\')
			fprintf(out, "\\%c", *start);
		else if (text_is_control(character))
			fprintf(out, "\\u%04" PRIx32, character);
		else
			fwrite(start, 1, (size_t)(text - start), out);
	}
	fputc('"', out);
}

void json_print_notes(FILE *out, const struct table *table)
{
	fputs("\"notes\":[", out);
	VEC_EACH(note, &table->notes)
		json_print_string(out, note == table->notes.items ? "" : ",", *note);
	fputc(']', out);
}

static void begin(struct printer *printer, const struct table *table)
{
	FILE *out = printer->out;
	fprintf(out,
		"{\"schema\":%d,\"view\":\"%s\",\"from_ns\":%" PRId64 ",\"to_ns\":%" PRId64
		",\"estimated\":[",
		SCHEMA, table->view, table->from_ns, table->to_ns);
	int listed = 0;
	VEC_EACH(column, &table->columns)
		if (column->flags & COLUMN_ESTIMATED)
			fprintf(out, "%s\"%s\"", listed++ ? "," : "", column->name);
	fputs("],", out);
	json_print_notes(out, table);
	fputs(",\"rows\":[", out);
}

static void rows(struct printer *printer, const struct table *table)
{
	FILE *out = printer->out;
	for (size_t row = 0; row < table->row_count; row++) {
		fputs(row || printer->rows ? ",{" : "{", out);
		for (int i = 0; i < (int)table->columns.count; i++) {
			const struct column *column = &table->columns.items[i];
			struct cell cell = table_cell(table, row, i);
			fprintf(out, "%s\"%s\":", i ? "," : "", column->name);
			if (!cell.known)
				fputs("null", out);
			else if (column->type == COLUMN_TEXT)
				json_print_string(out, "", cell.text);
			else
				print_number(out, column, cell);
		}
		fputc('}', out);
	}
}

static void end(struct printer *printer, const struct table *table)
{
	/* The notes came with the first page, before it was known that rows would be lost. */
	fputs(table->lacks_rows ? "],\"incomplete\":true}\n" : "]}\n", printer->out);
}

const struct format format_json = {
	.name = "json", .carries_notes = true, .begin = begin, .rows = rows, .end = end
};
