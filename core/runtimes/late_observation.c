/*
 * For a thread that is not running, /proc gives its stack pointer and its PC. Those are the same
 * for waits in different interpreted functions, but the registers that the interpreter has saved
 * differ.
 */
#include "runtimes/late_observation.h"

#include "base/procfs.h"
#include "binary/process_memory.h"

#define COMPARED_BYTES 2048

static bool has_same_stack(int32_t pid, const struct memory *copy)
{
	uint8_t now[COMPARED_BYTES];
	size_t size_bytes = MIN(copy->size_bytes, sizeof(now));
	return size_bytes && process_read(pid, copy->start, now, size_bytes) == size_bytes &&
	       memcmp(now, copy->bytes, size_bytes) == 0;
}

static bool still_waits(int32_t pid, const struct thread_copy *thread)
{
	char text[256];
	char wanted[64];
	int length = snprintf(wanted, sizeof(wanted), " 0x%" PRIx64 " 0x%" PRIx64 "\n",
			      thread->memory.start, thread->registers->pc);
	procfs_read_small(pid, thread->tid, "syscall", text, sizeof(text));
	return strlen(text) >= (size_t)length && strcmp(text + strlen(text) - length, wanted) == 0;
}

struct observation *late_observation(struct runtimes *runtimes, int32_t pid,
				     const struct thread_copy *thread)
{
	bool is_there = has_same_stack(pid, &thread->memory) &&
			(!thread->may_wait || still_waits(pid, thread));
	return is_there ? runtimes_observe(runtimes, pid, thread) : NULL;
}
