/* The interactive screen. This is the only header of tui that other folders include, and no other
 * folder uses curses. [main thread] */
#ifndef TUI_TUI_H
#define TUI_TUI_H

#include "query/query.h"
#include "session/session.h"
#include "tui/terminal/actions.h"

struct tui_options {
	struct session *session;
	const char *keys[ACTION_COUNT]; /* For each action, its [keys] setting. */
	struct store *store;
	struct scheduler *scheduler; /* NULL over a recording */
	struct writer *writer;       /* NULL unless the run is recorded */
	const char *recording;
	struct registry *registry;
	struct query query; /* The filters and sort keys that the panes start with. */
	int output_fd;      /* The file with the launched command's output, or -1. */
	int64_t redraw_ns, escape_delay_ns;
	bool ascii, mouse;
	/* The value in force for a plugin's option, or for an action's keys. */
	const char *(*setting)(void *user, const char *section,
			       const struct lanetop_option *option);
	/* Called when a signal has been caught, or the recording has stopped. False means "quit".
	 */
	bool (*handle_signals)(void *user);
	void *user;
};

/* Checks that the screen can open on this terminal. Call this before launching a command. */
int tui_check_terminal(struct error *error);
/* Shows the screen until the user quits, and then restores the terminal. */
int tui_run(const struct tui_options *options, struct error *error);

#endif
