/*
 * Works out why each wait happened. That takes the stacks and the wakers of all threads, so the
 * answer does not depend on a query's filter. docs/accuracy.md gives the rules.
 * [holds the read lock]
 */
#pragma once

#include "query/waiting.h"

/* These are bits, so that they can form a set. */
enum wait_purpose {
	PURPOSE_IDLE = 1,    /* The thread waits for work. */
	PURPOSE_LOCK = 2,    /* It waits for a lock, which may be one that the program has built. */
	PURPOSE_BLOCKED = 4, /* The kernel holds it up, as for a disk or a page fault. */
	PURPOSE_WORK = 8,    /* It waits for anything else in the middle of its work. */
};

#define PURPOSES_BUSY (PURPOSE_LOCK | PURPOSE_BLOCKED | PURPOSE_WORK)
#define PURPOSES_ALL (PURPOSE_IDLE | PURPOSES_BUSY)

/* A lock that has no track: a file's lock, or one that the program has built from other waits. */
struct untracked_lock {
	uint64_t id;         /* the same in all processes; 0 if the wait is for no such lock */
	const char *name;    /* valid for as long as the purposes */
	const char *wrapper; /* the function that its site calls in order to wait, or NULL */
	/* If its holders mostly wait for a disk themselves: for what. Otherwise NULL. */
	const char *holder_waits_for;
};

struct purposes;

/* Returns NULL if memory ran out. */
struct purposes *purposes_find(const struct store *store, const struct query *query);
void purposes_free(struct purposes **purposes);

enum wait_purpose purpose_of(const struct purposes *purposes, const struct wait *wait);
struct untracked_lock untracked_lock_of(const struct purposes *purposes, const struct wait *wait);
