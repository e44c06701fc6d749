/* The view load: for how long each thread was lightly, moderately or heavily loaded. */
#pragma once

#include "views/views.h"

struct load_row {
	struct task_cells task;
	int64_t light_ns, medium_ns, heavy_ns;
};
