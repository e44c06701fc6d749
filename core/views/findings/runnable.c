/* Finds threads that spend much of their time waiting for a CPU. */
#include "views/findings/rule.h"
#include "views/waits/preemptions.h"

#define SHARE_OF_THREAD_TIME 0.25
#define SHARE_OF_OUTSIDER 0.30

/* Names the program outside the target that took the most, if that is a fair part of the time. */
static void say_outsider(struct findings *findings, double runnable_ns)
{
	SCOPED(table_free) struct table table = { 0 };
	SCOPED(map_free) struct map ns_by_name = { 0 };
	const char *worst = NULL;
	double worst_ns = SHARE_OF_OUTSIDER * runnable_ns;
	preemptions_by_outsiders(findings->store, findings->query, &table);
	findings->table->failed |= table_failed(&table);
	EACH_ROW(const struct preemption_row, row, &table) {
		struct map_slot *slot =
			row->is_by_outsider ? map_insert(&ns_by_name, name_id(row->by.comm)) : NULL;
		if (slot && (double)(slot->number += (uint64_t)row->runnable_ns) > worst_ns) {
			worst = row->by.comm;
			worst_ns = (double)slot->number;
		}
	}
	if (worst)
		SAY(findings, "; %s, which is outside the target, ran for %.0f%% of that wait",
		    worst, percent(worst_ns, runnable_ns));
}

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
	struct share share = say_thread_time(findings, runnable_ns);
	SAY(findings, ": on average %.1f were ready and %.1f ran",
	    (running_ns + runnable_ns) / evidence->known_ns, running_ns / evidence->known_ns);
	if (*store_fact(findings->store, FACT_CPUS))
		SAY(findings, ", on a machine with %s CPUs",
		    store_fact(findings->store, FACT_CPUS));
	say_outsider(findings, runnable_ns);
	finding_add(findings, "runnable", share, &view_preemptions, NULL);
}
