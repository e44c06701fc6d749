/* The view calls: the callers and the callees of one function. */
#pragma once

#include "views/cpu/code_key.h"

struct call_row {
	struct code_key code;
	const char *relation;
	int64_t samples, total;
	double total_pct;    /* of all samples */
	double function_pct; /* of the samples that have the function on their stack */
};
