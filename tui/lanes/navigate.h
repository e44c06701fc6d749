/*
 * The actions that move the cursor, zoom, and select a range. They work wherever the focus is.
 * [holds the read lock]
 */
#pragma once

#include "tui/lanes/lane.h"
#include "tui/state/viewport.h"
#include "tui/widgets/ui.h"

struct navigation {
	const struct store *store;
	struct viewport *view;
	struct ui *ui;
	const struct lane *lane; /* The current lane, or NULL. */
};

/* Does nothing for any other action. Returns a thread whose lane should become current, or NULL. */
const struct task *navigate(const struct navigation *nav, enum action action);
