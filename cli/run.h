/* A run as the options describe it, from its start to its exit status. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/options/options.h"
#include "recording/writer.h"

enum keep {
	KEEP_NEWEST,
	KEEP_ALL,
	KEEP_NO_ROWS
};

struct session {
	struct store *store;
	struct target *target;
	struct scheduler *scheduler; /* NULL over a recording */
	struct writer *writer;       /* NULL unless it records */
	bool stop_told, stop_printed;
	VEC(struct error) warnings; /* plugins that are off; each is a note too */
};

/* Whether the options make sense together. */
int session_check_request(const struct options *options, struct error *error);
/*
 * Starts collecting, and catches the signals. Returns 0, a negative errno, or the exit status of
 * a command that could not run; then the error is set. Close the session in every case.
 */
int session_start(struct session *session, struct options *options, enum keep keep,
		  struct error *error);
/* Acts on the signals that have come. False if one of them means "quit". */
bool session_handle_signals(struct session *session);
void session_catch_signals(void);
/* Once the recording has stopped early, makes a note of that, and may print it. True from then on.
 */
bool session_tell_recording_stopped(struct session *session, bool prints);
/* Ends the run and the recording. Returns the exit status, or why the recording failed. */
int session_finish(struct session *session, struct error *error);
void session_close(struct session *session);

/* headless.c, screen.c and rotate.c */
int record_in_rotation(struct options *options, struct error *error);
int run_headless(struct options *options, struct error *error);
int run_screen(struct options *options, struct error *error);

#endif
