/* Finds a program that has work for only one thread for much of the time. */
#include "views/findings/rule.h"

#define SHARE_OF_RANGE 0.40

void rule_serial(struct findings *findings)
{
	const struct store *store = findings->store;
	const struct evidence *evidence = findings->evidence;
	/* While the other threads wait for a lock or a CPU, that wait is the cause. */
	double unexplained_ns =
		evidence->serial_ns - evidence->lock_ns - evidence->state_ns[STATE_RUNNABLE] / 2;
	if (store_fact_number(store, FACT_CPUS) < 2 || filter_has_tasks(&findings->query->filter) ||
	    store_is_wide(store) || has_finding(findings, RULE_throttled) ||
	    !finding_matters(findings, unexplained_ns, SHARE_OF_RANGE, evidence->known_ns))
		return;
	struct query alone = *findings->query;
	struct cpu_work work;
	alone.filter.running = 1;
	findings->table->failed |= !cpu_work_measure(store, &alone, &work);
	SAY(findings,
	    "The program is serial for %.0f%% of the time (%s): one thread has work, and the "
	    "machine has %s CPUs",
	    percent(evidence->serial_ns, evidence->known_ns), duration(evidence->serial_ns).text,
	    store_fact(store, FACT_CPUS));
	if (work.useful.samples >= FEWEST_SAMPLES)
		SAY(findings, "; %s takes %.0f%% of that", work.useful.name,
		    percent(work.useful.ns, work.cpu_ns));
	findings->blamed_function = work.useful.id;
	finding_add(findings, "serial", percent_of_thread_time(findings, evidence->serial_ns),
		    &view_concurrency, NULL);
}
