/*
 * Counts how many of the chosen threads were running at each moment. It takes time proportional to
 * the number of rows in the range. [holds the read lock]
 */
#pragma once

#include "query/query.h"

struct running_count {
	size_t running;
	size_t active;      /* running or runnable */
	size_t known;       /* threads whose state is known */
	uint32_t estimated; /* a bit for each state whose time is an estimate */

	/* The caller sets the rest. The callbacks return false if memory ran out. */

	/*
	 * Optional: gets each stretch in which the counts did not change, if any state was known.
	 */
	bool (*passed)(const struct running_count *count, int64_t ns);
	/* If `event` is not NULL, `sampled` gets each sample of that event. */
	const char *event;
	bool (*sampled)(const struct running_count *count, const struct track *track,
			const struct row *row);
	void *user;
};

/* Returns false if memory ran out. */
bool running_count_scan(const struct store *store, const struct query *query,
			struct running_count *count);
