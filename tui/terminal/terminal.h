/* Takes the terminal over, reads keys and the mouse from it, and gives it back. */
#ifndef TUI_TERMINAL_TERMINAL_H
#define TUI_TERMINAL_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>
#include <termios.h>

#include "base/error.h"

struct terminal {
	void *curses;
	FILE *in;
	bool mouse;
	struct termios original;
	bool answers;  /* it has sent a receipt */
	int under_way; /* frames that it has sent none for */
	int64_t asked_ns;
};

enum input_kind {
	INPUT_KEY,
	INPUT_PRESS,
	INPUT_DRAG,
	INPUT_RELEASE,
	INPUT_WHEEL_UP,
	INPUT_WHEEL_DOWN,
	INPUT_OTHER
};

struct input {
	enum input_kind kind;
	int key; /* as in actions.h */
	int x, y;
};

int terminal_open(struct terminal *terminal, bool mouse, int64_t escape_delay_ns,
		  struct error *error);
void terminal_close(struct terminal *terminal);
/* Returns when lanetop is continued. */
void terminal_suspend(struct terminal *terminal);
/* Takes the terminal's new size. */
void terminal_resize(void);
/* False if nothing is waiting. */
bool terminal_read(struct terminal *terminal, struct input *input);
/* Call after a frame that changed something. */
void terminal_ask_receipt(struct terminal *terminal);
/* Whether a slow link has yet to deliver the last frames. */
bool terminal_is_backed_up(struct terminal *terminal);
bool terminal_has_blocks(void);

#endif
