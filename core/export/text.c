/*
 * Writes tables for people, in aligned columns with readable units. "~" marks an estimate, and "?"
 * what is not known.
 */

#include "base/text.h"
#include "export/formats.h"

#define MOST_COLUMNS 32
#define WIDEST_PADDING 48 /* One very long name must not widen every row. */

/* "self_pct" is "SELF%", and "running_ns" is "RUNNING". */
static struct label heading_of(const struct column *column, bool upper)
{
	struct label heading;
	text_copy(heading.text, sizeof(heading.text), column->name);
	char *suffix = strrchr(heading.text, '_');
	if (suffix && (strcmp(suffix, "_ns") == 0 || strcmp(suffix, "_pct") == 0))
		text_copy(suffix, 2, suffix[1] == 'p' ? "%" : "");
	for (char *letter = heading.text; *letter; letter++)
		*letter = (char)(upper            ? toupper((unsigned char)*letter)
				 : *letter == '_' ? ' '
						  : *letter);
	return heading;
}

/* Row -1 is the heading. */
static const char *cell_text(const struct printer *printer, const struct table *table, ssize_t row,
			     int column, struct buffer *text)
{
	const struct column *described = &table->columns.items[column];
	buffer_truncate(text, 0);
	if (row >= 0 && described->flags & COLUMN_INDENTED) {
		double depth =
			table_number(table, (size_t)row, table_column_with(table, COLUMN_DEPTH));
		buffer_printf(text, "%*s", (int)fmin(depth, 200), "");
	}
	if (row < 0)
		buffer_add_text(text, heading_of(described, true).text);
	else if (described->type == COLUMN_TEXT && table_cell(table, (size_t)row, column).known)
		text_escape(text, table_text(table, (size_t)row, column), printer->ascii);
	else
		buffer_add_text(text, table_label(table, (size_t)row, column).text);
	return buffer_text(text);
}

static size_t order_columns(const struct table *table, int *order)
{
	size_t count = 0;
	for (unsigned wide = 0; wide <= COLUMN_WIDE; wide += COLUMN_WIDE)
		for (int i = 0; i < (int)table->columns.count && count < MOST_COLUMNS; i++)
			if ((table->columns.items[i].flags & (COLUMN_WIDE | COLUMN_FOR_SCRIPTS)) ==
			    wide)
				order[count++] = i;
	return count;
}

static void print_grid(struct printer *printer, const struct table *table, const int *order,
		       size_t count, struct buffer *text)
{
	int widths[MOST_COLUMNS] = { 0 };
	ssize_t rows = (ssize_t)table->row_count;
	for (ssize_t row = -1; row < rows; row++)
		for (size_t i = 0; i < count; i++) {
			int width = text_width(cell_text(printer, table, row, order[i], text));
			widths[i] = MAX(widths[i], MIN(width, WIDEST_PADDING));
		}
	for (ssize_t row = -1; row < rows; row++) {
		int blanks = 0;
		for (size_t i = 0; i < count; i++) {
			int padding = widths[i] -
				      text_width(cell_text(printer, table, row, order[i], text));
			bool left = table->columns.items[order[i]].type == COLUMN_TEXT;
			blanks += 2 + (left ? 0 : MAX(padding, 0));
			if (text->size)
				fprintf(printer->out, "%*s%s", blanks, "", text->data);
			blanks = (text->size ? 0 : blanks) + (left ? MAX(padding, 0) : 0);
		}
		fputc('\n', printer->out);
	}
}

static void begin(struct printer *printer, const struct table *table)
{
	if (table->is_prose)
		return;
	int64_t step_ns = table->to_ns - table->from_ns < 10 * MS ? US : MS;
	fprintf(printer->out, "%s%s", printer->tables ? "\n" : "", table->view);
	if (table->timeless)
		fputc('\n', printer->out);
	else
		fprintf(printer->out, ", %s to %s\n", format_moment(table->from_ns, step_ns).text,
			format_moment(table->to_ns, step_ns).text);
}

static void rows(struct printer *printer, const struct table *table)
{
	int order[MOST_COLUMNS] = { 0 };
	size_t count = order_columns(table, order);
	SCOPED(buffer_free) struct buffer text = { 0 };
	for (size_t i = 0; table->is_prose && i < table->row_count; i++)
		fprintf(printer->out, "%s\n",
			cell_text(printer, table, (ssize_t)i, order[0], &text));
	if (!table->row_count)
		fputs("  (no rows)\n", printer->out);
	else if (!table->one_record && !table->is_prose)
		print_grid(printer, table, order, count, &text);
	for (size_t i = 0; table->one_record && i < count; i++)
		fprintf(printer->out, "  %-18s %s\n",
			heading_of(&table->columns.items[order[i]], false).text,
			cell_text(printer, table, 0, order[i], &text));
}

static void end(struct printer *printer, const struct table *table)
{
	if (table->omitted)
		fprintf(printer->out, "  (%zu more; --limit 0 prints all)\n", table->omitted);
	SCOPED(buffer_free) struct buffer text = { 0 };
	VEC_EACH(note, &table->notes) {
		if (!printer_note_is_new(printer, *note))
			continue;
		buffer_truncate(&text, 0);
		text_escape(&text, *note, printer->ascii);
		fprintf(printer->out, "  note: %s\n", buffer_text(&text));
	}
}

const struct format format_text = { .name = "text",
				    .endings = ".txt",
				    .for_people = true,
				    .carries_notes = true,
				    .begin = begin,
				    .rows = rows,
				    .end = end };
