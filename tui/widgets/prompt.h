/* A line of text that the user types on the status line. While it is open, it takes every key. */
#pragma once

#include "tui/terminal/canvas.h"

struct prompt {
	const char *label; /* NULL if no prompt is open. */
	/* Called with the text when the user presses Enter, or with NULL when the user cancels. */
	void (*on_text)(void *user, const char *text);
	void *user;
	bool is_incremental; /* on_text is also called after each key. */
	char text[1024];
};

/* Opens a prompt with the given settings and initial text. */
void prompt_open(struct prompt *prompt, struct prompt settings, const char *text);

void prompt_take_key(struct prompt *prompt, int key);
void prompt_draw(const struct prompt *prompt, struct pen pen, unsigned text_style);
