/*
 * Finds out from /proc what one thread is waiting for, without stopping it. [the wait poller's
 * thread]
 */
#pragma once

#include "base/util.h"
#include "calls.h"

#define POLL_STACK_BYTES (64 * KIB)
#define MOST_GUESSES 3

enum observation_kind {
	OBSERVED_AWAKE,
	OBSERVED_WAIT,      /* the thread is in a new wait */
	OBSERVED_SAME_WAIT, /* it has not run since the last poll, but the futex's memory changed */
	OBSERVED_SETTLED,   /* it has not run, and the futex's memory has stayed the same too */
	OBSERVED_WAKING, /* it has been woken but has not run yet, perhaps from one of `guesses` */
	OBSERVED_REFUSED /* we are not permitted to inspect it */
};

/* A futex wait in which the thread was seen recently. */
struct guess {
	struct lanetop_call call;
	struct futex_memory memory;
	int64_t seen_ns; /* 0 if this entry is unused */
};

/* The result of a poll that found a change. */
struct observation {
	struct observation *next;
	enum observation_kind kind;
	int32_t tid;
	int64_t time_ns;
	uint64_t timeslices; /* how often it has been given a CPU, or 0 if unknown */
	int64_t still_ns;    /* about when it last ran, if it has not since an earlier poll; or 0 */
	int64_t changed_ns;  /* the estimated time of the change; the same for a whole round */
	struct lanetop_call call;
	struct futex_memory memory;
	const char *link; /* what the call's descriptor refers to, or NULL */
	void *runtime;    /* what the host has read from a managed runtime, or NULL */
	struct guess guesses[MOST_GUESSES];
	size_t stack_bytes; /* the size of `stack`, which is a copy from call.sp upwards */
	char stack[];
};

enum thread_file {
	SYSCALL,
	SCHEDSTAT,
	STATUS,
	THREAD_FILES
};

/* What is remembered about a thread from one poll to the next. */
struct polled_thread {
	int32_t pid, tid;
	bool keeps_files, makes_guesses;
	int fds[THREAD_FILES]; /* -1 for a file that is not kept open */
	int refusals;          /* how many polls in a row were not permitted */
	bool is_gone;

	bool is_waiting, is_settled, is_still;
	uint64_t timeslices;
	/* Its CPU time at the last poll, the time of that poll, and about when it last ran. */
	uint64_t running_ns;
	int64_t polled_ns, ran_ns;
	struct lanetop_call call;
	struct futex_memory memory;

	struct guess guesses[MOST_GUESSES];
	int64_t sleeps, preemptions; /* the thread's voluntary and involuntary context switches */
};

/*
 * Returns NULL if nothing has changed. `scratch` must have room for POLL_STACK_BYTES. With
 * `only_long_waits`, a thread that has run since the last poll counts as awake, which is cheap.
 */
struct observation *thread_poll(const struct lanetop_host *host, struct polled_thread *thread,
				bool only_long_waits, char *scratch);
void observation_free(struct observation *observation);
