/* What the screen shows and how, as the command line and the settings chose it. */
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
	/* Quitting asks if this much is unsaved. It never asks if this is 0. */
	int64_t confirm_quit_ns;
	int pictures; /* an enum image_protocol */
	bool ascii, mouse;
};
