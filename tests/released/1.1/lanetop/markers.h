/*
 * Lets a program name its own steps, for lanetop's markers plugin. It works in C and C++, with gcc
 * or clang, and there is no library to link.
 *
 *	lanetop_begin("load level");
 *	lanetop_counter("enemies", count);
 *	lanetop_end();
 *
 * Slices nest within a thread. In C++, LANETOP_SCOPE("name") makes a slice that lasts to the end of
 * its block. Names are copied, and cut after 95 bytes. No call changes errno, and only the first
 * call in a process can block.
 *
 * The first call creates a file in memory, through which lanetop can attach later. While no lanetop
 * is listening, each further call only tests one word in that file. Define LANETOP_NO_MARKERS to
 * remove the calls at compile time.
 */
#ifndef LANETOP_MARKERS_H
#define LANETOP_MARKERS_H

#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Everything from here to lanetop_begin is the channel to lanetop. Programs must not use it. */

#define LANETOP_RING_MAGIC 0x3152544cU
#define LANETOP_RING_SLOTS 32768U
/* The name of the file, and of the environment variable. */
#define LANETOP_MARKERS_NAME "LANETOP_MARKERS"
/* The length of that variable's value, whose first half names a socket. */
#define LANETOP_KEY_BYTES 32

#define LANETOP_MARK_BEGIN 1
#define LANETOP_MARK_END 2
#define LANETOP_MARK_INSTANT 3
#define LANETOP_MARK_COUNTER 4

struct lanetop_slot {
	uint32_t turn; /* 1 + the slot's place in the stream, once the slot has been written */
	uint32_t lost; /* the ring's `lost` at the time of writing */
	int32_t tid;
	uint16_t type, is_cut;
	int64_t time_ns;
	double value;
	char name[96];
};

/*
 * Any thread writes to the ring, and lanetop reads it. If the ring is full, the mark is counted in
 * `lost` and dropped.
 */
struct lanetop_ring {
	uint32_t magic, on;
	int32_t pid;
	uint32_t request, unused[28];
	uint32_t head, lost, unused_too[14];
	uint32_t tail, unused_last[15];
	struct lanetop_slot slots[LANETOP_RING_SLOTS];
};

/* These are declared under names of our own, because strict C declares neither function. */
long lanetop_syscall(long number, ...) __asm__("syscall");
int lanetop_clock(int clock, long *time) __asm__("clock_gettime");

static inline int64_t lanetop_now_ns(void)
{
	long now[2] = { 0, 0 };
	lanetop_clock(1 /* CLOCK_MONOTONIC */, now);
	return (int64_t)now[0] * 1000000000 + now[1];
}

/* Sends a descriptor to the lanetop that launched us. Returns whether one received it. */
static inline int lanetop_hand_over(const char *variable, int fd)
{
	const long patience[2] = { 0, 200000 };
	char *key = getenv(variable);
	struct sockaddr_un address;
	struct iovec part;
	struct msghdr message;
	size_t control[CMSG_SPACE(sizeof(int)) / sizeof(size_t)];
	int sender, sent;
	if (!key || strlen(key) != LANETOP_KEY_BYTES)
		return 0;
	memset(&address, 0, sizeof(address));
	memset(&message, 0, sizeof(message));
	memset(control, 0, sizeof(control));
	address.sun_family = AF_UNIX;
	memcpy(address.sun_path + 1, key, LANETOP_KEY_BYTES / 2);
	part.iov_base = key;
	part.iov_len = LANETOP_KEY_BYTES;
	message.msg_name = &address;
	message.msg_namelen = offsetof(struct sockaddr_un, sun_path) + 1 + LANETOP_KEY_BYTES / 2;
	message.msg_iov = &part;
	message.msg_iovlen = 1;
	message.msg_control = control;
	message.msg_controllen = sizeof(control);
	CMSG_FIRSTHDR(&message)->cmsg_len = CMSG_LEN(sizeof(fd));
	CMSG_FIRSTHDR(&message)->cmsg_level = SOL_SOCKET;
	CMSG_FIRSTHDR(&message)->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &fd, sizeof(fd));
	sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (sender < 0)
		return 0;
	setsockopt(sender, SOL_SOCKET, SO_SNDTIMEO, patience, sizeof(patience));
	sent = sendmsg(sender, &message, MSG_NOSIGNAL) > 0;
	close(sender);
	return sent;
}

/*
 * Creates the ring, or returns NULL. The ring's file is sealed against resizing, so that neither
 * side can make the other crash.
 */
static inline struct lanetop_ring *lanetop_ring_new(const char *name)
{
	const long close_on_exec_and_seals = 3, add_seals = 1033, no_resizing = 6;
	int fd = (int)lanetop_syscall(SYS_memfd_create, name, close_on_exec_and_seals);
	void *memory = MAP_FAILED;
	struct lanetop_ring *ring;
	if (fd < 0)
		return NULL;
	if (lanetop_syscall(SYS_ftruncate, (long)fd, (long)sizeof(*ring)) == 0 &&
	    lanetop_syscall(SYS_fcntl, (long)fd, add_seals, no_resizing) == 0)
		memory = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED) {
		close(fd);
		return NULL;
	}
	ring = (struct lanetop_ring *)memory;
	ring->pid = getpid();
	ring->magic = LANETOP_RING_MAGIC;
	if (lanetop_hand_over(name, fd)) {
		__atomic_store_n(&ring->on, 1, __ATOMIC_RELAXED);
		close(fd);
	}
	return ring;
}

/* Writes one mark. If time_ns is 0, the current time is used. */
static inline void lanetop_ring_put(struct lanetop_ring *ring, int type, const char *name,
				    double value, int64_t time_ns)
{
	uint32_t place = __atomic_load_n(&ring->head, __ATOMIC_RELAXED);
	struct lanetop_slot *slot;
	size_t length = 0;
	do {
		if ((int32_t)(place - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE)) >=
		    (int32_t)LANETOP_RING_SLOTS) {
			__atomic_add_fetch(&ring->lost, 1, __ATOMIC_RELAXED);
			return;
		}
	} while (!__atomic_compare_exchange_n(&ring->head, &place, place + 1, 1, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));
	slot = &ring->slots[place % LANETOP_RING_SLOTS];
	/*
	 * An end reads the clock first, and every other mark reads it last, so that a slice
	 * includes little of this function's time.
	 */
	slot->time_ns = time_ns || type != LANETOP_MARK_END ? time_ns : lanetop_now_ns();
	for (; name && name[length] && length + 1 < sizeof(slot->name); length++)
		slot->name[length] = name[length];
	slot->name[length] = '\0';
	slot->is_cut = name && name[length];
	slot->type = (uint16_t)type;
	slot->value = value;
	slot->tid = (int32_t)lanetop_syscall(SYS_gettid);
	slot->lost = __atomic_load_n(&ring->lost, __ATOMIC_RELAXED);
	if (!slot->time_ns)
		slot->time_ns = lanetop_now_ns();
	__atomic_store_n(&slot->turn, place + 1, __ATOMIC_RELEASE);
}

#ifndef LANETOP_NO_MARKERS

/*
 * All the source files of a program share one of these. `on` points to `one` at first. Later it
 * points into the ring, or to `zero` if the ring could not be created.
 */
struct lanetop_markers {
	uint32_t *on;
	struct lanetop_ring *ring;
	uint32_t one, zero, is_taken;
};
extern struct lanetop_markers lanetop_markers_v1;
__attribute__((weak, visibility("default"))) struct lanetop_markers lanetop_markers_v1 = {
	&lanetop_markers_v1.one, NULL, 1, 0, 0
};

static inline void lanetop_markers_forked(void)
{
	lanetop_markers_v1.on = &lanetop_markers_v1.one;
	lanetop_markers_v1.ring = NULL;
	lanetop_markers_v1.is_taken = 0;
}

/*
 * The first thread creates the ring, and other threads wait for it. They do not wait for ever,
 * because the caller could be a signal handler that interrupted the first thread.
 */
static inline struct lanetop_ring *lanetop_markers_ring(struct lanetop_markers *markers)
{
	static int watches_forks;
	struct lanetop_ring *ring;
	int tries;
	if (__atomic_exchange_n(&markers->is_taken, 1, __ATOMIC_ACQ_REL)) {
		for (tries = 0; tries < 100000 &&
				__atomic_load_n(&markers->on, __ATOMIC_ACQUIRE) == &markers->one;
		     tries++)
			lanetop_syscall(SYS_sched_yield);
		return __atomic_load_n(&markers->ring, __ATOMIC_ACQUIRE);
	}
	if (!watches_forks)
		watches_forks = pthread_atfork(NULL, NULL, lanetop_markers_forked) == 0;
	ring = lanetop_ring_new(LANETOP_MARKERS_NAME);
	__atomic_store_n(&markers->ring, ring, __ATOMIC_RELEASE);
	__atomic_store_n(&markers->on, ring ? &ring->on : &markers->zero, __ATOMIC_RELEASE);
	return ring;
}

__attribute__((noinline, unused)) static void lanetop_markers_put(int type, const char *name,
								  double value)
{
	int saved_errno = errno;
	struct lanetop_ring *ring = __atomic_load_n(&lanetop_markers_v1.ring, __ATOMIC_ACQUIRE);
	if (!ring)
		ring = lanetop_markers_ring(&lanetop_markers_v1);
	if (ring && __atomic_load_n(&ring->on, __ATOMIC_RELAXED))
		lanetop_ring_put(ring, type, name, value, 0);
	errno = saved_errno;
}

static inline void lanetop_mark(int type, const char *name, double value)
{
	if (__builtin_expect(
		    __atomic_load_n(__atomic_load_n(&lanetop_markers_v1.on, __ATOMIC_ACQUIRE),
				    __ATOMIC_RELAXED) != 0,
		    0))
		lanetop_markers_put(type, name, value);
}

#else

static inline void lanetop_mark(int type, const char *name, double value)
{
	(void)type;
	(void)name;
	(void)value;
}

#endif

static inline void lanetop_begin(const char *name)
{
	lanetop_mark(LANETOP_MARK_BEGIN, name, 0);
}

/* Ends the thread's innermost slice. */
static inline void lanetop_end(void)
{
	lanetop_mark(LANETOP_MARK_END, NULL, 0);
}

static inline void lanetop_instant(const char *name)
{
	lanetop_mark(LANETOP_MARK_INSTANT, name, 0);
}

/* Sets a counter of the whole process. The value holds until the next call with this name. */
static inline void lanetop_counter(const char *name, double value)
{
	lanetop_mark(LANETOP_MARK_COUNTER, name, value);
}

#ifdef __cplusplus
}

struct lanetop_scope {
	explicit lanetop_scope(const char *name)
	{
		lanetop_begin(name);
	}
	~lanetop_scope()
	{
		lanetop_end();
	}
	lanetop_scope(const lanetop_scope &) = delete;
	lanetop_scope &operator=(const lanetop_scope &) = delete;
};

#define LANETOP_JOIN_EXPANDED(a, b) a##b
#define LANETOP_JOIN(a, b) LANETOP_JOIN_EXPANDED(a, b)
#define LANETOP_SCOPE(name) const lanetop_scope LANETOP_JOIN(lanetop_scope_, __LINE__)(name)
#endif

#endif
