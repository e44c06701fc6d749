/*
 * Asks the kernel for the name of one of its own addresses. Reading /proc/kallsyms costs some
 * 200 ms of CPU, which is more than all the rest of a ten-second run. This takes a BPF program
 * that is never attached to anything, so it needs root and Linux 5.14. The kernel keeps the helper
 * that it calls for programs that allow the GPL, so those few instructions are offered under MIT
 * or the GPL.
 */
#ifndef SYMBOLS_KERNEL_LOOKUP_H
#define SYMBOLS_KERNEL_LOOKUP_H

#include "base/buffer.h"

/* A descriptor, or a negative errno. */
int kernel_lookup_open(void);
/* Appends the function's name; false if there is none. */
bool kernel_lookup(int fd, uint64_t address, struct buffer *out);

#endif
