/* Starts and stops the probes that the user asks for on the live screen. [main thread] */
#pragma once

#include "session/session.h"
#include "tui/widgets/ui.h"

/*
 * Starts a probe on a function, or stops the one that it has, and tells the user what happened.
 * Returns whether it started one. Call this without the store's lock.
 */
bool probing_toggle(struct session *session, struct ui *ui, const char *function);
