/* Creates the process's ring when it is first needed, and numbers the frames. */
#include "sender.h"

#include <sched.h>

static struct {
	bool locked;
	pid_t pid; /* a forked child creates its own ring */
	struct lanetop_ring *ring;
	uint64_t frames, wanted_frame;
	uint32_t request;
} own;

void lock(bool *flag) // NOLINT(readability-non-const-parameter): the builtin writes it
{
	while (__atomic_test_and_set(flag, __ATOMIC_ACQUIRE))
		sched_yield();
}

void unlock(bool *flag) // NOLINT(readability-non-const-parameter)
{
	__atomic_clear(flag, __ATOMIC_RELEASE);
}

static struct lanetop_ring *ring_now(void)
{
	pid_t pid = getpid();
	if (__atomic_load_n(&own.pid, __ATOMIC_ACQUIRE) == pid)
		return own.ring;
	lock(&own.locked);
	if (own.pid != pid) {
		const char *wanted = getenv(SNAPSHOT_VARIABLE);
		own.ring = getenv(FRAMES_NAME) ? lanetop_ring_new(FRAMES_NAME) : NULL;
		own.frames = own.wanted_frame = own.request = 0;
		/*
		 * strtoull is avoided, because new headers redirect it to a symbol that old C
		 * libraries lack.
		 */
		for (; wanted && *wanted >= '0' && *wanted <= '9'; wanted++)
			own.wanted_frame = 10 * own.wanted_frame + (uint64_t)(*wanted - '0');
		__atomic_store_n(&own.pid, pid, __ATOMIC_RELEASE);
	}
	unlock(&own.locked);
	return own.ring;
}

bool sender_is_on(void)
{
	const struct lanetop_ring *ring = ring_now();
	return ring && __atomic_load_n(&ring->on, __ATOMIC_RELAXED);
}

void sender_put(int type, uint64_t surface, uint64_t frame, const char *label, double value,
		int64_t time_ns)
{
	char name[sizeof(own.ring->slots[0].name)];
	if (!sender_is_on())
		return;
	snprintf(name, sizeof(name), "%" PRIx64 " %" PRIx64 " %s", surface, frame, label);
	lanetop_ring_put(own.ring, type, name, value, time_ns ? time_ns : lanetop_now_ns());
}

void sender_put_file(const void *bytes, size_t size_bytes)
{
	int fd = (int)syscall(SYS_memfd_create, SNAPSHOT_VARIABLE, MFD_CLOEXEC);
	if (fd < 0)
		return;
	if (write(fd, bytes, size_bytes) == (ssize_t)size_bytes)
		lanetop_hand_over(FRAMES_NAME, fd);
	close(fd);
}

uint64_t sender_count_frame(void)
{
	ring_now();
	return __atomic_add_fetch(&own.frames, 1, __ATOMIC_RELAXED);
}

bool sender_takes_snapshot(bool between_frames)
{
	if (!sender_is_on())
		return false;
	uint32_t request = __atomic_load_n(&own.ring->request, __ATOMIC_RELAXED);
	uint64_t next = __atomic_load_n(&own.frames, __ATOMIC_RELAXED) + 1;
	bool is_asked = between_frames &&
			__atomic_exchange_n(&own.request, request, __ATOMIC_RELAXED) != request;
	return __atomic_compare_exchange_n(&own.wanted_frame, &next, 0, false, __ATOMIC_RELAXED,
					   __ATOMIC_RELAXED) ||
	       is_asked;
}
