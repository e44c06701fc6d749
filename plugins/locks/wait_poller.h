/*
 * Looks at what the target's threads wait for, through /proc and without stopping them. It has a
 * thread of its own, since those reads can block.
 */
#ifndef LOCKS_WAIT_POLLER_H
#define LOCKS_WAIT_POLLER_H

#include <stddef.h>

#include "calls.h"

enum observation_kind {
	OBSERVED_AWAKE,
	OBSERVED_WAIT,
	OBSERVED_SAME_WAIT, /* it has not run since, but the futex's memory has changed */
	OBSERVED_SETTLED,   /* and now that has not either */
	OBSERVED_WAKING, /* it has been woken and has not run yet; from one of `guesses`, perhaps */
	OBSERVED_REFUSED
};

#define MOST_GUESSES 3

/* A futex wait that the thread has been seen in lately. */
struct guess {
	struct lanetop_call call;
	struct futex_memory memory;
	int64_t seen_ns; /* 0 for none */
};

/* Made only when something has changed. */
struct observation {
	struct observation *next;
	enum observation_kind kind;
	int32_t tid;
	int64_t time_ns;
	uint64_t timeslices; /* that the thread has had on a CPU; 0 if that is not known */
	int64_t changed_ns;  /* the best guess at when that was: the same for a whole round */
	struct lanetop_call call;
	struct futex_memory memory;
	const char *link; /* of the call's descriptor, or NULL */
	struct guess guesses[MOST_GUESSES];
	size_t stack_bytes; /* from call.sp on */
	char stack[];
};

struct wait_poller;

/* It starts paused, and reports NEWS_WAKING if it `guesses`. NULL, with errno set, on failure. */
struct wait_poller *wait_poller_new(int64_t period_ns, bool guesses);
void wait_poller_free(struct wait_poller *poller);
/* With `whole`, it finds the process's later threads by itself, since the host tells of them late.
 */
void wait_poller_watch(struct wait_poller *poller, int32_t pid, int32_t tid, bool whole);
/* Each call with `runs` has every wait reported anew. */
void wait_poller_run(struct wait_poller *poller, bool runs);
/* In time order; the caller frees each. */
struct observation *wait_poller_take(struct wait_poller *poller);

#endif
