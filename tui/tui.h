/*
 * The interactive screen. This is the only header of tui that other folders include, and no other
 * folder uses curses. [main thread]
 */
#pragma once

#include "tui/options.h"

/* Checks that the screen can open on this terminal. Call this before launching a command. */
int tui_check_terminal(struct error *error);
/* Shows the screen until the user quits, and then restores the terminal. */
int tui_run(const struct tui_options *options, struct error *error);
