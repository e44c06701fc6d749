/*
 * Polls the target's threads through /proc, to see what they are waiting for. The poller has a
 * thread of its own, because those reads can block.
 */
#pragma once

#include "thread_poll.h"

struct wait_poller;

/*
 * Starts a poller, paused. Only a poller that `makes_guesses` reports OBSERVED_WAKING. Returns 0 or
 * a negative errno. The caller frees *out in either case.
 */
int wait_poller_new(const struct lanetop_host *host, int64_t period_ns, bool makes_guesses,
		    struct wait_poller **out);
void wait_poller_free(struct wait_poller *poller);
/*
 * Adds a thread. With `whole_process`, the poller also finds the process's later threads by itself,
 * because the host reports them late.
 */
void wait_poller_watch(struct wait_poller *poller, int32_t pid, int32_t tid, bool whole_process);
/* Starts or pauses polling. Every call with `runs` makes the poller report all waits again. */
void wait_poller_run(struct wait_poller *poller, bool runs);
/* Starts a round at once. From that one on, the polls look for all waits, or only for long ones. */
void wait_poller_choose(struct wait_poller *poller, bool only_long_waits);
/*
 * Returns the oldest observation, which the caller frees. If there is none up to `until_ns`,
 * returns NULL and sets *quiet_until_ns to the time up to which the caller need not ask again.
 */
struct observation *wait_poller_next(struct wait_poller *poller, int64_t until_ns,
				     int64_t *quiet_until_ns);
