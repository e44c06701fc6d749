/*
 * What the commands have in common: opening a file, or starting a run and following it to its end.
 */
#pragma once

#include "cli/options/options.h"

/*
 * Opens a file as a session, and shows progress if that is slow. Close *out even after a failure.
 */
int run_load(const struct options *options, const char *path, struct session **out,
	     struct error *error);
/* Checks that the options name one target, and that they make sense for a run. */
int run_check_request(const struct options *options, struct error *error);
/* Checks the request, and calls session_start, whose result it returns. */
int run_start(struct options *options, enum retention retention, struct session **out,
	      struct error *error);
/*
 * Sleeps until a deadline on CLOCK_MONOTONIC, a signal, or the end of the run or of its recording.
 * Returns false if the run has ended, or if a signal means "quit".
 */
bool run_wait(struct session *session, int64_t deadline_ns);
/* Prints the warnings from the start of the run, such as why a plugin is off. */
void run_print_warnings(const struct session *session);
/* Prints the reason if the recording has just stopped early. Returns true if it has. */
bool run_report_recording_stop(struct session *session);

/* Handles one period of a run. An error ends the run. */
typedef int period_handler(void *user, struct session *session, int64_t from_ns, int64_t to_ns,
			   struct error *error);
/*
 * Follows a run to its end, and calls `handle` after each period. If period_ns is 0, the whole run
 * is one period. Returns the error of `handle`, or else the result of session_finish. -EPIPE from
 * `handle` ends the run, but is not an error.
 */
int run_in_periods(struct session *session, const struct options *options, int64_t period_ns,
		   period_handler *handle, void *user, struct error *error);
