/* The two lines at the bottom of the screen: the status line and the bar of function keys. */
#ifndef TUI_FOOTER_H
#define TUI_FOOTER_H

#include "tui/widgets/ui.h"

/* A short reminder of what a key does at the moment. */
struct hint {
	enum action action;
	const char *text; /* NULL ends a list of hints. */
};

/* Shows the open prompt, or else the message, or else the description. The hints fill the remaining
 * room from the right. */
void footer_draw_status(struct pen pen, const struct ui *ui, const char *description,
			const struct hint *hints);
/* `is_live` says that the view follows the newest time. */
void footer_draw_keys(struct pen pen, const struct keymap *keymap, bool is_live);
/* Returns the action in column x of the bar that footer_draw_keys would draw, or ACTION_COUNT. */
enum action footer_action_at(struct pen pen, const struct keymap *keymap, bool is_live, int x);

#endif
