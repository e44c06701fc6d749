/*
 * The view syscalls: the count, the errors and the times of each system call. The sort keys split a
 * call's row by thread, by file or by call site.
 */
#pragma once

#include "views/latency/distribution.h"
#include "views/latency/spending.h"
#include "views/views.h"

struct syscall_row {
	/* The longest of the calls. Its task has only the members that the rows are split by. */
	struct stretch_cells stretch;
	const char *name;
	int64_t errors;
	struct time_cells times;
};
