/* Moves and scrolls through a list, and finds the next row that matches a search. */
#include "tui/widgets/list.h"

void list_fit(struct list *list, int count, int height)
{
	list->count = count;
	list->height = MAX(height, 1);
	list->row = CLAMP(list->row, 0, count - 1);
	list->top = CLAMP(list->top, list->row - list->height + 1, list->row);
	list->top = CLAMP(list->top, 0, count - list->height);
}

static int rows_for(const struct list *list, enum action action)
{
	const int rows[ACTION_COUNT + 1] = { [ACTION_UP] = -1,
					     [ACTION_DOWN] = 1,
					     [ACTION_PAGE_UP] = -MAX(list->height, 1),
					     [ACTION_PAGE_DOWN] = MAX(list->height, 1),
					     [ACTION_FIRST] = -list->count - 1,
					     [ACTION_LAST] = list->count + 1 };
	return rows[action];
}

bool list_move(struct list *list, enum action action)
{
	list->row += rows_for(list, action);
	list_fit(list, list->count, list->height);
	return rows_for(list, action) != 0;
}

bool list_scroll(struct list *list, enum action action)
{
	int rows = rows_for(list, action);
	if (rows)
		list->row = list->top = CLAMP(list->top + rows, 0, list->count - list->height);
	return rows != 0;
}

/*
 * Returns how far the search must go to reach a row. A row behind the start gives a negative
 * number, which becomes very large as an unsigned one, so the search wraps around.
 */
static unsigned distance(const struct row_search *search, int row)
{
	return (unsigned)(search->direction < 0 ? search->from - 1 - row
						: row - search->from - search->direction);
}

void row_search_offer(struct row_search *search, int row)
{
	if (!search->found || distance(search, row) < distance(search, search->best))
		search->best = row;
	search->found = true;
}
