/* Finds a program that has work for only one thread for much of the time. */
#include "query/skips.h"
#include "views/findings/rule.h"

#define SHARE_OF_RANGE 0.40
#define LEAST_NAMED_PCT 10
#define MOST_SKIPPED_SHARE 0.10
/*
 * If one thread does nearly all the work, the program may be meant to. It is then called serial
 * only if that thread is always busy, and its hot code comes first.
 */
#define SHARE_OF_ONLY_WORKER 0.97
#define SHARE_OF_BUSY_WORKER 0.85
#define RANK_FACTOR_FOR_ONE_WORKER 0.15

static void say_serial_function(struct findings *findings)
{
	struct query alone = *findings->query;
	struct cpu_work work;
	alone.filter.running = 1;
	findings->table->failed |= !cpu_work_measure(findings->store, &alone, &work);
	/* With this filter, the work lacks the unsampled time. */
	double pct = percent(work.useful.ns, fmax(work.cpu_ns, findings->evidence->alone_ns));
	if (work.useful.samples < FEWEST_SAMPLES || pct < LEAST_NAMED_PCT)
		return;
	SAY(findings, "; %s takes %.0f%% of that", work.useful.name, pct);
	findings->blamed_function = work.useful.id;
}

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
	bool has_one_worker = evidence->busiest_thread_ns >
			      SHARE_OF_ONLY_WORKER * evidence->state_ns[STATE_RUNNING];
	if (has_one_worker && evidence->alone_ns < SHARE_OF_BUSY_WORKER * evidence->known_ns)
		return;
	/* Where events were skipped, it is not known which threads ran at the same time. */
	if (!has_one_worker && (double)query_skipped_ns(store, findings->query) >
				       MOST_SKIPPED_SHARE * evidence->known_ns)
		return;
	struct share share = share_of_range(percent(evidence->serial_ns, evidence->known_ns));
	SAY(findings,
	    "The program is serial for %.0f%% of the time (%s): one thread has work, and the "
	    "machine has %s CPUs",
	    share.pct, duration(evidence->serial_ns).text, store_fact(store, FACT_CPUS));
	share.rank_pct = percent_of_thread_time(findings, evidence->serial_ns);
	if (has_one_worker)
		share.rank_pct *= RANK_FACTOR_FOR_ONE_WORKER;
	else
		say_serial_function(findings);
	finding_add(findings, "serial", share, &view_concurrency, NULL);
}
