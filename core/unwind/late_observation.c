/* For a thread that is not running, /proc gives its stack pointer and its PC. */
#include "unwind/late_observation.h"

#include "base/procfs.h"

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
	return thread->may_wait && still_waits(pid, thread) ? runtimes_observe(runtimes, pid, thread)
							    : NULL;
}
