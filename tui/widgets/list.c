#include "tui/widgets/list.h"

#include <string.h>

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

bool list_matches(const char *text, const char *typed)
{
	return strcasestr(text, typed) != NULL;
}

/* The rows are put on a circle that starts just past `from`. */
static unsigned distance(const struct seeker *seeker, int row)
{
	return (unsigned)(seeker->direction < 0 ? seeker->from - 1 - row
						: row - seeker->from - seeker->direction);
}

void seeker_offer(struct seeker *seeker, int row)
{
	if (!seeker->found || distance(seeker, row) < distance(seeker, seeker->best))
		seeker->best = row;
	seeker->found = true;
}
