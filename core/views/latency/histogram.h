/* The view histogram: how many instances of each name had each length. The bounds double. */
#pragma once

#include "views/views.h"

struct histogram_row {
	const char *name, *kind;
	int64_t from_ns, to_ns; /* The lengths are at least the first, and less than the second. */
	int64_t calls;
	const char *bar;
};
