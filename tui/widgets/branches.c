/* The rows of a tree in a grid: which are folded, and how each is named. */
#include "tui/panes/code_rows.h"
#include "tui/widgets/grid.h"

/* From the top, a tree starts open along its heavy paths. */
#define OPEN_PERCENT 10

static int64_t depth_of(const struct table *table, size_t row)
{
	struct cell depth = table_cell(table, row, 0);
	return depth.known ? depth.integer : -1;
}

static uint64_t path_of(const struct table *table, size_t row)
{
	return (uint64_t)table_cell(table, row, table_column(table, "path")).integer;
}

bool branches_are_in(const struct table *table)
{
	return table_column(table, "depth") == 0;
}

static bool is_open(struct screen *screen, const struct table *table, size_t row)
{
	uint64_t chosen = map_number(&screen->panes.folds,
				     path_of(table, row) << 1 |
					     screen->panes.answer.question.query.bottom_up);
	if (chosen)
		return chosen == MARK_OPENED;
	return !screen->panes.answer.question.query.bottom_up &&
	       table_number(table, row, table_column(table, "total_pct")) >= OPEN_PERCENT;
}

size_t branches_next(struct screen *screen, const struct table *table, size_t row)
{
	size_t next = row + 1;
	for (bool folded = !is_open(screen, table, row);
	     folded && depth_of(table, next) > depth_of(table, row);)
		next++;
	return next;
}

void branches_fold(struct screen *screen, const struct table *table, size_t row, enum action action)
{
	bool opens = action == ACTION_TOGGLE_ALL
			     ? !is_open(screen, table, row)
			     : action == ACTION_EXPAND || action == ACTION_RIGHT;
	for (size_t at = row; at == row || (action == ACTION_TOGGLE_ALL &&
					    depth_of(table, at) > depth_of(table, row));
	     at++)
		map_set_number(&screen->panes.folds,
			       path_of(table, at) << 1 |
				       screen->panes.answer.question.query.bottom_up,
			       opens ? MARK_OPENED : MARK_FOLDED);
}

void branches_put_lead(struct screen *screen, struct pen *pen, const struct table *table,
		       size_t row)
{
	/* Past half the room the indent starts again, so that deep names stay readable. */
	int most = MAX(pen_room(pen) / 2, 1);
	int depth = (int)depth_of(table, row);
	if (depth >= most)
		pen_put(pen, DIM, ">");
	pen_take(pen, depth % most);
	pen_put(pen, DIM,
		depth_of(table, row + 1) <= depth ? "  "
		: is_open(screen, table, row)     ? "- "
						  : "+ ");
	if (focus_is_inlined(table, row))
		pen_put_last(pen, DIM, " inlined");
}
