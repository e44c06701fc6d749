/* Gives each action to the part of the screen that it is meant for. */
#pragma once

#include "tui/screen.h"

/* Call this without the store's lock. */
void dispatch_action(struct screen *screen, enum action action);
