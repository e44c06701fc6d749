/* Writes CSV: one header line, and then the rows of every interval. */

#include "base/text.h"
#include "export/formats.h"

static void print_field(FILE *out, const char *text, struct buffer *field)
{
	buffer_truncate(field, 0);
	/*
	 * A spreadsheet runs a field that starts with one of these as a formula, even after spaces.
	 */
	char first = text[strspn(text, " \n")];
	if (first && strchr("=+-@", first))
		buffer_add_text(field, "'");
	bool quoted = strpbrk(text, ",;\"\n") != NULL;
	while (*text) {
		if (*text == '"')
			buffer_add_text(field, "\"");
		if (*text == '\n')
			buffer_add(field, text++, 1);
		else
			text_escape_next(field, &text, false);
	}
	fprintf(out, quoted ? "\"%s\"" : "%s", buffer_text(field));
}

static void begin(struct printer *printer, const struct table *table)
{
	if (printer->tables)
		return;
	fputs("from_ns,to_ns", printer->out);
	VEC_EACH(column, &table->columns)
		fprintf(printer->out, ",%s", column->name);
	fputc('\n', printer->out);
}

static void rows(struct printer *printer, const struct table *table)
{
	SCOPED(buffer_free) struct buffer field = { 0 };
	for (size_t row = 0; row < table->row_count; row++) {
		fprintf(printer->out, "%" PRId64 ",%" PRId64, table->from_ns, table->to_ns);
		for (int i = 0; i < (int)table->columns.count; i++) {
			struct cell cell = table_cell(table, row, i);
			fputc(',', printer->out);
			if (table->columns.items[i].type == COLUMN_TEXT)
				print_field(printer->out, table_text(table, row, i), &field);
			else if (cell.known)
				print_number(printer->out, &table->columns.items[i], cell);
		}
		fputc('\n', printer->out);
	}
}

const struct format format_csv = {
	.name = "csv", .endings = ".csv", .one_view = true, .begin = begin, .rows = rows
};
