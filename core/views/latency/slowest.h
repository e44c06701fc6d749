/* The view slowest: single instances, the longest first, with where their time went. */
#pragma once

#include "views/latency/spending.h"
#include "views/views.h"

struct slowest_row {
	struct stretch_cells stretch;
	const char *name, *kind;
	const char *error; /* of a system call, such as "ENOENT" */
};
