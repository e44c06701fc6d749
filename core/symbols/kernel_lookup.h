/*
 * Asks the kernel to name one of its own addresses. The alternative, reading /proc/kallsyms, takes
 * about 200 ms of CPU time, which is more than everything else in a ten-second run. The question is
 * asked through a BPF program that is never attached to anything, so it needs root and Linux 5.14.
 * The program calls a kernel helper that only GPL-compatible programs may use, so those few BPF
 * instructions are offered under either the MIT licence or the GPL.
 */
#pragma once

#include "base/buffer.h"

/* Loads the program. Returns a descriptor, or a negative errno. */
int kernel_lookup_open(void);
/* Appends the function's name. Returns false if there is none. */
bool kernel_lookup(int fd, uint64_t address, struct buffer *out);
