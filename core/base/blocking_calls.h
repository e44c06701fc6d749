/* Knows the system calls in which a thread can wait. [any thread] */
#pragma once

#include <sys/syscall.h>

#include "base/util.h"

#define FUTEX_WAITV 449 /* older kernel headers lack this call */

enum wait_kind {
	UNCLEAR,
	MUTEX,
	RWLOCK,
	CONDVAR,
	SEMAPHORE,
	JOIN,
	IO,
	POLL,
	SLEEP,
	FILE_LOCK,
	GIL, /* Python's global interpreter lock */
	OTHER,
	WAIT_KINDS
};

struct known_call {
	enum wait_kind kind;
	bool on_descriptor; /* the call's first argument is the descriptor that it waits for */
	const char *name;
};

/* The result is zeroed for any other number, and for futex, whose meaning its arguments decide. */
struct known_call blocking_call(int32_t number);
/* Returns the native number for the call of a 32-bit program, or -1 if that is not known. */
int32_t blocking_call_of_32_bits(int32_t number);
