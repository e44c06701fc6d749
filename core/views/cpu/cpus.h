/* The view cpus: how long each thread ran on each CPU. */
#pragma once

#include "views/views.h"

struct cpu_row {
	struct task_cells task;
	int64_t cpu, running_ns;
};
