/* A line of text that the user types on the status line. While it is open, it takes every key. */
#pragma once

#include "base/error.h"
#include "tui/terminal/canvas.h"

struct prompt {
	const char *label; /* NULL if no prompt is open. */
	/* Called with the text when the user presses Enter, or with NULL when the user cancels. */
	void (*on_text)(void *user, const char *text);
	void *user;
	bool is_incremental; /* on_text is also called after each key. */
	/* Optional: sees each key first, and returns whether it has used the key. */
	bool (*on_key)(void *user, int key);
	/* The text is a question. The next key closes the prompt, and goes to on_key. */
	bool is_question;
	/* If it is not 0, Tab completes a path. A colon separates folders. */
	enum {
		COMPLETES_FILE = 1,
		COMPLETES_FOLDERS
	} completion;
	char text[1024];
};

/* Opens a prompt with the given settings and initial text. */
void prompt_open(struct prompt *prompt, struct prompt settings, const char *text);

/* If Tab has found several paths, they are listed in `message`. */
void prompt_take_key(struct prompt *prompt, int key, struct error *message);
void prompt_draw(const struct prompt *prompt, struct pen pen);
/* Copies a path that the user has typed, with the home folder in place of a leading "~/". */
void prompt_expand_path(const char *typed, char path[PATH_MAX]);
