/*
 * Saves ranges of a run as files with the time in their names, and keeps only the newest of them.
 */
#pragma once

#include "cli/options/options.h"

struct dated_files {
	const char
		*path; /* For example, "runs/app.data" becomes "runs/app-20260131T120000Z.data". */
	int64_t keep;  /* 0 keeps all. */
	bool with_milliseconds;
	int64_t started_ns;      /* the run's time 0, in nanoseconds since 1970 */
	VEC(struct label) dates; /* of the files that may have to be removed, oldest first */
	bool lost_a_file;
};

/*
 * Checks that the files can be written, and starts a run that is kept in memory. `flag` is the one
 * that asked for them. Returns the result of run_start.
 */
int dated_files_start(struct dated_files *files, struct options *options, const char *flag,
		      struct session **out, struct error *error);
/*
 * Writes one file, which is named by the run's time `named_ns`, and prints its name with `reason`.
 * A failure is printed and does not end the run, so a disk that is full for a while costs little.
 */
void dated_files_save(struct dated_files *files, struct session *session, int64_t named_ns,
		      int64_t from_ns, int64_t to_ns, const char *reason);
/* Returns the run's status, or an error if a file could not be written. */
int dated_files_finish(struct dated_files *files, int status, struct error *error);
