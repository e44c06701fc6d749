/* One look at one thread. [the poller's thread] */
#ifndef LOCKS_LOOK_H
#define LOCKS_LOOK_H

#include "common/table.h"
#include "poller.h"

#define LOOK_STACK_BYTES (64 * 1024)

enum file {
	SYSCALL,
	SCHEDSTAT,
	STATUS,
	FILES
};

struct watched {
	struct entry entry; /* by tid */
	int32_t pid, tid;
	bool keeps_files, makes_guesses;
	int fds[FILES]; /* or -1 */
	int refusals;   /* in a row */
	bool gone;

	bool waiting, settled;
	uint64_t turns; /* that it has had on a CPU */
	struct lanetop_call call;
	struct futex_memory memory;

	struct guess guesses[MOST_GUESSES];
	int64_t sleeps, preemptions; /* as last read */
};

/* NULL if there is no news. `scratch` holds LOOK_STACK_BYTES. */
struct sighting *look_at(struct watched *thread, char *scratch);

#endif
