#include "query/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS_IN_A_PART 4096

void table_free(struct table *table)
{
	VEC_EACH(note, &table->notes)
		free(*note);
	VEC_EACH(name, &table->names)
		free(*name);
	VEC_FREE(&table->notes);
	VEC_FREE(&table->names);
	VEC_FREE(&table->columns);
	VEC_FREE(&table->cells);
	buffer_free(&table->strings);
	*table = (struct table){ 0 };
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		table->failed |= !VEC_PUSH(&table->columns, columns[i]);
}

void table_add_named_column(struct table *table, struct column column, const char *name,
			    const char *suffix)
{
	char *safe;
	if (!VEC_RESERVE(&table->names, 1) || asprintf(&safe, "%s%s", name, suffix) < 0) {
		table->failed = true;
		return;
	}
	for (char *letter = safe; *letter; letter++)
		if (!(isascii(*letter) && isalnum((unsigned char)*letter)) &&
		    (letter == safe || !strchr("-:./=", *letter)))
			*letter = '_';
	column.name = table->names.items[table->names.count++] = safe;
	table_add_columns(table, &column, 1);
}

void table_mark_cell_estimated(struct table *table, bool estimated)
{
	if (!estimated || table->failed)
		return;
	VEC_LAST(&table->cells)->estimated = true;
	table->columns.items[(table->cells.count - 1) % table->columns.count].flags |=
		COLUMN_ESTIMATED | COLUMN_IN_PART;
}

int table_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (strcmp(table->columns.items[i].name, name) == 0)
			return (int)i;
	return -1;
}

void table_mark_estimated(struct table *table, const char *name)
{
	int column = table_column(table, name);
	if (column >= 0)
		table->columns.items[column].flags |= COLUMN_ESTIMATED;
}

void table_note(struct table *table, const char *format, ...)
{
	va_list arguments;
	char *text;
	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		table->failed = true;
		return;
	}
	bool known = false;
	VEC_EACH(note, &table->notes)
		known |= strcmp(*note, text) == 0;
	if (!known && VEC_PUSH(&table->notes, text))
		return;
	table->failed |= !known;
	free(text);
}

static void put(struct table *table, struct cell cell)
{
	table->failed = table->failed || table->strings.failed || !VEC_PUSH(&table->cells, cell);
}

void table_put_text(struct table *table, const char *text)
{
	struct cell cell = { .known = text != NULL, .text = table->strings.size };
	if (text)
		buffer_add(&table->strings, text, strlen(text) + 1);
	put(table, cell);
}

void table_put_integer(struct table *table, int64_t value)
{
	table_put_if(table, true, value);
}

void table_put_real(struct table *table, double value)
{
	put(table, (struct cell){ .known = isfinite(value), .real = value });
}

void table_put_if(struct table *table, bool known, int64_t value)
{
	put(table, (struct cell){ .known = known, .integer = value });
}

void table_put_copy(struct table *table, const struct table *from, size_t row, int column)
{
	struct cell cell = table_cell(from, row, column);
	if (cell.known && from->columns.items[column].type == COLUMN_TEXT)
		table_put_text(table, table_text(from, row, column));
	else
		put(table, cell);
}

bool table_pass_on(struct table *table)
{
	if (table->failed || !table->spill || table_rows(table) < ROWS_IN_A_PART)
		return !table->failed;
	bool wanted = table->spill(table->user, table);
	table->cells.count = 0;
	buffer_truncate(&table->strings, 0);
	return wanted;
}

struct cell table_cell(const struct table *table, size_t row, int column)
{
	if (column < 0 || row >= table_rows(table))
		return (struct cell){ 0 };
	return table->cells.items[row * table->columns.count + (size_t)column];
}

const char *table_text(const struct table *table, size_t row, int column)
{
	struct cell cell = table_cell(table, row, column);
	return cell.known ? table->strings.data + cell.text : "";
}

double table_number(const struct table *table, size_t row, int column)
{
	struct cell cell = table_cell(table, row, column);
	if (!cell.known)
		return NAN;
	return column_is_real(&table->columns.items[column]) ? cell.real : (double)cell.integer;
}

static struct label label_of(const struct table *table, size_t row, const struct column *column,
			     struct cell cell)
{
	struct label label;
	if (column->type == COLUMN_DURATION)
		return format_duration(cell.integer);
	if (column->type == COLUMN_MOMENT)
		return format_moment(cell.integer, US);
	const char *unit = table_text(table, row, table_column(table, "unit"));
	if (column->type == COLUMN_COUNT && strcmp(unit, "events") == 0)
		return format_count(cell.real);
	if (column->type == COLUMN_QUANTITY || column->type == COLUMN_COUNT)
		return format_quantity(cell.real, unit);
	if (column_is_real(column))
		snprintf(label.text, sizeof(label.text),
			 column->type == COLUMN_PERCENT ? "%.1f%%" : "%.1f", cell.real);
	else if (column->type == COLUMN_BOOLEAN)
		snprintf(label.text, sizeof(label.text), "%s", cell.integer ? "yes" : "no");
	else
		snprintf(label.text, sizeof(label.text), "%" PRId64, cell.integer);
	return label;
}

struct label table_label(const struct table *table, size_t row, int column)
{
	struct cell cell = table_cell(table, row, column);
	if (!cell.known)
		return (struct label){ "?" };
	const struct column *described = &table->columns.items[column];
	bool plus = described->flags & COLUMN_SIGNED && table_number(table, row, column) > 0;
	struct label label;
	snprintf(label.text, sizeof(label.text), "%s%s%.40s",
		 (described->flags & COLUMN_IN_PART ? cell.estimated
						    : described->flags & COLUMN_ESTIMATED)
			 ? "~"
			 : "",
		 plus ? "+" : "", label_of(table, row, described, cell).text);
	return label;
}

struct ordering {
	const struct table *table;
	int column;
	int sign;
};

static int compare_rows(const void *left, const void *right, void *user)
{
	const struct ordering *by = user;
	size_t a = *(const size_t *)left;
	size_t b = *(const size_t *)right;
	bool known = table_cell(by->table, a, by->column).known;
	int order = table_cell(by->table, b, by->column).known - known;
	if (!order && known && by->table->columns.items[by->column].type == COLUMN_TEXT)
		order = strcmp(table_text(by->table, by->sign > 0 ? a : b, by->column),
			       table_text(by->table, by->sign > 0 ? b : a, by->column));
	else if (!order && known)
		order = by->sign * ORDER(table_number(by->table, a, by->column),
					 table_number(by->table, b, by->column));
	return order ? order : ORDER(a, b);
}

void table_sort(struct table *table, int column, bool descending)
{
	size_t rows = table_rows(table);
	size_t width = table->columns.count;
	if (rows < 2 || column < 0)
		return;
	size_t *order = malloc(rows * sizeof(*order));
	struct cell *sorted = malloc(table->cells.capacity * sizeof(*sorted));
	if (order && sorted) {
		for (size_t i = 0; i < rows; i++)
			order[i] = i;
		qsort_r(order, rows, sizeof(*order), compare_rows,
			&(struct ordering){ table, column, descending ? -1 : 1 });
		for (size_t i = 0; i < rows; i++)
			memcpy(&sorted[i * width], &table->cells.items[order[i] * width],
			       width * sizeof(*sorted));
		free(table->cells.items);
		table->cells.items = sorted;
	} else {
		table->failed = true;
		free(sorted);
	}
	free(order);
}

void table_limit(struct table *table, size_t rows)
{
	if (table_rows(table) <= rows)
		return;
	table->omitted += table_rows(table) - rows;
	table->cells.count = rows * table->columns.count;
}

const char *table_word(const struct table *table, size_t row, const char *column)
{
	return table_text(table, row, table_column(table, column));
}

double table_value(const struct table *table, size_t row, const char *column)
{
	return table_number(table, row, table_column(table, column));
}

bool table_is_estimated(const struct table *table, const char *column)
{
	int index = table_column(table, column);
	return index >= 0 && table->columns.items[index].flags & COLUMN_ESTIMATED;
}

bool table_has_room(struct table *table, size_t limit)
{
	bool is_full = limit && table_rows(table) >= limit;
	table->omitted += is_full;
	return !is_full;
}
