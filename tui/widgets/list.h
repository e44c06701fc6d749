/* Keeps track of the current row of a list and of its scroll position, and searches rows. */
#pragma once

#include "tui/terminal/actions.h"

/* The size of a filter or a search text. */
#define TYPED_BYTES 128

struct list {
	int row, top;      /* The current row, and the first visible row. */
	int count, height; /* As last passed to list_fit. */
};

/* Scrolls so that the current row is visible. Call this before drawing. */
void list_fit(struct list *list, int count, int height);
/* Moves the current row. Returns false if the action is not a movement. */
bool list_move(struct list *list, enum action action);
/* Like list_move, but scrolls the whole list. This is for text, which has no current row. */
bool list_scroll(struct list *list, enum action action);

/*
 * Finds the next match in a list, wrapping around at the ends. Offer it every row that matches;
 * `best` is then the nearest one to `from` in the chosen direction.
 */
struct row_search {
	int from;
	/* 1 is forwards and -1 is backwards. 0 is forwards, starting with `from` itself. */
	int direction;
	bool found;
	int best;
};

void row_search_offer(struct row_search *search, int row);
