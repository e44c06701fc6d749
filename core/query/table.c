#include "query/table.h"

#include "base/text.h"

void table_free(struct table *table)
{
	VEC_FREE(&table->notes);
	VEC_FREE(&table->columns);
	vec_free(table->rows);
	arena_free(&table->memory);
	*table = (struct table){ 0 };
}

void table_add_columns(struct table *table, size_t row_bytes, const struct column *columns,
		       size_t count)
{
	table->row_bytes = row_bytes;
	table->failed |= !VEC_APPEND(&table->columns, columns, count);
}

void table_add_row(struct table *table, const void *row)
{
	if (table->row_count == table->row_capacity && !table->failed)
		table->failed = !vec_grow(&table->rows, &table->row_capacity, table->row_count + 1,
					  table->row_bytes);
	if (table->failed)
		return;
	char *copy = memcpy((char *)table->rows + table->row_count * table->row_bytes, row,
			    table->row_bytes);
	VEC_EACH(column, &table->columns) {
		const char **text = (const char **)(copy + column->offset);
		if (column->type == COLUMN_TEXT && *text) {
			*text = arena_copy_text(&table->memory, *text);
			table->failed |= !*text;
		}
	}
	/* Whoever reads the rows relies on their texts, so a row is whole or is left out. */
	table->row_count += !table->failed;
}

bool table_has_room(struct table *table, size_t limit)
{
	bool is_full = limit && table->row_count >= limit;
	table->omitted += is_full;
	return !is_full;
}

void table_limit(struct table *table, size_t rows)
{
	if (!rows || table->row_count <= rows)
		return;
	table->omitted += table->row_count - rows;
	table->row_count = rows;
}

struct ordering {
	const struct table *table;
	int column;
	int sign;
};

static int compare_rows(const void *left, const void *right, void *user)
{
	const struct ordering *by = user;
	const struct column *column = &by->table->columns.items[by->column];
	struct cell a = table_cell(by->table, *(const size_t *)left, by->column);
	struct cell b = table_cell(by->table, *(const size_t *)right, by->column);
	if (a.known != b.known)
		return b.known - a.known;
	int order = !a.known                      ? 0
		    : column->type == COLUMN_TEXT ? strcmp(a.text, b.text)
		    : column_is_real(column)      ? ORDER(a.real, b.real)
						  : ORDER(a.integer, b.integer);
	return order ? by->sign * order : ORDER(*(const size_t *)left, *(const size_t *)right);
}

void table_sort(struct table *table, size_t offset, bool descending)
{
	struct ordering ordering = { table, table_column_at(table, offset), descending ? -1 : 1 };
	if (table->row_count < 2 || ordering.column < 0)
		return;
	SCOPED_FREE size_t *order = array_new(table->row_count, sizeof(*order));
	SCOPED_FREE char *sorted = array_new(table->row_count, table->row_bytes);
	if ((table->failed |= !order || !sorted))
		return;
	for (size_t i = 0; i < table->row_count; i++)
		order[i] = i;
	qsort_r(order, table->row_count, sizeof(*order), compare_rows, &ordering);
	for (size_t i = 0; i < table->row_count; i++)
		memcpy(sorted + i * table->row_bytes, table_row(table, order[i]), table->row_bytes);
	memcpy(table->rows, sorted, table->row_count * table->row_bytes);
}

void table_mark_estimated(struct table *table, bool condition, const size_t *offsets)
{
	for (; condition && *offsets != SIZE_MAX; offsets++)
		VEC_EACH(column, &table->columns)
			column->flags |= column->offset == *offsets ? COLUMN_ESTIMATED : 0;
}

bool table_is_estimated(const struct table *table, size_t offset)
{
	int column = table_column_at(table, offset);
	return column >= 0 && table->columns.items[column].flags & COLUMN_ESTIMATED;
}

bool table_has_note(const struct table *table, const char *text)
{
	VEC_EACH(note, &table->notes)
		if (strcmp(*note, text) == 0)
			return true;
	return false;
}

void table_add_note(struct table *table, const char *note)
{
	table->failed |= note && !table_has_note(table, note) && !VEC_PUSH(&table->notes, note);
}

void table_copy_notes(struct table *table, const struct table *from)
{
	VEC_EACH(note, &from->notes)
		table_note(table, "%s", *note);
}

int table_column_at(const struct table *table, size_t offset)
{
	VEC_EACH(column, &table->columns)
		if (column->offset == offset)
			return (int)(column - table->columns.items);
	return -1;
}

int table_column_with(const struct table *table, unsigned flag)
{
	VEC_EACH(column, &table->columns)
		if (column->flags & flag)
			return (int)(column - table->columns.items);
	return -1;
}

const char *table_text(const struct table *table, size_t row, int column)
{
	struct cell cell = table_cell(table, row, column);
	return cell.known ? cell.text : "";
}

double table_number(const struct table *table, size_t row, int column)
{
	struct cell cell = table_cell(table, row, column);
	if (!cell.known)
		return NAN;
	return column_is_real(&table->columns.items[column]) ? cell.real : (double)cell.integer;
}

struct label label_printf(const char *format, ...)
{
	struct label label;
	FORMAT_ARGUMENTS(label.text, format);
	return label;
}

static struct label label_of(const struct table *table, size_t row, const struct column *column,
			     struct cell cell)
{
	if (column->type == COLUMN_DURATION)
		return format_duration(cell.integer);
	if (column->type == COLUMN_MOMENT)
		return format_moment(cell.integer, US);
	const char *unit = table_text(table, row, table_column_with(table, COLUMN_UNIT));
	if (column->type == COLUMN_COUNT && strcmp(unit, "events") == 0)
		return format_count(cell.real);
	if (column->type == COLUMN_QUANTITY || column->type == COLUMN_COUNT)
		return format_quantity(cell.real, unit);
	if (column_is_real(column))
		return label_printf(column->type == COLUMN_PERCENT ? "%.1f%%" : "%.1f", cell.real);
	if (column->type == COLUMN_BOOLEAN)
		return label_printf(cell.integer ? "yes" : "no");
	return label_printf("%" PRId64, cell.integer);
}

struct label table_label(const struct table *table, size_t row, int column)
{
	struct cell cell = table_cell(table, row, column);
	bool is_sparse = column >= 0 && table->columns.items[column].flags & COLUMN_SPARSE;
	if (is_sparse && (!cell.known || table_number(table, row, column) == 0))
		return (struct label){ "" };
	if (!cell.known)
		return (struct label){ "?" };
	const struct column *described = &table->columns.items[column];
	bool has_plus = described->flags & COLUMN_SIGNED && table_number(table, row, column) > 0;
	const bool *members = table_row(table, row);
	bool is_estimate = described->estimated_offset ? members[described->estimated_offset]
						       : described->flags & COLUMN_ESTIMATED;
	return label_printf("%s%s%s", is_estimate ? "~" : "", has_plus ? "+" : "",
			    label_of(table, row, described, cell).text);
}
