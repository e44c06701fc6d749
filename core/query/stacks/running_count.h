/* Counts how many of the chosen threads ran at each moment. It costs rows. [holds the read lock] */
#ifndef QUERY_STACKS_RUNNING_COUNT_H
#define QUERY_STACKS_RUNNING_COUNT_H

#include "query/query.h"

struct census {
	size_t running, active; /* active is running or runnable */
	size_t known;           /* threads whose state is known */
	uint32_t estimated;     /* by state, as for a track */

	const char *event; /* whose samples are wanted, or NULL */
	/* `passed` is optional, and `sampled` goes with `event`. Each returns false if memory ran
	 * out. Unknown time is left out. */
	bool (*passed)(const struct census *census, int64_t ns);
	bool (*sampled)(const struct census *census, const struct track *track,
			const struct row *row);
	void *user;
};

int census_take(const struct store *store, const struct query *query, struct census *census);

#endif
