/* Reads the memory of a running process, which needs the permission to trace it. [any thread] */
#pragma once

#include <sys/uio.h>

#include "base/util.h"

/*
 * Returns how many bytes were read, which is fewer than asked for if an unreadable page comes
 * first. In that case errno says why.
 */
static inline size_t process_read(int32_t pid, uint64_t address, void *bytes, size_t size_bytes)
{
	struct iovec local = { bytes, size_bytes };
	struct iovec remote = { (void *)(uintptr_t)address, size_bytes };
	errno = EFAULT;
	ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);
	return got < 0 ? 0 : (size_t)got;
}
