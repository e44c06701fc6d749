/* The view cpus: how long each thread ran on each CPU. */
#ifndef VIEWS_CPU_CPUS_H
#define VIEWS_CPU_CPUS_H

#include "views/views.h"

struct cpu_row {
	struct task_cells task;
	int64_t cpu, running_ns;
};

#endif
