/*
 * Finds a GPU that is the limit, or one that is left without work. The shares are shares of the
 * range.
 */
#include "query/waiting.h"
#include "views/findings/rule.h"
#include "views/waits/waits.h"

/* These limits are percentages of the time in which the GPU is busy. */
#define IDLE_PCT 15
#define BUSY_PCT 50
#define SLACK_PCT 60
#define LIMIT_PCT 90

#define LEAST_OWN_USE_PCT 10
#define IDLE_SHARE 0.20

struct gpu_load {
	double known_ns, mean_pct;
	double busy_ns, idle_ns;
	int64_t idle_from_ns, idle_to_ns; /* the longest idle stretch */
};

/*
 * The target's use of a GPU, or NaN. The names of one GPU's counters all start with the same word.
 */
static double own_use_pct(const struct store *store, const struct query *query,
			  const struct track *busy)
{
	double pct = NAN;
	VEC_EACH(track, &store->tracks)
		if (track_has_role(*track, LANETOP_ROLE_GPU_USE) &&
		    query_has_track(query, *track) &&
		    strncmp((*track)->name, busy->name, strcspn(busy->name, " ") + 1) == 0)
			pct = fmax(pct, 0) + query_totals(query, *track).sum /
						     (double)(query->to_ns - query->from_ns);
	return pct;
}

static struct gpu_load measure(const struct query *query, const struct track *track)
{
	struct gpu_load load = { 0 };
	int64_t idle_from_ns = query->from_ns;
	double sum = 0;
	EACH_IN_RANGE(at, track, query) {
		int64_t to_ns = MIN(cursor_end_ns(&at), query->to_ns);
		int64_t from_ns = MAX(at.row->time_ns, query->from_ns);
		double ns = at.row->value >= 0 ? (double)(to_ns - from_ns) : 0;
		sum += ns > 0 ? ns * at.row->value : 0;
		idle_from_ns = load.known_ns > 0 ? idle_from_ns : from_ns;
		load.known_ns += ns;
		load.busy_ns += at.row->value >= BUSY_PCT ? ns : 0;
		load.idle_ns += at.row->value < IDLE_PCT ? ns : 0;
		idle_from_ns = at.row->value < IDLE_PCT ? idle_from_ns : to_ns;
		if (to_ns - idle_from_ns > load.idle_to_ns - load.idle_from_ns) {
			load.idle_from_ns = idle_from_ns;
			load.idle_to_ns = to_ns;
		}
	}
	load.mean_pct = load.known_ns > 0 ? sum / load.known_ns : 0;
	return load;
}

/* A long wait for a lock or for I/O says more than the wait of a thread that is idle anyway. */
static void say_longest_wait(struct findings *findings, const struct query *query)
{
	SCOPED(table_free) struct table waits = { 0 };
	struct query by_thread = *query;
	by_thread.sort.count = 0;
	const struct purposes *purposes = findings->evidence->purposes;
	waits_tabulate(findings->store, &by_thread, purposes, PURPOSES_BUSY, &waits);
	const struct wait_row *longest = table_row(&waits, 0);
	if (!table_failed(&waits) &&
	    (!longest || 2 * longest->wait_ns < query->to_ns - query->from_ns)) {
		table_free(&waits);
		waits_tabulate(findings->store, &by_thread, purposes, PURPOSES_ALL, &waits);
		longest = table_row(&waits, 0);
	}
	if (table_failed(&waits)) {
		findings->table->failed = true;
	} else if (longest) {
		SAY(findings, "%s waited for %s", longest->task.comm,
		    text_or_empty(longest->object));
		say_function(findings, " in ", longest->site);
	} else {
		SAY(findings, "the threads hardly ran");
	}
}

/*
 * Says what the threads did in the GPU's longest idle stretch, or in the whole range if `gaps` is
 * NULL.
 */
static void say_what_threads_did(struct findings *findings, const struct gpu_load *gaps)
{
	struct query idle = *findings->query;
	struct cpu_work work;
	idle.from_ns = gaps ? gaps->idle_from_ns : idle.from_ns;
	idle.to_ns = gaps ? gaps->idle_to_ns : idle.to_ns;
	findings->table->failed |= !cpu_work_measure(findings->store, &idle, &work);
	if (!work.event)
		return;
	if (gaps)
		SAY(findings, "; in the longest gap, %s to %s, ",
		    format_moment(idle.from_ns, MS).text, format_moment(idle.to_ns, MS).text);
	else
		SAY(findings, "; meanwhile ");
	if (work.cpu_ns < (double)(idle.to_ns - idle.from_ns) / 2 || !work.useful.name[0])
		say_longest_wait(findings, &idle);
	else
		SAY(findings, "%s took %.0f%% of the CPU time", work.useful.name,
		    100 * work.useful.ns / work.cpu_ns);
}

static void check_gpu(struct findings *findings, const struct track *track)
{
	const struct query *query = findings->query;
	struct gpu_load load = measure(query, track);
	double own_pct = own_use_pct(findings->store, query, track);
	double length_ns = (double)(query->to_ns - query->from_ns);
	int name_length = (int)strcspn(track->name, " ");
	if (load.mean_pct >= LIMIT_PCT &&
	    finding_matters(findings, load.known_ns, 0.5, length_ns)) {
		SAY(findings, "The GPU is the limit for what runs on it: %.*s was %.0f%% busy",
		    name_length, track->name, load.mean_pct);
		if (own_pct >= 0)
			SAY(findings, ", %.0f%% with the target's work",
			    fmin(own_pct, load.mean_pct));
		finding_add(findings, "gpu", share_of_range(load.mean_pct), &view_counters, NULL);
		return;
	}
	bool has_gaps = finding_matters(findings, load.busy_ns, 0, 0) &&
			finding_matters(findings, load.idle_ns, IDLE_SHARE, load.known_ns);
	/*
	 * A driver's average hides short gaps. They show as a GPU with spare time beside a busy
	 * CPU.
	 */
	bool has_short_gaps = own_pct >= LEAST_OWN_USE_PCT && load.mean_pct <= SLACK_PCT &&
			      !store_is_wide(findings->store) &&
			      finding_matters(findings, findings->evidence->state_ns[STATE_RUNNING],
					      0.9, length_ns);
	if (!has_gaps && !has_short_gaps)
		return;
	double idle_pct = has_gaps ? percent(load.idle_ns, load.known_ns) : 100 - load.mean_pct;
	SAY(findings, "The GPU starves: %.*s was idle for %.0f%% of the time (%s)", name_length,
	    track->name, idle_pct, duration(load.known_ns * idle_pct / 100).text);
	say_what_threads_did(findings, has_gaps ? &load : NULL);
	finding_add(findings, "starved", share_of_range(idle_pct), &view_counters, NULL);
}

void rule_gpu(struct findings *findings)
{
	VEC_EACH(track, &findings->store->tracks)
		if (!(*track)->task && track_is_counter(*track) &&
		    track_has_role(*track, LANETOP_ROLE_GPU_BUSY))
			check_gpu(findings, *track);
}
