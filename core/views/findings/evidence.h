/* Gathers the figures that several rules of the findings share. [holds the read lock] */
#pragma once

#include "query/stacks/cpu_work.h"
#include "views/waits/wait_row.h"

/* The time for which one class of waits held the program up. */
struct held_up {
	double ns;
	const struct wait_row *worst; /* the longest wait for the worst object, or NULL */
	double worst_pct;             /* that object's share */
};

struct evidence {
	struct purposes *purposes;
	/* Their rows are struct wait_row. `waits` has those that are neither idle nor for locks. */
	struct table deadlocks, locks, waits;
	struct cpu_work work;
	size_t threads;
	bool estimated;

	/* These are sums over all threads. */
	double state_ns[STATE_NONE];
	double cpu_ns, busiest_thread_ns;
	double lock_ns;
	double blocked_ns; /* without the waits for a child in vfork */
	struct held_up io, other;
	/*
	 * "Thread time": the time in which threads were running, runnable, or held up by a wait.
	 * Waiting for work is not part of it.
	 */
	double thread_ns;

	/* These are parts of the range. A thread is active while it is running or runnable. */
	double known_ns;  /* The state of at least one thread is known. */
	double idle_ns;   /* No thread is active. */
	double serial_ns; /* Exactly one thread is active. */
	double alone_ns;  /* Exactly one thread is running. */
};

/* Reads every stack of `samples`. Returns false if memory ran out. Free the evidence even then. */
bool evidence_gather(const struct store *store, const struct query *query,
		     struct stack_reader *samples, struct evidence *evidence);
void evidence_free(struct evidence *evidence);
