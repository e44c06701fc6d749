/* Knows how C libraries and runtimes use futexes. */
#include "calls.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>

#include "base/text.h"

#define LOCK_PI2 13        /* older kernel headers lack this command */
#define FUTEX_WAIT_ONE 455 /* the call futex_wait */
#define LIST_ARGUMENT 5    /* futex_waitv does not use this one */
#define OPENMP_CONTENDED UINT32_MAX
#define MOST_TID 0x400000
#define LOWEST_ADDRESS 0x10000

static void translate_32_bit_number(struct lanetop_call *call)
{
	if (call->number < 0 || (call->sp | call->pc) > UINT32_MAX)
		return;
	int32_t native = blocking_call_of_32_bits(call->number);
	call->number = native < 0 ? LANETOP_CALL_UNKNOWN : native;
}

static void make_futex_wait(struct lanetop_call *call, uint64_t address, uint64_t value)
{
	call->arguments[0] = address;
	call->arguments[1] = FUTEX_WAIT;
	call->arguments[2] = value;
}

void call_make_native(struct lanetop_call *call)
{
	translate_32_bit_number(call);
	if (call->number != FUTEX_WAIT_ONE)
		return;
	call->number = SYS_futex;
	call->arguments[3] = call->arguments[4];
	make_futex_wait(call, call->arguments[0], call->arguments[1]);
}

bool call_has_list_of_one(const struct lanetop_call *call)
{
	return call->number == FUTEX_WAITV && call->arguments[1] == 1;
}

/* The timeout is the fourth argument in both forms. */
void call_take_futex(struct lanetop_call *call, struct futex_entry entry)
{
	call->arguments[LIST_ARGUMENT] = call->arguments[0];
	make_futex_wait(call, entry.address, entry.value);
}

static bool has_taken_futex(const struct lanetop_call *call)
{
	return call->number == FUTEX_WAITV && call->arguments[1] == FUTEX_WAIT;
}

struct futex_entry call_taken_futex(const struct lanetop_call *call)
{
	return has_taken_futex(call)
		       ? (struct futex_entry){ call->arguments[2], call->arguments[0] }
		       : (struct futex_entry){ 0 };
}

uint64_t call_first_argument(const struct lanetop_call *call)
{
	return call->arguments[has_taken_futex(call) ? LIST_ARGUMENT : 0];
}

const char *kind_name(enum wait_kind kind)
{
	static const char *const names[WAIT_KINDS] = { "other",     "mutex",     "rwlock",
						       "condvar",   "semaphore", "join",
						       "io",        "poll",      "sleep",
						       "file_lock", "gil",       "other" };
	return names[kind];
}

static enum wait_kind hint_of(const char *name, size_t length)
{
	static const struct {
		const char *word;
		enum wait_kind kind;
	} words[] = {
		{ "rwlock", RWLOCK },     { "shared_mutex", RWLOCK }, { "mutex", MUTEX },
		{ "cond", CONDVAR },      { "sem_", SEMAPHORE },      { "semaphore", SEMAPHORE },
		{ "join", JOIN },         { "clockjoin", JOIN },      { "barrier", OTHER },
		{ "once", OTHER },        { "park", OTHER },          { "future", OTHER },
		{ "atomic_wait", OTHER }, { "futexsleep", OTHER },    { "clocklock", MUTEX },
		{ "lock", MUTEX },
	};
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (text_has_word(name, length, words[i].word))
			return words[i].kind;
	return UNCLEAR;
}

void call_site_describe(struct call_site *site, const struct lanetop_site *names)
{
	for (const char *name = names->calls; *name && !site->hint;) {
		size_t length = strcspn(name, ";");
		site->hint = hint_of(name, length);
		name += length + (name[length] != '\0');
	}
	if (!site->hint)
		site->hint = hint_of(names->function, strlen(names->function));
	site->in_glibc = strcmp(names->library, "libc.so.6") == 0;
	site->in_bionic = strcmp(names->library, "libc.so") == 0;
	site->by_pthread = !site->in_bionic && strstr(names->calls, "pthread_");
	site->is_bionic_writer = site->in_bionic && strstr(names->calls, "wrlock");
	site->is_rust_writer = site->hint == RWLOCK && strstr(names->calls, "::write_contended");
	/*
	 * Rust writes a method as <Type>::name. The host has removed the opening bracket, so the
	 * closing one is removed here.
	 */
	size_t length = 0;
	for (const char *at = names->function; *at && length + 1 < sizeof(site->function); at++)
		if (!text_starts_with(at, ">::"))
			site->function[length++] = *at;
}

static int command_of(const struct lanetop_call *call)
{
	uint32_t operation = (uint32_t)call->arguments[1];
	bool plausible = call->number == LANETOP_CALL_UNKNOWN &&
			 call->arguments[0] >= LOWEST_ADDRESS &&
			 call->arguments[0] % sizeof(uint32_t) == 0 &&
			 call->arguments[1] < 2 * FUTEX_CLOCK_REALTIME;
	return call->number == SYS_futex || has_taken_futex(call) || plausible
		       ? (int)operation & FUTEX_CMD_MASK
		       : -1;
}

bool call_waits_on_futex(const struct lanetop_call *call)
{
	int command = command_of(call);
	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
	       command == LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI;
}

bool call_wakes_futex(const struct lanetop_call *call)
{
	return command_of(call) >= 0 && !call_waits_on_futex(call);
}

bool call_has_timeout(const struct lanetop_call *call)
{
	return call->arguments[3] != 0;
}

/* When the names give no hint, the kind is guessed from the futex value that the call waits at. */
static enum wait_kind kind_by_value(const struct lanetop_call *call)
{
	uint32_t operation = (uint32_t)call->arguments[1];
	uint32_t value = (uint32_t)call->arguments[2];
	bool names_owner = value & FUTEX_WAITERS && (value & FUTEX_TID_MASK) < MOST_TID;
	if (command_of(call) == FUTEX_WAIT)
		return value == 1 || value == 2 || value == OPENMP_CONTENDED || names_owner ? MUTEX
											    : OTHER;
	if (!value)
		return CONDVAR;
	if (!(operation & FUTEX_CLOCK_REALTIME))
		return value == 2 ? MUTEX : OTHER;
	if (value > 3)
		return operation & FUTEX_PRIVATE_FLAG ? OTHER : JOIN;
	return value == 2 && call_has_timeout(call) ? MUTEX : RWLOCK;
}

bool call_waits_for_runtime_lock(const struct lanetop_call *call, const struct call_site *site)
{
	const struct lanetop_runtime_lock *lock = &site->runtime_lock;
	return lock->kind && call_waits_on_futex(call) &&
	       call->arguments[0] >= lock->futexes_from && call->arguments[0] < lock->futexes_to;
}

static enum wait_kind kind_of_futex(const struct lanetop_call *call, const struct call_site *site)
{
	int command = command_of(call);
	if (call_waits_for_runtime_lock(call, site))
		return site->runtime_lock.kind == LANETOP_RUNTIME_GIL      ? GIL
		       : site->runtime_lock.kind == LANETOP_RUNTIME_RWLOCK ? RWLOCK
									   : MUTEX;
	if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
		return command == FUTEX_WAIT_REQUEUE_PI ? CONDVAR : MUTEX;
	/*
	 * glibc's condition variables use FUTEX_WAIT_BITSET. A plain FUTEX_WAIT inside one of them
	 * therefore means that it is locking its mutex again.
	 */
	if (site->hint == CONDVAR && site->in_glibc && site->by_pthread && command == FUTEX_WAIT)
		return MUTEX;
	return site->hint ? site->hint : kind_by_value(call);
}

enum wait_kind call_kind(const struct lanetop_call *call, const struct call_site *site)
{
	if (call_waits_on_futex(call))
		return kind_of_futex(call, site);
	int command = (int)call->arguments[1];
	if (call->number == SYS_fcntl && (command == F_SETLKW || command == F_OFD_SETLKW))
		return FILE_LOCK;
	if (call->number == SYS_clone && call->arguments[0] & CLONE_VFORK)
		return JOIN;
	/* A poll or select without descriptors is a sleep. On arm64, pause() works that way too. */
	if (blocking_call(call->number).kind == POLL &&
	    (strstr(blocking_call(call->number).name, "select") || call->number == SYS_ppoll) &&
	    !(int32_t)call->arguments[call->number == SYS_ppoll])
		return SLEEP;
	return blocking_call(call->number).kind ? blocking_call(call->number).kind : OTHER;
}

bool call_may_be_flag(const struct lanetop_call *call, const struct call_site *site)
{
	return !site->hint && command_of(call) == FUTEX_WAIT && (uint32_t)call->arguments[2] == 1;
}

int32_t call_descriptor(const struct lanetop_call *call)
{
	return blocking_call(call->number).on_descriptor ? (int32_t)call->arguments[0] : -1;
}

const char *call_name(const struct lanetop_call *call)
{
	return blocking_call(call->number).name    ? blocking_call(call->number).name
	       : call->number == LANETOP_CALL_NONE ? "page fault or stop"
						   : "system call";
}

/*
 * Readers wait on the lock's first word, and writers on its fourth. Both wait on the third word for
 * a change between the reading and the writing phase.
 */
uint64_t call_rwlock_offset(const struct lanetop_call *call)
{
	return call->arguments[0] % 8 ? 12 : (uint32_t)call->arguments[2] <= 3 ? 8 : 0;
}

bool call_waits_for_readers(const struct lanetop_call *call, const struct call_site *site)
{
	const uint64_t phase_offset = 8;
	const uint64_t in_writing_phase = 1;
	return site->by_pthread && !site->runtime_lock.kind && call_kind(call, site) == RWLOCK &&
	       call_rwlock_offset(call) == phase_offset && !(call->arguments[2] & in_writing_phase);
}

int32_t call_owner(const struct lanetop_call *call, const struct call_site *site,
		   const struct futex_memory *memory)
{
	enum wait_kind kind = call_waits_on_futex(call) ? kind_of_futex(call, site) : OTHER;
	uint32_t owner = 0;
	if (call_waits_for_runtime_lock(call, site))
		owner = (uint32_t)site->runtime_lock.holder;
	else if (command_of(call) == FUTEX_LOCK_PI || command_of(call) == LOCK_PI2)
		owner = memory->words[0] & FUTEX_TID_MASK;
	else if (kind == JOIN && (site->by_pthread || site->in_bionic))
		owner = (uint32_t)call->arguments[2];
	/*
	 * bionic's mutex has its type in bits 14 and 15. Every type but the normal one records its
	 * owner.
	 */
	else if (kind == MUTEX && site->in_bionic && memory->words[0] & 0xc000 &&
		 memory->words[0] & 3)
		owner = call->sp > UINT32_MAX ? memory->words[1] : memory->words[0] >> 16;
	/* The words of glibc's mutex are the lock, a count, the owner, and the number of users. */
	else if (kind == MUTEX && site->by_pthread && memory->words[0] &&
		 memory->words[call->sp > UINT32_MAX ? 3 : 4])
		owner = memory->words[2];
	/* glibc's read-write lock has the writer's tid at offset 24. */
	else if (kind == RWLOCK && site->by_pthread && call_rwlock_offset(call))
		owner = memory->words[(24 - call_rwlock_offset(call)) / sizeof(uint32_t)];
	return owner < MOST_TID ? (int32_t)owner : 0;
}
