#include "tui/widgets/grid.h"

#include <string.h>

#include "base/shorten.h"
#include "tui/widgets/lines.h"

#define MOST_COLUMNS 20

static bool row_matches(const struct table *table, size_t row, const char *typed)
{
	bool matches = !typed[0];
	for (int i = 0; !matches && i < (int)table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		if (column->type == COLUMN_TEXT && !(column->flags & COLUMN_FOR_SCRIPTS))
			matches = list_matches(table_text(table, row, i), typed);
		else if (strcmp(column->name, "pid") == 0 || strcmp(column->name, "tid") == 0)
			matches = strcmp(table_label(table, row, i).text, typed) == 0;
	}
	return matches;
}

/* The next row from `row` on that the filter lets through, or the number of rows. */
static size_t first_shown(struct screen *screen, const struct table *table, size_t row)
{
	while (row < table_rows(table) && !row_matches(table, row, pane_state(screen)->filter))
		row++;
	return row;
}

static size_t next_shown(struct screen *screen, const struct table *table, size_t row)
{
	return branches_are_in(table) && !pane_state(screen)->filter[0]
		       ? branches_next(screen, table, row)
		       : first_shown(screen, table, row + 1);
}

#define EACH_SHOWN(row, screen, table)                                              \
	for (size_t row = first_shown(screen, table, 0); (row) < table_rows(table); \
	     (row) = next_shown(screen, table, row))

const struct table *grid_current(struct screen *screen, size_t *current)
{
	const struct table *table = pane_table(screen);
	const struct pane_state *state = pane_state(screen);
	int shown = 0;
	if (!table)
		return NULL;
	EACH_SHOWN(row, screen, table)
		if (shown++ == state->list.row) {
			*current = row;
			return table;
		}
	return NULL;
}

static const struct grid *grid_for(const struct table *table, const struct grid *own)
{
	return table && table_column(table, "change") >= 0 ? &grid_of_changes : own;
}

/* A column that is left out gets width 0. */
static void fit_columns(const struct grid *grid, const struct table *table, int width, int *widths)
{
	int left = width - 1;
	int stretch = 0;
	for (size_t i = 0; i < grid->count; i++) {
		const struct grid_column *column = &grid->columns[i];
		int index = table_column(table, column->name);
		bool shown =
			width >= column->least_width && index >= 0 &&
			!((column->if_for_people || (grid == &grid_of_changes && !column->paint)) &&
			  table->columns.items[index].flags & COLUMN_FOR_SCRIPTS);
		widths[i] = shown ? column->width + 1 : 0;
		left -= widths[i];
		stretch += shown ? column->stretch : 0;
	}
	for (size_t i = 0; i < grid->count && left > 0 && stretch; i++) {
		int more = widths[i] ? left * grid->columns[i].stretch / stretch : 0;
		stretch -= widths[i] ? grid->columns[i].stretch : 0;
		widths[i] += more;
		left -= more;
	}
}

static int sort_column(const struct grid *grid, const struct pane_state *state)
{
	for (size_t i = 0; !state->sort && grid->usual_sort && i < grid->count; i++)
		if (strcmp(grid->columns[i].name, grid->usual_sort) == 0)
			return (int)i;
	return !grid->in_order && state->sort <= (int)grid->count ? state->sort - 1 : -1;
}

static bool is_text(const struct table *table, const struct grid_column *column)
{
	int index = table_column(table, column->name);
	return index >= 0 && table->columns.items[index].type == COLUMN_TEXT;
}

static bool is_descending(const struct table *table, const struct grid_column *column,
			  const struct pane_state *state)
{
	return is_text(table, column) == state->inverted;
}

static void draw_headings(struct pen pen, const struct grid *grid, const struct table *table,
			  const int *widths, const struct pane_state *state)
{
	pen.backdrop = ON_HEADING;
	struct pen blank = pen;
	pen_fill(&blank, PLAIN, " ", " ");
	pen_take(&pen, 1);
	for (size_t i = 0; i < grid->count; i++) {
		const struct grid_column *column = &grid->columns[i];
		struct pen cell = pen_take(&pen, widths[i]);
		bool sorts = (int)i == sort_column(grid, state);
		char heading[48];
		snprintf(heading, sizeof(heading), "%s%s ", column->heading,
			 !sorts                                ? ""
			 : is_descending(table, column, state) ? " v"
							       : " ^");
		if (column->paint || is_text(table, column) ||
		    (int)strlen(heading) > pen_room(&cell))
			pen_put(&cell, sorts ? ACCENT | BOLD : BOLD, heading);
		else
			pen_put_last(&cell, sorts ? ACCENT | BOLD : BOLD, heading);
	}
}

static void put_function(struct pen *pen, const char *name)
{
	struct buffer brief = { 0 };
	shorten_name(&brief, name, (size_t)pen_room(pen));
	pen_fit(pen, PLAIN, buffer_text(&brief));
	buffer_free(&brief);
}

static void draw_row(struct screen *screen, struct pen pen, const struct grid *grid,
		     const struct table *table, const int *widths, size_t row)
{
	struct pen blank = pen;
	if (pen.backdrop)
		pen_fill(&blank, PLAIN, " ", " ");
	pen_put(&pen, BOLD, pen.backdrop ? ">" : " ");
	for (size_t i = 0; i < grid->count; i++) {
		const struct grid_column *column = &grid->columns[i];
		int index = table_column(table, column->name);
		struct pen cell = pen_take(&pen, widths[i]);
		if (pen_room(&cell) < 2)
			continue;
		cell.end--;
		if (table->columns.items[index].flags & COLUMN_INDENTED)
			branches_put_lead(screen, &cell, table, row);
		if (column->paint)
			column->paint(&cell, table, row);
		else if ((strcmp(column->name, "symbol") == 0 ||
			  strcmp(column->name, "site") == 0) &&
			 table_cell(table, row, index).known)
			put_function(&cell, table_text(table, row, index));
		else if (is_text(table, column))
			pen_fit(&cell, column->style,
				table_cell(table, row, index).known ? table_text(table, row, index)
								    : "?");
		else if ((int)strlen(table_label(table, row, index).text) > pen_room(&cell))
			pen_fit(&cell, column->style, table_label(table, row, index).text);
		else
			pen_put_last(&cell,
				     table_number(table, row, index) == 0 ? DIM : column->style,
				     table_label(table, row, index).text);
	}
}

static int sort_and_count(struct screen *screen, const struct grid *grid, struct table *table)
{
	const struct pane_state *state = pane_state(screen);
	int sorted = sort_column(grid, state);
	if (sorted >= 0 && (state->sort || state->inverted))
		table_sort(table, table_column(table, grid->columns[sorted].name),
			   is_descending(table, &grid->columns[sorted], state));
	int count = 0;
	EACH_SHOWN(row, screen, table)
		count++;
	return count;
}

void grid_draw(struct screen *screen, const struct grid *grid, struct rect area)
{
	struct table *table = pane_table(screen);
	struct pane_state *state = pane_state(screen);
	if (!table)
		return;
	grid = grid_for(table, grid);
	list_fit(&state->list, sort_and_count(screen, grid, table), area.height - 1);
	if (!state->list.count) {
		lines_draw_nothing(screen, table,
				   table_rows(table) ? "No row matches the filter." : grid->nothing,
				   area);
		return;
	}
	int widths[MOST_COLUMNS];
	fit_columns(grid, table, area.width, widths);
	draw_headings(pen_at(&screen->canvas, area, 0), grid, table, widths, state);
	int shown = 0;
	EACH_SHOWN(row, screen, table) {
		struct pen pen = pen_at(&screen->canvas, area, shown - state->list.top + 1);
		pen.backdrop = shown == state->list.row && screen->preferences.pane_has_focus
				       ? ON_SELECTED
				       : 0;
		if (shown >= state->list.top)
			draw_row(screen, pen, grid, table, widths, row);
		if (++shown >= state->list.top + state->list.height)
			break;
	}
}

void grid_draw_top(struct screen *screen, const struct grid *grid, const struct table *table,
		   struct rect area)
{
	if (!table_rows(table)) {
		lines_draw_nothing(screen, table, grid->nothing, area);
		return;
	}
	int widths[MOST_COLUMNS];
	fit_columns(grid, table, area.width, widths);
	draw_headings(pen_at(&screen->canvas, area, 0), grid, table, widths,
		      &(struct pane_state){ 0 });
	for (int row = 0; row + 1 < area.height && (size_t)row < table_rows(table); row++)
		draw_row(screen, pen_at(&screen->canvas, area, row + 1), grid, table, widths,
			 (size_t)row);
}

static void sort_by_next(struct screen *screen, const struct grid *grid, const struct table *table,
			 int direction)
{
	struct pane_state *state = pane_state(screen);
	int widths[MOST_COLUMNS];
	int count = (int)grid->count;
	fit_columns(grid, table, screen->layout.all.width, widths);
	int at = sort_column(grid, state);
	for (int tried = 0; tried < count; tried++) {
		at = (MAX(at, direction < 0 ? 0 : -1) + direction + count) % count;
		if (widths[at] && !grid->columns[at].paint)
			break;
	}
	state->sort = at + 1;
	state->inverted = false;
}

bool grid_act(struct screen *screen, const struct grid *grid, enum action action)
{
	struct pane_state *state = pane_state(screen);
	const struct table *table = pane_table(screen);
	grid = grid_for(table, grid);
	size_t row;
	bool folds = action == ACTION_EXPAND || action == ACTION_COLLAPSE ||
		     action == ACTION_TOGGLE_ALL || action == ACTION_LEFT || action == ACTION_RIGHT;
	if (folds && grid_current(screen, &row) && branches_are_in(table)) {
		branches_fold(screen, table, row, action);
	} else if (action == ACTION_INVERT) {
		state->sort = MAX(sort_column(grid, state), 0) + 1;
		state->inverted = !state->inverted;
	} else if (action == ACTION_SORT || action == ACTION_LEFT || action == ACTION_RIGHT) {
		if (table)
			sort_by_next(screen, grid, table, action == ACTION_LEFT ? -1 : 1);
	} else {
		return list_move(&state->list, action);
	}
	return true;
}

bool grid_find(struct screen *screen, int direction)
{
	const struct table *table = pane_table(screen);
	struct pane_state *state = pane_state(screen);
	struct seeker seeker = { .from = state->list.row, .direction = direction };
	int shown = 0;
	if (!table)
		return false;
	EACH_SHOWN(row, screen, table) {
		if (row_matches(table, row, screen->found))
			seeker_offer(&seeker, shown);
		shown++;
	}
	state->list.row = seeker.found ? seeker.best : state->list.row;
	return seeker.found;
}

void grid_click(struct screen *screen, const struct grid *grid, int row, int x)
{
	struct pane_state *state = pane_state(screen);
	const struct table *table = pane_table(screen);
	grid = grid_for(table, grid);
	if (row || !table) {
		state->list.row = state->list.top + row - 1;
		return;
	}
	int widths[MOST_COLUMNS];
	fit_columns(grid, table, screen->layout.all.width, widths);
	for (int i = 0, start = 1; i < (int)grid->count; start += widths[i++])
		if (x >= start && x < start + widths[i] && !grid->columns[i].paint) {
			state->inverted = i == sort_column(grid, state) && !state->inverted;
			state->sort = i + 1;
		}
}
