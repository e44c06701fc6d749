/* The view passes: the GPU's render passes and flushes, in time order. */
#pragma once

#include "views/views.h"

struct pass_row {
	int64_t pid, frame, start_ns, gpu_ns;
	const char *pass;
};
