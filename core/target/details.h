/* Reads from /proc who runs a process, with which command, and what holds it up. [collector] */
#pragma once

#include "target/target.h"

/* The most bytes of a command line that are kept. A longer one ends in "...". */
#define LONGEST_COMMAND_BYTES 3500

struct process_details {
	int32_t parent_pid, nice;
	uid_t uid;
	bool is_stopped;
	struct buffer command; /* The words have spaces between them. It is empty if not known. */
};

/* Replaces the details, unless the process is gone. Returns whether it did. */
bool details_read(const struct target *target, int32_t pid, struct process_details *details);

/* What a thread was seen to be held up by. */
struct hold_up {
	uint32_t state;   /* LANETOP_STATE_BLOCKED or _SLEEPING; 0 if the thread is not held up */
	const char *call; /* The system call. It is NULL if it is not known or not permitted. */
};

/* A thread that sleeps until work comes, as in poll or accept, is not held up. */
struct hold_up details_hold_up(struct target *target, struct thread *thread);
