/* The strip that shows the whole run, and where in it the visible time lies. */
#pragma once

#include "store/store.h"
#include "tui/state/viewport.h"
#include "tui/terminal/canvas.h"

/* The pen has room for the viewport's columns. [holds the read lock] */
void overview_draw(struct pen pen, const struct store *store, const struct viewport *view);
/* Returns the time in the middle of one of the strip's columns. */
int64_t overview_time_at(const struct viewport *view, int column);
