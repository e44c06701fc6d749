/* Finds threads that spend much of their time waiting for a CPU. */
#include "views/findings/rule.h"

#define SHARE_OF_THREAD_TIME 0.25

void rule_runnable(struct findings *findings)
{
	const struct evidence *evidence = findings->evidence;
	double running_ns = evidence->state_ns[STATE_RUNNING];
	double runnable_ns = evidence->state_ns[STATE_RUNNABLE];
	/* More CPUs would not help threads that queue up to spin, or that a quota holds back. */
	if (has_finding(findings, RULE_spin) || has_finding(findings, RULE_throttled) ||
	    !finding_matters(findings, runnable_ns, SHARE_OF_THREAD_TIME, evidence->thread_ns))
		return;
	SAY(findings, "Threads wait for a CPU for ");
	say_thread_time(findings, runnable_ns);
	SAY(findings, ": on average %.1f were ready and %.1f ran",
	    (running_ns + runnable_ns) / evidence->known_ns, running_ns / evidence->known_ns);
	if (*store_fact(findings->store, FACT_CPUS))
		SAY(findings, ", on a machine with %s CPUs",
		    store_fact(findings->store, FACT_CPUS));
	finding_add(findings, "runnable", percent_of_thread_time(findings, runnable_ns),
		    &view_concurrency, NULL);
}
