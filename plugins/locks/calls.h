/* Tells what a thread waits for from its system call, and from the functions that made it. */
#ifndef LOCKS_CALLS_H
#define LOCKS_CALLS_H

#include <lanetop/perf.h>
#include <lanetop/stacks.h>
#include <stdbool.h>

#define NAME_BYTES 96

enum kind {
	UNCLEAR,
	MUTEX,
	RWLOCK,
	CONDVAR,
	SEMAPHORE,
	JOIN,
	IO,
	POLL,
	SLEEP,
	OTHER,
	KINDS
};

/* Where a call was made. */
struct call_site {
	uint32_t stack;
	int32_t number; /* of the call, as far as it was known */
	enum kind hint; /* from the functions' names */
	bool in_glibc, in_bionic;
	bool by_pthread; /* and not by bionic's, whose objects are laid out otherwise */
	bool is_bionic_writer;
	bool is_rust_writer; /* so it waits on its lock's second word */
	char function[NAME_BYTES - 16];
};

/* The bytes from a futex word on. */
struct futex_memory {
	uint32_t words[5];
};

/* Gives a 32-bit process's call the number that it has for us. */
void call_make_native(struct lanetop_call *call);
const char *kind_name(enum kind kind);
void call_site_describe(struct call_site *site, const struct lanetop_site *names);

/* Where the number is not known, these go by the arguments. */
bool call_waits_on_futex(const struct lanetop_call *call);
bool call_wakes_futex(const struct lanetop_call *call);
bool call_has_timeout(const struct lanetop_call *call);
enum kind call_kind(const struct lanetop_call *call, const struct call_site *site);
/* Whether only the value 1 makes it a mutex; a flag that is waited for has that too. */
bool call_may_be_flag(const struct lanetop_call *call, const struct call_site *site);
/* The descriptor that it waits for, or -1. */
int32_t call_descriptor(const struct lanetop_call *call);
/* What stands for the object of a wait that has neither a descriptor nor an address. */
const char *call_name(const struct lanetop_call *call);
/* How far into one of glibc's read-write locks the futex word lies. */
uint64_t call_rwlock_offset(const struct lanetop_call *call);
/* The thread that must act for the wait to end, as its own PID namespace counts; or 0. */
int32_t call_owner(const struct lanetop_call *call, const struct call_site *site,
		   const struct futex_memory *memory);

static inline bool kind_is_lock(enum kind kind)
{
	return kind == MUTEX || kind == RWLOCK;
}

#endif
