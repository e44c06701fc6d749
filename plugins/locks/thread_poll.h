/* One look at one thread. [the poller's thread] */
#ifndef LOCKS_THREAD_POLL_H
#define LOCKS_THREAD_POLL_H

#include "common/table.h"
#include "wait_poller.h"

#define POLL_STACK_BYTES (64 * 1024)

enum file {
	SYSCALL,
	SCHEDSTAT,
	STATUS,
	FILES
};

struct polled_thread {
	struct entry entry; /* by tid */
	int32_t pid, tid;
	bool keeps_files, makes_guesses;
	int fds[FILES]; /* or -1 */
	int refusals;   /* in a row */
	bool gone;

	bool waiting, settled;
	uint64_t timeslices; /* that it has had on a CPU */
	struct lanetop_call call;
	struct futex_memory memory;

	struct guess guesses[MOST_GUESSES];
	int64_t sleeps, preemptions; /* as last read */
};

/* NULL if there is no news. `scratch` holds LOOK_STACK_BYTES. */
struct observation *thread_poll(struct polled_thread *thread, char *scratch);

#endif
