/* For findings.c: the figures that findings rest on. [holds the read lock] */
#ifndef VIEWS_FINDINGS_EVIDENCE_H
#define VIEWS_FINDINGS_EVIDENCE_H

#include "query/stacks/cpu_work.h"

struct evidence {
	struct table deadlocks, locks, io, concurrency;
	struct work work;
	double state_ns[STATE_NONE];
	double lock_ns, io_ns;
	double known_ns, idle_ns,
		serial_ns; /* of the range: with states; with no active thread; with one */
	size_t threads;
	/* The time in which threads had work: running, runnable, or waiting for a lock or for I/O.
	 */
	double thread_ns;
	bool estimated;

	/* The object that held the program up the most, by its row in `io`. */
	size_t io_row;
	double io_row_ns;
};

/* Free it in every case. */
int evidence_gather(const struct store *store, const struct query *query,
		    struct evidence *evidence);
void evidence_free(struct evidence *evidence);

#endif
