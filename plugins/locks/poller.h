/*
 * Looks at what the target's threads wait for, through /proc and without stopping them. It has a
 * thread of its own, since those reads can block.
 */
#ifndef LOCKS_POLLER_H
#define LOCKS_POLLER_H

#include <stddef.h>

#include "calls.h"

enum news {
	NEWS_AWAKE,
	NEWS_WAIT,
	NEWS_SAME_WAIT, /* it has not run since, but the futex's memory has changed */
	NEWS_SETTLED,   /* and now that has not either */
	NEWS_WAKING,    /* it has been woken and has not run yet; from one of `guesses`, perhaps */
	NEWS_REFUSED
};

#define MOST_GUESSES 3

/* A futex wait that the thread has been seen in lately. */
struct guess {
	struct lanetop_call call;
	struct futex_memory memory;
	int64_t seen_ns; /* 0 for none */
};

/* Made only when something has changed. */
struct sighting {
	struct sighting *next;
	enum news news;
	int32_t tid;
	int64_t time_ns;
	uint64_t turns;     /* that the thread has had on a CPU; 0 if that is not known */
	int64_t changed_ns; /* the best guess at when that was: the same for a whole round */
	struct lanetop_call call;
	struct futex_memory memory;
	const char *link; /* of the call's descriptor, or NULL */
	struct guess guesses[MOST_GUESSES];
	size_t stack_bytes; /* from call.sp on */
	char stack[];
};

struct poller;

/* It starts paused, and reports NEWS_WAKING if it `guesses`. NULL, with errno set, on failure. */
struct poller *poller_new(int64_t period_ns, bool guesses);
void poller_free(struct poller *poller);
/* With `whole`, it finds the process's later threads by itself, since the host tells of them late.
 */
void poller_watch(struct poller *poller, int32_t pid, int32_t tid, bool whole);
/* Each call with `runs` has every wait reported anew. */
void poller_run(struct poller *poller, bool runs);
/* In time order; the caller frees each. */
struct sighting *poller_take(struct poller *poller);

#endif
