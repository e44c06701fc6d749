/* The screen. Nothing outside this folder knows curses. [main thread] */
#ifndef TUI_TUI_H
#define TUI_TUI_H

#include "query/query.h"
#include "recording/writer.h"
#include "scheduler/scheduler.h"
#include "tui/actions.h"

struct session;

struct tui_options {
	struct session *session;
	const char *keys[ACTION_COUNT]; /* the [keys] setting of each action */
	struct store *store;
	struct scheduler *scheduler; /* NULL over a recording */
	struct writer *writer;       /* NULL unless the run is recorded */
	const char *recording;
	struct registry *registry;
	struct query query; /* the filters and sort keys that the panes start with */
	int output_fd;      /* the launched command's output, or -1 */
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

/* Whether the screen can open here, so that a command is not started in vain. */
int tui_check_terminal(struct error *error);
/* Returns when the user quits, with the terminal restored. */
int tui_run(const struct tui_options *options, struct error *error);

#endif
