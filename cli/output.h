/* Prints a command's tables in the chosen format, to stdout or to the file that -o names. */
#pragma once

#include "cli/options/options.h"
#include "export/replacement.h"

struct output {
	const struct options *options;
	struct printer printer;
	const char *path; /* NULL for stdout. */
	struct replacement file;
};

/*
 * Checks that the file can be written, and that it is not a recording that the command uses. An
 * existing file keeps its contents until the first report is complete. Close the output even after
 * a failure.
 */
int output_open(struct output *output, const struct options *options, struct error *error);
/* Takes the command's result so far, and returns the final result. A closed pipe is no failure. */
int output_close(struct output *output, int status, struct error *error);

/* Prints one table. If the reader has closed the pipe, it returns -EPIPE. */
int output_table(struct output *output, const struct table *table, struct error *error);
/* The same for one view, and for each of the chosen views. Do not hold the store's lock. */
int output_view(struct output *output, struct session *session, const struct view *view,
		const struct query *query, struct error *error);
int output_views(struct output *output, struct session *session, int64_t from_ns, int64_t to_ns,
		 struct error *error);
/* Returns the user's query for a session, with the limit on rows that suits the format. */
struct query output_query(const struct output *output, const struct session *session);
/* Prints a note on stderr, unless the user has already been shown the same note. */
void output_warn(struct output *output, const char *note);
