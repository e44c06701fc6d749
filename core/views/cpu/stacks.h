/* The view stacks: each distinct stack of each thread name, from its root to its leaf. */
#pragma once

#include "views/views.h"

struct stack_row {
	const char *comm;
	const char *stack; /* "root;...;leaf" */
	int64_t samples, self;
	int64_t count; /* for folded stacks: the samples, or microseconds if waits are included */
};
