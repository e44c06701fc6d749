/* Lays out, sorts, filters and draws the rows of a table, and folds those of a tree. */
#include "tui/widgets/grid.h"

#define MAX_COLUMNS 20

struct label row_label(const struct table *table, const void *row, size_t offset)
{
	size_t index = (size_t)((const char *)row - (const char *)table->rows) / table->row_bytes;
	return table_label(table, index, table_column_at(table, offset));
}

static bool is_tree(const struct grid *grid)
{
	return grid->format.place != NULL;
}

/* Past the last row, the depth is -1. */
static struct branch_place place_of(const struct grid *grid, size_t row)
{
	return row < grid->table->row_count ? grid->format.place(table_row(grid->table, row))
					    : (struct branch_place){ .depth = -1 };
}

size_t grid_branch_end(const struct grid *grid, size_t row)
{
	int64_t depth = place_of(grid, row).depth;
	size_t end = row + 1;
	while (place_of(grid, end).depth > depth)
		end++;
	return end;
}

static bool is_open(const struct grid *grid, size_t row)
{
	struct branch_place place = place_of(grid, row);
	const struct map_slot *choice = map_find(&grid->folds, place.id);
	return choice ? choice->number : place.starts_open;
}

static void fold(struct grid *grid, size_t row, enum action action)
{
	bool all = action == ACTION_TOGGLE_ALL;
	bool opens = all ? !is_open(grid, row) : action == ACTION_EXPAND || action == ACTION_RIGHT;
	for (size_t end = all ? grid_branch_end(grid, row) : row + 1; row < end; row++)
		map_set_number(&grid->folds, place_of(grid, row).id, opens);
}

/* Draws what comes before a branch's name: the indentation, and the + or -. */
static void put_branch_marks(const struct grid *grid, struct pen *pen, size_t row)
{
	int64_t depth = place_of(grid, row).depth;
	/* The indentation starts again at half of the column, so that deep names stay readable. */
	int limit = MAX(pen_room(pen) / 2, 1);
	if (depth >= limit)
		pen_put(pen, DIM, ">");
	pen_take(pen, (int)(depth % limit));
	bool has_children = place_of(grid, row + 1).depth > depth;
	pen_put(pen, DIM, !has_children ? "  " : is_open(grid, row) ? "- " : "+ ");
}

/* A row matches if one of its texts contains what was typed, or if its pid or tid equals it. */
static bool row_matches(const struct table *table, size_t row, const char *typed)
{
	bool matches = !typed[0];
	for (int i = 0; !matches && i < (int)table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		if (column->type == COLUMN_TEXT && !(column->flags & COLUMN_FOR_SCRIPTS))
			matches = strcasestr(table_text(table, row, i), typed);
		else if (column->flags & COLUMN_TASK_ID)
			matches = strcmp(table_label(table, row, i).text, typed) == 0;
	}
	return matches;
}

/* Returns the first row from `row` on that passes the filter, or else the number of rows. */
static size_t first_shown(const struct grid *grid, size_t row)
{
	while (row < grid->table->row_count && !row_matches(grid->table, row, grid->filter))
		row++;
	return row;
}

static size_t next_shown(const struct grid *grid, size_t row)
{
	if (is_tree(grid) && !grid->filter[0] && !is_open(grid, row))
		return grid_branch_end(grid, row);
	return first_shown(grid, row + 1);
}

/* The grid's table must be set. */
#define EACH_SHOWN(row, grid)                                                     \
	for (size_t row = first_shown(grid, 0); (row) < (grid)->table->row_count; \
	     (row) = next_shown(grid, row))

/* Returns the table's index of the current row, or else the number of rows. */
static size_t current_index(const struct grid *grid)
{
	int shown = 0;
	EACH_SHOWN(row, grid)
		if (shown++ == grid->list.row)
			return row;
	return grid->table->row_count;
}

const void *grid_current(const struct grid *grid)
{
	return grid->table ? table_row(grid->table, current_index(grid)) : NULL;
}

void grid_keep_current(struct grid *grid)
{
	const void *row = grid->format.row_id ? grid_current(grid) : NULL;
	grid->chosen = row ? grid->format.row_id(row) : 0;
}

/* Returns the table's index for one of the grid's columns, or -1 if the table lacks the column. */
static int index_of(const struct grid *grid, size_t column)
{
	return table_column_at(grid->table, grid->format.columns[column].offset);
}

/* Computes each column's width. A column that is left out gets width 0. */
static void fit_columns(const struct grid *grid, int width, int *widths)
{
	const struct grid_column *columns = grid->format.columns;
	int spare = width - 1;
	int stretch = 0;
	for (size_t i = 0; i < grid->format.count; i++) {
		int index = index_of(grid, i);
		bool shown = width >= columns[i].min_screen_width && index >= 0 &&
			     !(columns[i].is_optional &&
			       grid->table->columns.items[index].flags & COLUMN_FOR_SCRIPTS);
		widths[i] = shown ? columns[i].width + 1 : 0;
		spare -= widths[i];
		stretch += shown ? columns[i].stretch : 0;
	}
	for (size_t i = 0; i < grid->format.count && spare > 0 && stretch; i++) {
		int more = widths[i] ? spare * columns[i].stretch / stretch : 0;
		stretch -= widths[i] ? columns[i].stretch : 0;
		widths[i] += more;
		spare -= more;
	}
}

/* Returns the column that the rows are sorted by, or -1. */
static int sort_column(const struct grid *grid)
{
	const struct grid_format *format = &grid->format;
	for (size_t i = 0; !grid->sort && format->default_sort && i < format->count; i++)
		if (format->columns[i].offset == format->default_sort)
			return (int)i;
	return !format->keeps_order && grid->sort <= (int)format->count ? grid->sort - 1 : -1;
}

static bool is_text(const struct grid *grid, size_t column)
{
	int index = index_of(grid, column);
	return index >= 0 && grid->table->columns.items[index].type == COLUMN_TEXT;
}

/* Unless the order is inverted, numbers are sorted from the largest and texts from A. */
static bool is_descending(const struct grid *grid, size_t column)
{
	return is_text(grid, column) == grid->inverted;
}

static void draw_headings(const struct grid *grid, struct pen pen, const int *widths)
{
	pen.background = ON_HEADING;
	pen_clear(pen);
	pen_take(&pen, 1);
	for (size_t i = 0; i < grid->format.count; i++) {
		const struct grid_column *column = &grid->format.columns[i];
		struct pen cell = pen_take(&pen, widths[i]);
		bool sorts = (int)i == sort_column(grid);
		const char *arrow = !sorts ? "" : is_descending(grid, i) ? " v" : " ^";
		struct label heading = label_printf("%s%s ", column->heading, arrow);
		/* A narrow column shows that it sorts only by its colour. */
		if ((int)strlen(heading.text) > pen_room(&cell) + 1)
			heading = label_printf("%s ", column->heading);
		if ((int)strlen(heading.text) > pen_room(&cell))
			heading.text[strlen(heading.text) - 1] = '\0';
		bool is_left = column->paint || is_text(grid, i) ||
			       (int)strlen(heading.text) > pen_room(&cell);
		(is_left ? pen_put : pen_put_right)(&cell, sorts ? ACCENT | BOLD : BOLD,
						    heading.text);
	}
}

static void draw_cell(const struct grid *grid, struct pen cell, size_t row, size_t i)
{
	const struct table *table = grid->table;
	const struct grid_column *column = &grid->format.columns[i];
	int index = index_of(grid, i);
	struct cell value = table_cell(table, row, index);
	double number = is_text(grid, i) ? NAN : table_number(table, row, index);
	struct grid_cell given = { table, table_row(table, row), number };
	if (is_tree(grid) && column->is_nested)
		put_branch_marks(grid, &cell, row);
	if (column->paint) {
		column->paint(&cell, given);
	} else if (column->is_function && value.known) {
		pen_fit_function(&cell, PLAIN, value.text);
	} else if (is_text(grid, i)) {
		pen_put(&cell, column->style,
			!value.known    ? table_label(table, row, index).text
			: column->label ? column->label(given).text
					: value.text);
	} else {
		struct label label = column->label && value.known ? column->label(given)
								  : table_label(table, row, index);
		if ((int)strlen(label.text) > pen_room(&cell))
			pen_put(&cell, column->style, label.text);
		else
			pen_put_right(&cell, number == 0 ? DIM : column->style, label.text);
	}
}

static void draw_row(const struct grid *grid, struct pen pen, const int *widths, size_t row)
{
	if (pen.background)
		pen_clear(pen);
	pen_put(&pen, BOLD, pen.background ? ">" : " ");
	for (size_t i = 0; i < grid->format.count; i++) {
		struct pen cell = pen_take(&pen, widths[i]);
		cell.end--; /* This leaves a gap before the next column. */
		if (pen_room(&cell) > 0)
			draw_cell(grid, cell, row, i);
	}
}

void grid_arrange(struct grid *grid)
{
	const struct grid_format *format = &grid->format;
	int sorted = grid->table ? sort_column(grid) : -1;
	if (!grid->table)
		return;
	if (sorted >= 0 && (grid->sort || grid->inverted))
		table_sort(grid->table, format->columns[sorted].offset,
			   is_descending(grid, (size_t)sorted));
	if (format->arrange)
		format->arrange(grid->table);
	int count = 0;
	if (!format->count)
		return;
	EACH_SHOWN(row, grid) {
		if (grid->chosen && format->row_id &&
		    format->row_id(table_row(grid->table, row)) == grid->chosen)
			grid->list.row = count;
		count++;
	}
	list_fit(&grid->list, count, grid->list.height);
}

bool grid_draw(struct grid *grid, struct canvas *canvas, struct rect area, bool has_focus)
{
	struct list *list = &grid->list;
	int count = list->count;
	list_fit(list, count, area.height - 1);
	if (!count)
		return false;
	int widths[MAX_COLUMNS];
	fit_columns(grid, area.width, widths);
	draw_headings(grid, pen_at(canvas, area, 0), widths);
	int shown = 0;
	EACH_SHOWN(row, grid) {
		struct pen pen = pen_at(canvas, area, shown - list->top + 1);
		pen.background = shown == list->row && has_focus ? ON_SELECTED : 0;
		if (shown >= list->top)
			draw_row(grid, pen, widths, row);
		if (++shown >= list->top + list->height)
			break;
	}
	return true;
}

static bool can_sort_by(const struct grid_column *column)
{
	return !column->paint || column->is_sortable;
}

static void sort_by_next(struct grid *grid, int direction, int width)
{
	int widths[MAX_COLUMNS];
	int count = (int)grid->format.count;
	fit_columns(grid, width, widths);
	int at = sort_column(grid);
	for (int tried = 0; tried < count; tried++) {
		at = (MAX(at, direction < 0 ? 0 : -1) + direction + count) % count;
		if (widths[at] && can_sort_by(&grid->format.columns[at]))
			break;
	}
	grid->sort = at + 1;
	grid->chosen = 0;
	grid->inverted = false;
}

bool grid_act(struct grid *grid, enum action action, int width)
{
	bool folds = action == ACTION_EXPAND || action == ACTION_COLLAPSE ||
		     action == ACTION_TOGGLE_ALL || action == ACTION_LEFT || action == ACTION_RIGHT;
	if (folds && is_tree(grid) && grid_current(grid)) {
		fold(grid, current_index(grid), action);
	} else if (action == ACTION_INVERT) {
		grid->sort = MAX(sort_column(grid), 0) + 1;
		grid->inverted = !grid->inverted;
		grid->chosen = 0;
	} else if (action == ACTION_SORT || action == ACTION_LEFT || action == ACTION_RIGHT) {
		if (grid->table)
			sort_by_next(grid, action == ACTION_LEFT ? -1 : 1, width);
	} else if (!list_move(&grid->list, action)) {
		return false;
	} else if (action == ACTION_FIRST) {
		grid->chosen = 0;
	} else {
		grid_keep_current(grid);
	}
	return true;
}

bool grid_find(struct grid *grid, const char *text, int direction)
{
	struct row_search search = { .from = grid->list.row, .direction = direction };
	int shown = 0;
	if (!grid->table)
		return false;
	EACH_SHOWN(row, grid) {
		if (row_matches(grid->table, row, text))
			row_search_offer(&search, shown);
		shown++;
	}
	grid->list.row = search.found ? search.best : grid->list.row;
	grid_keep_current(grid);
	return search.found;
}

bool grid_click(struct grid *grid, int row, int x, int width)
{
	int clicked = grid->list.top + row - 1;
	if (!grid->table || clicked >= grid->list.count)
		return false;
	if (row) {
		bool was_current = clicked == grid->list.row;
		grid->list.row = clicked;
		grid_keep_current(grid);
		return was_current;
	}
	grid->chosen = 0;
	int widths[MAX_COLUMNS];
	fit_columns(grid, width, widths);
	for (int i = 0, start = 1; i < (int)grid->format.count; start += widths[i++])
		if (x >= start && x < start + widths[i] && can_sort_by(&grid->format.columns[i])) {
			grid->inverted = i == sort_column(grid) && !grid->inverted;
			grid->sort = i + 1;
		}
	return false;
}
