/* One look at one thread. [the poller's thread] */
#ifndef LOCKS_LOOK_H
#define LOCKS_LOOK_H

#include "common/table.h"
#include "poller.h"

#define LOOK_STACK_BYTES (64 * 1024)

struct watched {
	struct entry entry; /* by tid */
	int32_t pid, tid;
	bool keeps_files;
	int syscall_fd, schedstat_fd; /* or -1 */
	int refusals;                 /* in a row */
	bool gone;

	bool waiting, settled;
	uint64_t progress; /* stays the same as long as the thread does not run */
	struct lanetop_call call;
	struct futex_memory memory;
};

/* NULL if there is no news. `scratch` holds LOOK_STACK_BYTES. */
struct sighting *look_at(struct watched *thread, char *scratch);

#endif
