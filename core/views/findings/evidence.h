/* Gathers the figures that several rules of the findings share. [holds the read lock] */
#pragma once

#include "query/stacks/cpu_work.h"
#include "views/waits/wait_row.h"

struct evidence {
	struct table deadlocks, locks, io; /* Their rows are struct wait_row. */
	struct cpu_work work;
	size_t threads;
	bool estimated;

	/* These are sums over all threads. */
	double state_ns[STATE_NONE];
	double lock_ns;
	double io_ns; /* only the waiting for I/O that held the program up */
	/*
	 * "Thread time": the time in which threads were running, runnable, or waiting for a lock or
	 * for I/O.
	 */
	double thread_ns;

	/* These are parts of the range. A thread is active while it is running or runnable. */
	double known_ns;  /* The state of at least one thread is known. */
	double idle_ns;   /* No thread is active. */
	double serial_ns; /* Exactly one thread is active. */

	/* The object of I/O that held the program up the most, and for how long. */
	const struct wait_row *worst_io;
	double worst_io_ns;
};

/* Returns false if memory ran out. Free the evidence even then. */
bool evidence_gather(const struct store *store, const struct query *query,
		     struct evidence *evidence);
void evidence_free(struct evidence *evidence);
