/* Finds much CPU time that goes on spinning, yielding and lock calls. */
#include "views/findings/rule.h"

#define SHARE_OF_CPU_TIME 0.15

/* The runtimes of OpenMP spin mostly at barriers. */
static bool is_barrier(const char *name)
{
	return strcasestr(name, "barrier") || strstr(name, "gomp") || strstr(name, "omp.so") ||
	       strstr(name, "kmp_");
}

void rule_spin(struct findings *findings)
{
	const struct cpu_work *work = &findings->evidence->work;
	if (!finding_matters(findings, work->overhead_ns, SHARE_OF_CPU_TIME, work->cpu_ns) ||
	    work->overhead.samples < FEWEST_SAMPLES)
		return;
	SAY(findings, "Spinning, yielding and lock calls waste about ");
	struct share share = say_cpu_share(findings, work->overhead_ns);
	SAY(findings, ", most of it in %s", work->overhead.name);
	say_function(findings, " from ", work->overhead_caller.name);
	if (is_barrier(work->overhead.name))
		SAY(findings, "; threads spin at a barrier when their work is unbalanced");
	finding_add(findings, "spin", share, &view_hotspots, NULL);
}
