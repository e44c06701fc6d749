/* Finds one function that takes much of the CPU time, unless an earlier finding has named it. */
#include "views/findings/rule.h"

#define SHARE_OF_CPU_TIME 0.40

void rule_function(struct findings *findings)
{
	const struct cpu_work *work = &findings->evidence->work;
	if (!finding_matters(findings, work->useful.ns, SHARE_OF_CPU_TIME, work->cpu_ns) ||
	    work->useful.samples < FEWEST_SAMPLES || work->useful.id == findings->blamed_function)
		return;
	SAY(findings, "%s takes %.0f%% of the CPU time (%s)", work->useful.name,
	    percent(work->useful.ns, work->cpu_ns), duration(work->useful.ns).text);
	finding_add(findings, "function", percent_of_thread_time(findings, work->useful.ns),
		    &view_hotspots, NULL);
}
