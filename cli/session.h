/* A run as the options describe it, from its start to its exit status. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "cli/options.h"

struct session {
	struct store *store;
	struct target *target;
	struct scheduler *scheduler;
	VEC(struct error) warnings; /* plugins that are off; each is a note too */
};

/*
 * Starts collecting, and catches the signals. Returns 0, a negative errno, or the exit status of
 * a command that could not run; then the error is set. Close the session in every case.
 */
int session_start(struct session *session, struct options *options, bool keep_all,
		  struct error *error);
/* Acts on the signals that have come. False if one of them means "quit". */
bool session_handle_signals(struct session *session);
/* Ends the run, and returns the exit status. */
int session_finish(struct session *session);
void session_close(struct session *session);

/* headless.c and screen.c */
int run_headless(struct options *options, struct error *error);
int run_screen(struct options *options, struct error *error);

#endif
