/* Finds much CPU time that goes on spinning, yielding and lock calls. */
#include "views/findings/rule.h"

#define SHARE_OF_CPU_TIME 0.15

void rule_spin(struct findings *findings)
{
	const struct cpu_work *work = &findings->evidence->work;
	if (!finding_matters(findings, work->overhead_ns, SHARE_OF_CPU_TIME, work->cpu_ns) ||
	    work->overhead.samples < FEWEST_SAMPLES)
		return;
	SAY(findings,
	    "Spinning, yielding and lock calls waste about %.0f%% of the CPU time (%s), most of it "
	    "in %s",
	    percent(work->overhead_ns, work->cpu_ns), duration(work->overhead_ns).text,
	    work->overhead.name);
	say_function(findings, " from ", work->overhead_caller.name);
	finding_add(findings, "spin", percent_of_thread_time(findings, work->overhead_ns),
		    &view_hotspots, NULL);
}
