/* Reads another process's stack, and sets the scheduling of the thread that does so. */
#include "common/inspect.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/system.h"

#define PAGE_BYTES 4096

/* Each page is a separate part of the read, because one unmapped page makes its whole part fail. */
size_t inspect_copy_stack(int32_t tid, uint64_t sp, char *stack, size_t size_bytes)
{
	struct iovec local = { stack, size_bytes };
	struct iovec remote[INSPECT_MOST_STACK_BYTES / PAGE_BYTES];
	size_t count = MIN(size_bytes / PAGE_BYTES, COUNT_OF(remote));
	for (size_t i = 0; i < count; i++) {
		remote[i] = (struct iovec){ (void *)(uintptr_t)sp, PAGE_BYTES - sp % PAGE_BYTES };
		sp += remote[i].iov_len;
	}
	ssize_t got = process_vm_readv(tid, &local, 1, remote, count, 0);
	return (size_t)MAX(got, 0);
}

void inspect_ask_prompt_wakeups(void)
{
	thread_ask_short_slice();
	prctl(PR_SET_TIMERSLACK, 1);
}
