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
	NEWS_REFUSED
};

/* Made only when something has changed. */
struct sighting {
	struct sighting *next;
	enum news news;
	int32_t tid;
	int64_t time_ns;
	int64_t changed_ns; /* the best guess at when that was: the same for a whole round */
	struct lanetop_call call;
	struct futex_memory memory;
	const char *link; /* of the call's descriptor, or NULL */
	size_t stack_bytes;
	char stack[];
};

struct poller;

/* It starts paused. NULL, with errno set, if it cannot start. */
struct poller *poller_new(int64_t period_ns);
void poller_free(struct poller *poller);
/* With `whole`, it finds the process's later threads by itself, since the host tells of them late.
 */
void poller_watch(struct poller *poller, int32_t pid, int32_t tid, bool whole);
/* Each call with `runs` has every wait reported anew. */
void poller_run(struct poller *poller, bool runs);
/* In time order; the caller frees each. */
struct sighting *poller_take(struct poller *poller);

/* `link` holds PATH_MAX. [any thread] */
bool poller_read_link(int32_t pid, int32_t tid, int32_t fd, char *link);

#endif
