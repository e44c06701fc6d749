/* Gives each action to the part of the screen that it is meant for. */
#pragma once

#include "tui/screen.h"

/* Call this without the store's lock. */
void dispatch_action(struct screen *screen, enum action action);
/* Call this with screen_lock. */
void dispatch_show_view(struct screen *screen, struct tab_view entry);
