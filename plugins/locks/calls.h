/*
 * Works out what a thread is waiting for, from its system call and from the functions that made it.
 */
#pragma once

#include <lanetop/perf.h>
#include <lanetop/stacks.h>

#include "base/blocking_calls.h"

#define NAME_BYTES 96

/* The start of an entry in the list that futex_waitv is given. */
struct futex_entry {
	uint64_t value, address;
};

/* The place in the code where a system call was made. */
struct call_site {
	uint32_t stack;
	int32_t number;           /* the number of the system call, if it was known */
	struct futex_entry entry; /* for futex_waitv: what a poll last found in its list */
	enum wait_kind hint;      /* the kind of wait that the functions' names suggest */
	bool in_glibc, in_bionic;
	bool by_pthread; /* a pthread function, other than bionic's */
	bool is_bionic_writer;
	bool is_rust_writer; /* a Rust writer waits on the second word of its lock */
	struct lanetop_runtime_lock runtime_lock; /* its kind is 0 if none was seen */
	char function[NAME_BYTES - 16];
};

/* A copy of the memory that starts at a futex word. */
struct futex_memory {
	uint32_t words[5];
};

/* Gives a 32-bit process's system call its native number, and futex_wait the form of futex. */
void call_make_native(struct lanetop_call *call);
/*
 * futex_waitv has its futexes in a list in memory, which only a poll can read. If the list has one
 * entry, call_take_futex gives the call the arguments of a plain wait for that futex.
 */
bool call_has_list_of_one(const struct lanetop_call *call);
void call_take_futex(struct lanetop_call *call, struct futex_entry entry);
/* The entry is zeroed for any other call. */
struct futex_entry call_taken_futex(const struct lanetop_call *call);
/* The first argument as the program gave it, which call_take_futex does not change. */
uint64_t call_first_argument(const struct lanetop_call *call);
const char *kind_name(enum wait_kind kind);
/* Fills in a call site from the names that the host found in its stack. */
void call_site_describe(struct call_site *site, const struct lanetop_site *names);

/* If the call's number is not known, these functions decide from its arguments. */
bool call_waits_on_futex(const struct lanetop_call *call);
bool call_wakes_futex(const struct lanetop_call *call);
bool call_has_timeout(const struct lanetop_call *call);
bool call_waits_for_runtime_lock(const struct lanetop_call *call, const struct call_site *site);
enum wait_kind call_kind(const struct lanetop_call *call, const struct call_site *site);
/*
 * Whether the only sign of a mutex is the futex value 1. A wait for a simple flag looks the same.
 */
bool call_may_be_flag(const struct lanetop_call *call, const struct call_site *site);
/* Returns the descriptor that the call waits for, or -1. */
int32_t call_descriptor(const struct lanetop_call *call);
/* Returns the label for a wait that has neither a descriptor nor an address. */
const char *call_name(const struct lanetop_call *call);
/* Returns the offset of the futex word within one of glibc's read-write locks. */
uint64_t call_rwlock_offset(const struct lanetop_call *call);
/* Whether a writer waits for the readers of one of glibc's read-write locks to leave. */
bool call_waits_for_readers(const struct lanetop_call *call, const struct call_site *site);
/* Returns the thread that must act to end the wait, by its tid in its own PID namespace, or 0. */
int32_t call_owner(const struct lanetop_call *call, const struct call_site *site,
		   const struct futex_memory *memory);

/* Whether the lock has an address in one process. Only such a lock gets a track. */
static inline bool kind_is_lock(enum wait_kind kind)
{
	return kind == MUTEX || kind == RWLOCK || kind == GIL;
}
