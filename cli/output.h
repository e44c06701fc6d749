/* Where and how a command prints its tables. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "cli/options/options.h"
#include "export/replacement.h"

struct output {
	struct printer printer;
	const char *path; /* NULL for stdout */
	struct replacement file;
};

/*
 * Checks that the file can be written, and leaves what it holds until a report is whole.
 * It must be none of `recordings`, which ends with NULL.
 */
int output_open(struct output *output, const struct options *options, const char *const *recordings,
		struct error *error);
/* Takes the command's result so far, and returns its final one. A reader that has gone is no
 * failure. */
int output_close(struct output *output, int status, struct error *error);

/* These give -EPIPE, and no message, when the reader has gone. */
int output_table(struct output *output, const struct table *table, struct error *error);
/* Prints the chosen views of a range. Takes the store's lock. */
int output_views(struct output *output, const struct options *options, struct store *store,
		 int64_t from_ns, int64_t to_ns, struct error *error);
/* The user's query, with the format's limit on rows. */
struct query output_query(const struct output *output, const struct options *options);
/* Warns of something that is also a note, so that it is not told twice. */
void output_warn(struct output *output, const char *note);

#endif
