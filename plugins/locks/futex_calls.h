/*
 * Extends short waits to cover their whole futex call.
 *
 * A wait that is measured between context switches lacks the time for entering and leaving the
 * kernel, which is 5 to 10 us in a virtual machine. That matters only if waits are many and short.
 * Tracing the futex call slows every system call on the machine a little, so tracing starts only
 * when such waits are seen. Where a futex call's records are missing, the switches are used.
 */
#pragma once

#include "state.h"

/* Set `may_trace`, and zero the other members. */
struct futex_calls {
	bool may_trace, is_traced;
	/* The recent lock waits, which decide whether to start tracing. */
	int waits;
	int64_t from_ns, waited_ns;
};

/* Returns the start of the wait that the thread is being switched out for. */
int64_t futex_calls_start_ns(const struct thread *thread);
/* Notes that the thread is on a CPU. Its wait ends now, or when it leaves a traced futex call. */
void futex_calls_wake(struct locks *locks, struct futex_calls *calls, struct thread *thread,
		      int64_t time_ns);
