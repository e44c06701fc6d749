/* The table of a function's instructions, and the keys that move within it. */
#pragma once

#include "tui/panes/pane.h"

#define ASSEMBLY_COLUMNS 9

/* A zeroed one is at the start. Free its trail. */
struct assembly {
	/* The places that Enter has left, and that Esc returns to. */
	VEC(struct assembly_place {
		const char *function;
		struct list list;
	})
	trail;
	/* Once the table has come, its hottest instruction becomes current, in this line if not 0.
	 */
	bool seeks_hottest;
	int64_t line;
	int last_hot_row; /* 1 + the row; from there, ACTION_HOTTEST goes on to the next hottest */
	struct grid_column columns[ASSEMBLY_COLUMNS];
};

/* Fits the columns of the pane's grid to its table. */
void assembly_prepare(struct assembly *assembly, struct pane *pane);
/* Follows a jump or a call, goes back, or goes to a hot instruction. It may change *function. */
bool assembly_act(struct assembly *assembly, struct pane *pane, enum action action,
		  const char **function);
void assembly_describe(const struct pane *pane, struct buffer *out);
