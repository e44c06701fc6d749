/*
 * Lets a pane whose rows are struct wait_row show the call stack of its current row in place of its
 * grid, until the user goes back. The pane's private state must start with a struct stack_page.
 */
#pragma once

#include "tui/panes/pane.h"
#include "views/waits/wait_row.h"

/* The page is open while it has lines. */
struct stack_page {
	struct lines lines;
	struct list list;
};

/* Adds a row's call stack, innermost function first. The call site stands out. */
void lines_add_stack(struct lines *lines, const struct wait_row *row);

/*
 * Ready-made operations. While the page is closed they work on the grid, and Enter opens the page.
 */
void stack_page_draw(struct pane *pane, struct rect area);
bool stack_page_act(struct pane *pane, enum action action);
void stack_page_describe(const struct pane *pane, struct buffer *out);
void stack_page_close(struct pane *pane);
