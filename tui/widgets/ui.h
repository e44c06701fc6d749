/*
 * What every part of the screen uses to talk to the user: the canvas, the names of the keys, the
 * message on the status line, and the prompt. [main thread]
 */
#pragma once

#include "tui/terminal/actions.h"
#include "tui/terminal/images.h"
#include "tui/widgets/prompt.h"

/* A short reminder of what a key does at the moment. */
struct hint {
	enum action action;
	const char *text; /* NULL ends a list of hints. */
};

#define MOST_BUTTONS 64

/* A place on the screen where a click triggers an action, or shows one of a pane's views. */
struct button {
	struct rect place;
	enum action action; /* ACTION_COUNT if it shows a view */
	void *pane;
	int view;
};

struct ui {
	struct canvas canvas;
	struct images images;
	struct keymap keymap;
	struct prompt prompt;
	struct error message; /* It stays on the status line until the next key or click. */
	bool message_is_warning;
	struct button buttons[MOST_BUTTONS]; /* as last drawn */
	size_t button_count;
};

/* These put a message on the status line. They take a format and its arguments, like printf. */
#define ui_inform(ui, ...) \
	((ui)->message_is_warning = false, error_format(&(ui)->message, __VA_ARGS__))
#define ui_warn(ui, ...) \
	((ui)->message_is_warning = true, error_format(&(ui)->message, __VA_ARGS__))

/* Returns the name of the key that a hint should show for an action. */
static inline struct label ui_key(const struct ui *ui, enum action action)
{
	return keymap_keys(&ui->keymap, action, true);
}

/* Makes a button of all that a pen can reach. */
static inline void ui_add_button(struct ui *ui, struct pen pen, struct button button)
{
	button.place = (struct rect){ pen.y, pen.x, 1, pen_room(&pen) };
	if (ui->button_count < MOST_BUTTONS)
		ui->buttons[ui->button_count++] = button;
}
