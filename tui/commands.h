/*
 * The actions that work everywhere, and that may wait, ask the user or do I/O. Call these functions
 * without the store's lock.
 */
#pragma once

#include "tui/screen.h"

/* Returns false for any other action. */
bool commands_act(struct screen *screen, enum action action);
/* Leaves this screen for the outer one, or quits. If that would drop a long run, it asks first. */
void commands_end(struct screen *screen, bool quits);
