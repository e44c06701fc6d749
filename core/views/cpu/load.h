/* The view load: for how long each thread was lightly, moderately or heavily loaded. */
#ifndef VIEWS_CPU_LOAD_H
#define VIEWS_CPU_LOAD_H

#include "views/views.h"

struct load_row {
	struct task_cells task;
	int64_t light_ns, medium_ns, heavy_ns;
};

#endif
