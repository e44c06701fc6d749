/* The row of tabs, and the row of views under it. [holds the read lock] */
#pragma once

#include "tui/tabs.h"

/* `shown` is the pane that has, or would get, the focus. */
void tab_bar_draw(struct tabs *tabs, struct pen pen, const struct pane *shown);
/* Draws the views of a pane's tab, and the pane's caption. */
void tab_bar_draw_views(struct tabs *tabs, struct pen pen, const struct pane *shown,
			bool is_working);
