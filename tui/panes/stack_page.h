/* Lets a pane whose rows are struct wait_row show the call stack of its current row on its page. */
#pragma once

#include "tui/panes/pane.h"
#include "views/waits/wait_row.h"

/* Adds a row's call stack, innermost function first. The call site stands out. */
void lines_add_stack(struct lines *lines, const struct wait_row *row);

/* Operations for such a pane. Enter opens the page. */
bool stack_page_act(struct pane *pane, enum action action);
void stack_page_describe(const struct pane *pane, struct buffer *out);
struct highlight stack_page_highlight(const struct pane *pane);
