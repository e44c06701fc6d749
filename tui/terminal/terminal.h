/* Takes over the terminal, reads keys and mouse events from it, and restores it at the end. */
#pragma once

#include <termios.h>

#include "base/error.h"

struct terminal {
	void *curses;
	FILE *in;
	bool mouse, follows_mouse, has_asked_features, has_sixel;
	struct termios original;
	bool sends_acks;  /* The terminal has acknowledged at least one screen update. */
	int missing_acks; /* The number of screen updates that it has not acknowledged yet. */
	int64_t requested_ns;
};

enum input_kind {
	INPUT_KEY,
	INPUT_PRESS,
	INPUT_DRAG,
	INPUT_RELEASE,
	INPUT_HOVER,
	INPUT_WHEEL_UP,
	INPUT_WHEEL_DOWN,
	INPUT_OTHER /* This includes the terminal's list of its features. */
};

struct input {
	enum input_kind kind;
	int key; /* A code point, or a FUNCTION_KEY from actions.h. */
	int x, y;
};

/* Checks that there is a terminal that can show the screen, without changing it. */
int terminal_check(struct error *error);
int terminal_open(struct terminal *terminal, bool mouse, int64_t escape_delay_ns,
		  struct error *error);
void terminal_close(struct terminal *terminal);
/* Restores the terminal for the shell or another program, until terminal_take_again. */
void terminal_give_back(struct terminal *terminal);
void terminal_take_again(struct terminal *terminal);
/* Whether another job has the terminal. The kernel would stop lanetop for using it. */
bool terminal_is_in_background(void);
/*
 * Stops the whole job, as Ctrl-Z does, and returns when it is continued. Returns false if the
 * kernel did not stop it, because it has no shell that could continue it.
 */
bool terminal_stop_job(void);
/* Gives the terminal to another program until that one ends, and returns its exit status. */
int terminal_run(struct terminal *terminal, const char *const *words);
/* Whether the mouse is reported even while no button is pressed. */
void terminal_follow_mouse(struct terminal *terminal, bool follows);
/* The first call asks whether the terminal has sixels, and returns true. */
bool terminal_ask_features(struct terminal *terminal);
/* Tells curses the terminal's present size. */
void terminal_resize(void);
/* Returns false if no input is waiting. */
bool terminal_read(struct terminal *terminal, struct input *input);
/* Asks the terminal to acknowledge a screen update. Call this after each update. */
void terminal_request_ack(struct terminal *terminal);
/* Returns whether a slow connection has not yet delivered the latest screen updates. */
bool terminal_is_behind(struct terminal *terminal);
/* Returns whether the terminal can show the Unicode block characters. */
bool terminal_has_blocks(void);
