/* The two lines at the bottom of the screen: the status line and the bar of function keys. */
#pragma once

#include "tui/widgets/ui.h"

/* A short reminder of what a key does at the moment. */
struct hint {
	enum action action;
	const char *text; /* NULL ends a list of hints. */
};

/*
 * Shows the open prompt, or else the message, or else the description. The hints fill the remaining
 * room from the right.
 */
void footer_draw_status(struct pen pen, const struct ui *ui, const char *description,
			const struct hint *hints);
/* For each action, the column after its place in the bar of function keys, or 0 if it has none. */
struct key_bar {
	int ends[ACTION_COUNT];
};

/* `is_live` says that the view follows the newest time. */
struct key_bar footer_draw_keys(struct pen pen, const struct keymap *keymap, bool is_live);
/* Returns the action in a column of the bar, or ACTION_COUNT. */
enum action footer_action_at(const struct key_bar *key_bar, int x);
