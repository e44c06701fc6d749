/* The current row of a list, and which rows are in sight. */
#ifndef TUI_WIDGETS_LIST_H
#define TUI_WIDGETS_LIST_H

#include "tui/actions.h"

#define TYPED_BYTES 128

struct list {
	int row, top;
	int count, height; /* as last fitted */
};

/* Call before drawing. */
void list_fit(struct list *list, int count, int height);
/* False if the action is no movement. */
bool list_move(struct list *list, enum action action);
/* The same for text, which has no current row. */
bool list_scroll(struct list *list, enum action action);
/* Whether what the user typed is in the text, in any letter case. "" is in every text. */
bool list_matches(const char *text, const char *typed);

/* Of the matching rows that it is offered, keeps the next from a row on, going round at the ends.
 */
struct seeker {
	int from;
	int direction; /* 0 is forwards, starting with `from` itself */
	bool found;
	int best;
};

void seeker_offer(struct seeker *seeker, int row);

#endif
