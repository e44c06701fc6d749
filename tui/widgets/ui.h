/*
 * What every part of the screen uses to talk to the user: the canvas, the names of the keys, the
 * message on the status line, and the prompt. [main thread]
 */
#pragma once

#include "tui/terminal/actions.h"
#include "tui/widgets/prompt.h"

struct ui {
	struct canvas canvas;
	struct keymap keymap;
	struct prompt prompt;
	struct error message; /* It stays on the status line until the next key or click. */
	bool message_is_warning;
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
