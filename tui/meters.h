/* The line of meters under the title, like those of htop. [holds the read lock] */
#pragma once

#include "store/store.h"
#include "tui/state/viewport.h"
#include "tui/terminal/canvas.h"

void meters_draw(struct pen pen, const struct store *store, const struct viewport *view);
