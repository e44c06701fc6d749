/*
 * The interactive screen. This is the only header of tui that other folders include, and no other
 * folder uses curses. [main thread]
 */
#pragma once

#include "query/query.h"
#include "session/session.h"
#include "tui/terminal/actions.h"

struct tui_options {
	struct session *session;
	const char *keys[ACTION_COUNT]; /* For each action, its [keys] setting. */
	struct query query;             /* The filters and sort keys that the panes start with. */
	int output_fd;                  /* The file with the launched command's output, or -1. */
	int64_t redraw_ns, escape_delay_ns;
	bool ascii, mouse;
};

/* Checks that the screen can open on this terminal. Call this before launching a command. */
int tui_check_terminal(struct error *error);
/* Shows the screen until the user quits, and then restores the terminal. */
int tui_run(const struct tui_options *options, struct error *error);
