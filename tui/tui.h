/*
 * The interactive screen. This is the only header of tui that other folders include, and no other
 * folder uses curses. [main thread]
 */
#pragma once

#include "tui/overlays/analysis.h"
#include "tui/terminal/actions.h"

struct tui_options {
	struct session *session;
	const char *keys[ACTION_COUNT];  /* For each action, its [keys] setting. */
	struct query query;              /* The filters and sort keys that the panes start with. */
	int output_fd;                   /* The file with the launched command's output, or -1. */
	const struct analysis *analyses; /* A live run can switch between these. */
	int analysis_count;
	const struct analysis *running; /* the one that the run started with, or NULL */
	const struct analysis *full; /* the one with which a chosen process is profiled, or NULL */
	int64_t redraw_ns, escape_delay_ns, frame_budget_ns;
	int64_t confirm_quit_ns; /* Quitting asks if this much is unsaved. It never does if this is
				    0. */
	bool ascii, mouse;
};

/* Checks that the screen can open on this terminal. Call this before launching a command. */
int tui_check_terminal(struct error *error);
/* Shows the screen until the user quits, and then restores the terminal. */
int tui_run(const struct tui_options *options, struct error *error);
