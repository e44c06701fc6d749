/* The meters under the title, like those of htop. [holds the read lock] */
#pragma once

#include "store/store.h"
#include "tui/state/viewport.h"
#include "tui/terminal/canvas.h"

int meters_rows(const struct store *store, int screen_height);
void meters_draw(struct canvas *canvas, struct rect area, const struct store *store,
		 const struct viewport *view);
