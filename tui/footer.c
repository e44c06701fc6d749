/* The status line and the bar of F-keys. */
#include <string.h>

#include "tui/screen.h"

static const struct bar_key {
	enum action action;
	const char *label, *wide_label;
} bar[] = {
	{ ACTION_HELP, "Help", "Help" },        { ACTION_SETUP, "Setup", "Setup" },
	{ ACTION_FIND, "Find", "Find" },        { ACTION_FILTER, "Filter", "Filter" },
	{ ACTION_TREE, "Tree", "Tree" },        { ACTION_SORT, "Sort", "Sort" },
	{ ACTION_ZOOM_OUT, "Out", "Zoom out" }, { ACTION_ZOOM_IN, "In", "Zoom in" },
	{ ACTION_PAUSE, "Live", "Live" },       { ACTION_QUIT, "Quit", "Quit" },
};

/* Draws the bar, or only finds the action at a column. */
static enum action walk_bar(struct screen *screen, bool draws, int x)
{
	int width = screen->layout.keys.width;
	struct pen pen = pen_at(&screen->canvas, screen->layout.keys, 0);
	for (size_t i = 0; i < COUNT_OF(bar); i++) {
		enum action action = bar[i].action;
		/* On a narrow screen the plain keys take less room, and help and quit matter most.
		 */
		struct label key = keymap_keys(&screen->keymap, action, width < 76);
		key.text[strcspn(key.text, " ")] = '\0';
		const char *label = action == ACTION_PAUSE && screen->view.live
					    ? (width > 80 ? "Pause" : "Hold")
				    : width >= 100 ? bar[i].wide_label
						   : bar[i].label;
		int needed = (int)(strlen(key.text) + strlen(label)) + 2;
		if (!key.text[0] || (action != ACTION_QUIT && needed + 8 > pen_room(&pen) + 1))
			continue;
		struct pen cell = pen_take(
			&pen,
			width >= 100 ? needed + MIN((width - 92) / (int)COUNT_OF(bar), 4) : needed);
		if (!draws && x < cell.end)
			return action;
		if (draws) {
			pen_put(&cell, ACCENT | BOLD, key.text);
			pen_printf(&cell, PLAIN, " %s", label);
		}
	}
	return ACTION_COUNT;
}

enum action footer_action_at(struct screen *screen, int x)
{
	return walk_bar(screen, false, x);
}

static void put_hint(struct screen *screen, struct pen *pen, enum action action, const char *text)
{
	struct label key = screen_key(screen, action);
	if (!key.text[0] || (int)(strlen(key.text) + strlen(text)) + 4 > pen_room(pen))
		return;
	pen_put_last(pen, DIM, " ");
	pen_put_last(pen, DIM, text);
	pen_put_last(pen, DIM, " ");
	pen_put_last(pen, ACCENT, key.text);
	pen_put_last(pen, DIM, "  ");
}

/* From the right, the most useful first. */
static void put_hints(struct screen *screen, struct pen *pen)
{
	const struct viewport *view = &screen->view;
	if (screen->overlay) {
		put_hint(screen, pen, ACTION_BACK, "back");
		return;
	}
	if (view->selecting)
		put_hint(screen, pen, ACTION_RANGE, "end range");
	else if (viewport_has_range(view))
		put_hint(screen, pen, ACTION_BACK, "clear");
	else
		put_hint(screen, pen, ACTION_RANGE, "select");
	put_hint(screen, pen, ACTION_FOCUS, screen->preferences.pane_has_focus ? "lanes" : "pane");
	put_hint(screen, pen, ACTION_ENTER,
		 screen->preferences.pane_has_focus ? "open"
		 : lanes_enter_hotspots(screen)     ? "hotspots"
						    : "details");
}

static void draw_status(struct screen *screen)
{
	struct pen pen = pen_at(&screen->canvas, screen->layout.status, 0);
	if (screen->prompt.label) {
		prompt_draw(screen, pen);
		return;
	}
	struct buffer text = { 0 };
	pen_put(&pen, PLAIN, " ");
	if (screen->message.text[0])
		pen_fit(&pen, screen->message_is_bad ? WARNING | BOLD : GOOD, screen->message.text);
	else if (!screen->overlay &&
		 !(screen->preferences.pane_has_focus && panes_describe(screen, &text)))
		lanes_describe(screen, &text);
	pen_fit(&pen, PLAIN, buffer_text(&text));
	buffer_free(&text);
	put_hints(screen, &pen);
}

void footer_draw(struct screen *screen)
{
	draw_status(screen);
	walk_bar(screen, true, 0);
}
