/* Sets of CPUs. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Parses a list such as "0,2-3". */
bool cpus_parse(const char *text, cpu_set_t *cpus);
void cpus_online(cpu_set_t *cpus);
/* Gives the CPUs that are online, and also the CPUs that may come online later. */
void cpus_present(cpu_set_t *cpus);

static inline bool cpus_has(const cpu_set_t *cpus, int cpu)
{
	return cpu >= 0 && CPU_ISSET((size_t)cpu, cpus);
}
