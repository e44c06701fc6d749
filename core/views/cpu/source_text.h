/* Gives the lines of source files to one run of a query. [holds the read lock] */
#pragma once

#include "query/query.h"
#include "query/table.h"

/* Set the first two members, and zero the rest. */
struct source_texts {
	const struct query *query;
	struct table
		*table;    /* It holds the lines, and gets a note for each file that is missing. */
	struct map starts; /* of the lines, by a hash of their file and number */
};

bool source_texts_have(struct source_texts *texts, const char *path, int line);
/* Returns a line without its end, and with spaces for its tabs; or NULL if there is no such line.
 */
const char *source_texts_line(struct source_texts *texts, const char *path, int line);
void source_texts_free(struct source_texts *texts);
