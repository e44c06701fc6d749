/*
 * A BPF program that runs just before a sample is taken. If the thread is one of Go's, the program
 * copies the stack that the thread is not on: that of its goroutine, or its system stack.
 * [any thread]
 */
#pragma once

#include "base/util.h"

/* The start of a record that the program writes. The bytes of the stack follow. */
struct go_copy_head {
	uint64_t sample_sp; /* the stack pointer of the sample that comes next */
	uint64_t start;
};

/*
 * Returns a descriptor of the program or a negative errno. The program writes to the event that
 * `outputs_fd`, a BPF_MAP_TYPE_PERF_EVENT_ARRAY, has for the current CPU. It needs Linux 5.15.
 * `search_fd` is an empty BPF_MAP_TYPE_PROG_ARRAY, which must stay open while the program is in
 * use.
 */
int go_copier_open(int outputs_fd, int search_fd);
