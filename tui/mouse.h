/*
 * Handles the mouse. A click selects, and a second click opens. A drag selects a range of time, or
 * moves the divider. The wheel scrolls, or zooms if it is over the ruler.
 */
#pragma once

#include "tui/screen.h"

/* Call this without the store's lock. */
void mouse_take(struct screen *screen, struct input input);
