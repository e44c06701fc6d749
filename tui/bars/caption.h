/* The words above a pane, which say what time, threads and filters the pane describes. */
#pragma once

#include "tui/panes/pane.h"

/* Returns the columns that the caption needs, up to a limit. [holds the read lock] */
int caption_width(const struct pane *pane, int most);
/* Draws it at the right. `is_working` says that a newer answer is being computed. [holds the read
 * lock] */
void caption_draw(const struct pane *pane, struct pen pen, bool is_working);
