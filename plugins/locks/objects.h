/*
 * Keeps and names the objects that threads wait for by address, such as locks and condition
 * variables. The memory for them is bounded.
 */
#pragma once

#include "state.h"

struct object {
	uint64_t key; /* a hash of the address space, the address and the kind */
	struct process *process;
	uint64_t address;
	uint32_t label;
	char name[NAME_BYTES];

	/* The remaining members are only for locks. contention.c maintains them. */
	uint32_t waiters;
	int32_t owner; /* the holder that the last poll saw, or 0 */
	int64_t changed_ns, waited_ns, held_from_ns;
	uint32_t own_track; /* 0 until the lock has caused enough waiting to get one */
	uint32_t track;     /* the track that shows the lock now: its own, a spare one, or 0 */
	/* The last release is emitted late, because its stack comes in a separate record. */
	uint32_t releaser;
	int32_t releaser_tid;
	int64_t released_ns;
	bool is_released_by_reader;
};

/* Returns the label for a name. When there are too many labels, `general_name` is used instead. */
uint32_t label_for(struct locks *locks, const char *name, const char *general_name);
/*
 * Finds or adds the object of a wait. The pointer is valid until the next call, and also for as
 * long as the object has waiters. Returns NULL if memory ran out.
 */
struct object *object_for(struct locks *locks, const struct thread *thread,
			  const struct wait *wait);
/* Returns the address of the object that contains the futex word of a wait. */
uint64_t object_address(struct locks *locks, const struct thread *thread, const struct wait *wait);
/* Frees all the objects of a process. */
void objects_forget(struct locks *locks, const struct process *process);
