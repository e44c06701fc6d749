/*
 * Finds the threads that held a read-write lock for reading. Only the last reader to leave calls
 * the kernel. So the others are recognised by their stacks, which are in a function from which a
 * reader has been seen to release the lock. [holds the read lock]
 */
#pragma once

#include "query/query.h"

struct reader {
	const struct task *thread;
	uint32_t stack; /* where a reader in the same function has unlocked */
};

/* Set the first three members, and zero the rest. */
struct readers {
	const struct store *store;
	const struct query *query;
	const struct track *lock;
	bool is_prepared;
	struct map
		stacks; /* of releases by readers, by the lock's address and the function's name */
	VEC(const struct task *) threads;
	VEC(struct reader) found;
};

/*
 * Fills `found` with the other readers of a hold that lasted from `from_ns` to a release. It is
 * empty if readers did not hold the lock. Returns false if memory ran out.
 */
bool readers_find(struct readers *readers, int64_t from_ns, const struct row *release);
void readers_free(struct readers *readers);
