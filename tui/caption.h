/* The line above a pane, which says what time, threads and filters the pane describes. */
#pragma once

#include "tui/panes/pane.h"

/* `is_working` says that a newer answer is being computed. [holds the read lock] */
void caption_draw(const struct pane *pane, struct pen pen, bool is_working);
