/* A few plain sentences on where the time went. A cause below its threshold is not mentioned. */
#include <math.h>

#include "base/shorten.h"
#include "base/text.h"
#include "query/usage.h"
#include "symbols/runtime.h"
#include "views/counters/counts.h"
#include "views/findings/evidence.h"
#include "views/findings/gpu.h"
#include "views/graphics/rendered_frames.h"

/* Shares of thread time. */
#define LOCK_SHARE 0.10
#define IO_SHARE 0.20
#define RUNNABLE_SHARE 0.25
/* Of CPU time. */
#define OVERHEAD_SHARE 0.15
#define FUNCTION_SHARE 0.40
/* Of the range. */
#define SERIAL_SHARE 0.40
#define GPU_LIMIT_PCT 90
#define GPU_SLACK_PCT 60
#define GPU_USED_PCT 10
#define GPU_IDLE_SHARE 0.20
#define LEAST_SHARE 0.10
#define LEAST_NS (20 * MS)
#define FEWEST_SAMPLES 20
#define MOST_LOCKS 3
#define MOST_CALLERS 4

struct inquiry {
	const struct store *store;
	const struct query *query;
	struct evidence evidence;
	struct table *table;
	struct buffer text; /* of the finding that is being worded */
};

static bool matters(const struct inquiry *inquiry, double ns, double share, double of_ns)
{
	double range_ns = (double)(inquiry->query->to_ns - inquiry->query->from_ns);
	return ns >= share * of_ns && ns >= LEAST_SHARE * range_ns && ns >= (double)LEAST_NS;
}

static double percent(double ns, double of_ns)
{
	return fmin(100 * ns / of_ns, 100);
}

static struct label duration(double ns)
{
	return format_duration(llround(ns));
}

static void add_amount(struct inquiry *inquiry, double ns)
{
	buffer_printf(&inquiry->text, "%s%.0f%% of thread time (%s)",
		      inquiry->evidence.estimated ? "about " : "",
		      percent(ns, inquiry->evidence.thread_ns), duration(ns).text);
}

static void add_site(struct inquiry *inquiry, const char *lead, const char *function)
{
	if (!*function)
		return;
	buffer_add_text(&inquiry->text, lead);
	shorten_name(&inquiry->text, function, 60);
}

/* A row of `about`, if that is given, names the object that it is about. */
static void put_finding(struct inquiry *inquiry, const char *kind, double share_pct,
			const struct view *view, const struct table *about, size_t row)
{
	static const char *const names[] = { "pid", "object", "address" };
	struct table *table = inquiry->table;
	buffer_add_text(&inquiry->text, ".");
	table_put_text(table, kind);
	table_put_real(table, share_pct);
	table_put_text(table, buffer_text(&inquiry->text));
	table_put_text(table, view->name);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (about)
			table_put_copy(table, about, row, table_column(about, names[i]));
		else
			table_put_text(table, NULL);
	buffer_truncate(&inquiry->text, 0);
}

static void put_share(struct inquiry *inquiry, const char *kind, double ns, const struct view *view)
{
	put_finding(inquiry, kind, percent(ns, inquiry->evidence.thread_ns), view, NULL, 0);
}

/* The program's own callers of the site, from a folded stack. */
static void add_callers(struct inquiry *inquiry, const char *stack, const char *site)
{
	char names[MOST_CALLERS][256];
	char name[256];
	size_t count = 0;
	while (text_split(&stack, ";", name, sizeof(name)) &&
	       strncmp(name, site, sizeof(name) - 1) != 0)
		if (!runtime_has_function(name) && !strstr(name, ".so") &&
		    !text_list_has("_start;start_thread;clone;clone3;__clone;__clone3;[truncated]",
				   ";", name))
			text_copy(names[count++ % MOST_CALLERS], sizeof(names[0]), name);
	for (size_t i = 1; i <= MIN(count, MOST_CALLERS); i++)
		add_site(inquiry, " < ", names[(count - i) % MOST_CALLERS]);
}

static bool find_deadlocks(struct inquiry *inquiry)
{
	const struct table *stuck = &inquiry->evidence.deadlocks;
	for (size_t row = 0; row < table_rows(stuck); row++) {
		bool joins = strcmp(table_word(stuck, row, "kind"), "join") == 0;
		buffer_printf(&inquiry->text, "%s %s (%.0f) waits",
			      inquiry->text.size ? ";" : "Deadlock:",
			      table_word(stuck, row, "comm"), table_value(stuck, row, "tid"));
		add_site(inquiry, " in ", table_word(stuck, row, "site"));
		add_callers(inquiry, table_word(stuck, row, "stack"),
			    table_word(stuck, row, "site"));
		buffer_printf(&inquiry->text, " for %s%s %s (%.0f)",
			      joins ? "the end of" : table_word(stuck, row, "object"),
			      joins ? "" : ", held by", table_word(stuck, row, "holder"),
			      table_value(stuck, row, "holder_tid"));
		/* Those threads will never do anything else, so it comes first. */
		if (row + 1 == table_rows(stuck) ||
		    table_value(stuck, row + 1, "cycle") != table_value(stuck, row, "cycle"))
			put_finding(inquiry, "deadlock", 100, &view_deadlocks, NULL, 0);
	}
	return table_rows(stuck) > 0;
}

static bool is_deadlocked(const struct evidence *evidence, size_t lock)
{
	for (size_t row = 0; row < table_rows(&evidence->deadlocks); row++)
		if (table_value(&evidence->deadlocks, row, "tid") ==
		    table_value(&evidence->locks, lock, "holder_tid"))
			return true;
	return false;
}

static void word_lock(struct inquiry *inquiry, size_t row)
{
	const struct table *locks = &inquiry->evidence.locks;
	buffer_printf(&inquiry->text, "Waiting for %s takes ", table_word(locks, row, "object"));
	add_amount(inquiry, table_value(locks, row, "wait_ns"));
	if (isnan(table_value(locks, row, "holder_tid")))
		return;
	buffer_printf(&inquiry->text, "; %s (%.0f) held it for %.0f%% of that",
		      *table_word(locks, row, "holder") ? table_word(locks, row, "holder")
							: "a thread",
		      table_value(locks, row, "holder_tid"), table_value(locks, row, "holder_pct"));
	add_site(inquiry, ", and unlocked in ", table_word(locks, row, "holder_site"));
}

static void find_locks(struct inquiry *inquiry, bool has_deadlock)
{
	const struct evidence *evidence = &inquiry->evidence;
	const struct table *locks = &evidence->locks;
	size_t row = 0;
	for (;
	     row < MIN(table_rows(locks), MOST_LOCKS) &&
	     matters(inquiry, table_value(locks, row, "wait_ns"), LOCK_SHARE, evidence->thread_ns);
	     row++) {
		if (is_deadlocked(evidence, row))
			continue;
		word_lock(inquiry, row);
		put_finding(inquiry, "lock",
			    percent(table_value(locks, row, "wait_ns"), evidence->thread_ns),
			    &view_locks, locks, row);
	}
	if (row || has_deadlock || !table_rows(locks) ||
	    !matters(inquiry, evidence->lock_ns, 2 * LOCK_SHARE, evidence->thread_ns))
		return;
	buffer_printf(&inquiry->text, "Waiting for %zu different locks takes ", table_rows(locks));
	add_amount(inquiry, evidence->lock_ns);
	buffer_printf(&inquiry->text, "; the worst is %s", table_word(locks, 0, "object"));
	put_share(inquiry, "lock", evidence->lock_ns, &view_locks);
}

static void find_io(struct inquiry *inquiry)
{
	const struct evidence *evidence = &inquiry->evidence;
	double blocked_ns = evidence->state_ns[STATE_BLOCKED];
	if (matters(inquiry, evidence->io_ns, IO_SHARE, evidence->thread_ns)) {
		buffer_add_text(&inquiry->text, "Waiting for I/O takes ");
		add_amount(inquiry, evidence->io_ns);
		buffer_printf(&inquiry->text, ", %.0f%% of it for %s",
			      percent(evidence->io_row_ns, evidence->io_ns),
			      table_word(&evidence->io, evidence->io_row, "object"));
		add_site(inquiry, " in ", table_word(&evidence->io, evidence->io_row, "site"));
		put_finding(inquiry, "io", percent(evidence->io_ns, evidence->thread_ns),
			    &view_waits, &evidence->io, evidence->io_row);
	} else if (matters(inquiry, blocked_ns, IO_SHARE, evidence->thread_ns)) {
		buffer_add_text(
			&inquiry->text,
			"Threads are blocked in the kernel, as by a disk or a page fault, for ");
		add_amount(inquiry, blocked_ns);
		put_share(inquiry, "blocked", blocked_ns, &view_threads);
	}
}

static bool find_overhead(struct inquiry *inquiry)
{
	const struct work *work = &inquiry->evidence.work;
	if (!matters(inquiry, work->overhead_ns, OVERHEAD_SHARE, work->cpu_ns) ||
	    work->overhead.samples < FEWEST_SAMPLES)
		return false;
	buffer_printf(&inquiry->text,
		      "Spinning, yielding and lock calls waste about %.0f%% of the CPU time (%s), "
		      "most of it in %s",
		      percent(work->overhead_ns, work->cpu_ns), duration(work->overhead_ns).text,
		      work->overhead.name);
	add_site(inquiry, " from ", work->overhead_site);
	put_share(inquiry, "spin", work->overhead_ns, &view_hotspots);
	return true;
}

/* A cgroup's counters are named "... of PATH". */
static const char *cgroup_of(const struct track *track)
{
	const char *of = strstr(track->name, " of ");
	return of ? of + strlen(" of") : "";
}

/* The kernel adds up the throttled time of all CPUs, which is about what the threads lose. */
static bool find_throttling(struct inquiry *inquiry, const struct track *track)
{
	const struct query *query = inquiry->query;
	double ns = (double)usage_by_total(track, query->from_ns, query->to_ns).ns;
	double least_pct = NAN;
	if (!matters(inquiry, ns, 0, 0))
		return false;
	VEC_EACH(quota, &inquiry->store->tracks)
		if (track_has_role(*quota, LANETOP_ROLE_QUOTA) &&
		    strcmp(cgroup_of(*quota), cgroup_of(track)) == 0)
			series_extremes(&(*quota)->series, query->from_ns, query->to_ns, &least_pct,
					&(double){ 0 });
	buffer_printf(&inquiry->text, "The cgroup%s was throttled for %s of %s", cgroup_of(track),
		      duration(ns).text, format_duration(query->to_ns - query->from_ns).text);
	if (!isnan(least_pct))
		buffer_printf(&inquiry->text, ", by its quota of %.3g CPUs", least_pct / 100);
	put_share(inquiry, "throttled",
		  store_is_wide(inquiry->store)
			  ? ns
			  : fmax(ns, inquiry->evidence.state_ns[STATE_RUNNABLE]),
		  &view_counters);
	return true;
}

/* These are shares of the range. */
static void find_gpu(struct inquiry *inquiry, const struct track *track)
{
	const struct query *query = inquiry->query;
	struct gpu_load load = gpu_load_measure(inquiry->store, query, track);
	int name_length = (int)strcspn(track->name, " ");
	double length_ns = (double)(query->to_ns - query->from_ns);
	if (load.mean_pct >= GPU_LIMIT_PCT && matters(inquiry, load.known_ns, 0.5, length_ns)) {
		buffer_printf(&inquiry->text,
			      "The GPU is the limit for what runs on it: %.*s was %.0f%% busy",
			      name_length, track->name, load.mean_pct);
		if (load.own_pct >= 0)
			buffer_printf(&inquiry->text, ", %.0f%% with the target's work",
				      fmin(load.own_pct, load.mean_pct));
		put_finding(inquiry, "gpu", load.mean_pct, &view_counters, NULL, 0);
		return;
	}
	bool has_gaps = matters(inquiry, load.busy_ns, 0, 0) &&
			matters(inquiry, load.idle_ns, GPU_IDLE_SHARE, load.known_ns);
	/* A driver's average hides short gaps. They show as a GPU with room, beside a CPU with
	 * none. */
	if (!has_gaps &&
	    !(load.own_pct >= GPU_USED_PCT && load.mean_pct <= GPU_SLACK_PCT &&
	      !store_is_wide(inquiry->store) &&
	      matters(inquiry, inquiry->evidence.state_ns[STATE_RUNNING], 0.9, length_ns)))
		return;
	double idle_pct = has_gaps ? percent(load.idle_ns, load.known_ns) : 100 - load.mean_pct;
	buffer_printf(&inquiry->text, "The GPU starves: %.*s was idle for %.0f%% of the time (%s)",
		      name_length, track->name, idle_pct,
		      duration(load.known_ns * idle_pct / 100).text);
	inquiry->table->failed |= gpu_load_explain(inquiry->store, query, has_gaps ? &load : NULL,
						   &inquiry->text) != 0;
	put_finding(inquiry, "starved", idle_pct, &view_counters, NULL, 0);
}

static void find_runnable(struct inquiry *inquiry, bool is_explained)
{
	const struct evidence *evidence = &inquiry->evidence;
	double running_ns = evidence->state_ns[STATE_RUNNING];
	double runnable_ns = evidence->state_ns[STATE_RUNNABLE];
	/* More CPUs are no remedy for threads that queue up to spin, or for a quota. */
	if (is_explained || !matters(inquiry, runnable_ns, RUNNABLE_SHARE, evidence->thread_ns))
		return;
	buffer_add_text(&inquiry->text, "Threads wait for a CPU for ");
	add_amount(inquiry, runnable_ns);
	buffer_printf(&inquiry->text, ": on average %.1f were ready and %.1f ran",
		      (running_ns + runnable_ns) / evidence->known_ns,
		      running_ns / evidence->known_ns);
	if (*store_fact(inquiry->store, FACT_CPUS))
		buffer_printf(&inquiry->text, ", on a machine with %s CPUs",
			      store_fact(inquiry->store, FACT_CPUS));
	put_share(inquiry, "runnable", runnable_ns, &view_concurrency);
}

/* While the others wait for a lock, the lock is the cause. Gives the function that it names. */
static struct leader find_serial(struct inquiry *inquiry, bool is_throttled)
{
	const struct evidence *evidence = &inquiry->evidence;
	struct query alone = *inquiry->query;
	struct work work = { 0 };
	alone.filter.running = 1;
	if (store_fact_number(inquiry->store, FACT_CPUS) < 2 || filter_has_tasks(&alone.filter) ||
	    store_is_wide(inquiry->store) || is_throttled ||
	    !matters(inquiry,
		     evidence->serial_ns - evidence->lock_ns -
			     evidence->state_ns[STATE_RUNNABLE] / 2,
		     SERIAL_SHARE, evidence->known_ns))
		return work.useful;
	inquiry->table->failed |= work_measure(inquiry->store, &alone, &work) != 0;
	buffer_printf(&inquiry->text,
		      "The program is serial for %.0f%% of the time (%s): one thread has work, and "
		      "the machine has %s CPUs",
		      percent(evidence->serial_ns, evidence->known_ns),
		      duration(evidence->serial_ns).text, store_fact(inquiry->store, FACT_CPUS));
	if (work.useful.samples >= FEWEST_SAMPLES)
		buffer_printf(&inquiry->text, "; %s takes %.0f%% of that", work.useful.name,
			      percent(work.useful.ns, work.cpu_ns));
	put_share(inquiry, "serial", evidence->serial_ns, &view_concurrency);
	return work.useful;
}

static void find_function(struct inquiry *inquiry, const char *named_already)
{
	const struct work *work = &inquiry->evidence.work;
	if (!matters(inquiry, work->useful.ns, FUNCTION_SHARE, work->cpu_ns) ||
	    work->useful.samples < FEWEST_SAMPLES || strcmp(work->useful.name, named_already) == 0)
		return;
	buffer_printf(&inquiry->text, "%s takes %.0f%% of the CPU time (%s)", work->useful.name,
		      percent(work->useful.ns, work->cpu_ns), duration(work->useful.ns).text);
	put_share(inquiry, "function", work->useful.ns, &view_hotspots);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "kind", COLUMN_TEXT, 0 },
		{ "share_pct", COLUMN_PERCENT, 0 },
		{ "text", COLUMN_TEXT, COLUMN_WIDE },
		{ "view", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "pid", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
		{ "object", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "address", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	struct query of_threads = query_of_threads(query);
	struct inquiry inquiry = { store, &of_threads, .table = table };
	int err = evidence_gather(store, &of_threads, &inquiry.evidence);
	if (!err) {
		find_locks(&inquiry, find_deadlocks(&inquiry));
		find_io(&inquiry);
		bool spins = find_overhead(&inquiry);
		bool is_throttled = false;
		VEC_EACH(track, &store->tracks)
			if (track_is_counter(*track) &&
			    track_has_role(*track, LANETOP_ROLE_THROTTLED))
				is_throttled |= find_throttling(&inquiry, *track);
		find_runnable(&inquiry, is_throttled || spins);
		VEC_EACH(track, &store->tracks)
			if (!(*track)->task && track_is_counter(*track) &&
			    track_has_role(*track, LANETOP_ROLE_GPU_BUSY))
				find_gpu(&inquiry, *track);
		double jank_pct = jank_find(store, &of_threads, &inquiry.text);
		if (inquiry.text.size)
			put_finding(&inquiry, "jank", jank_pct, &view_slow_frames, NULL, 0);
		double hardware_pct = bottleneck_find(store, &of_threads, &inquiry.text);
		if (hardware_pct > 0)
			put_finding(&inquiry, "hardware", hardware_pct, &view_counters, NULL, 0);
		find_function(&inquiry, find_serial(&inquiry, is_throttled).name);
	}
	if (inquiry.evidence.estimated)
		table_mark_estimated(table, "share_pct");
	table_sort(table, table_column(table, "share_pct"), true);
	table->failed |= inquiry.text.failed;
	buffer_free(&inquiry.text);
	evidence_free(&inquiry.evidence);
	return err;
}

const struct view view_findings = { "findings",
				    "A few sentences on where the time went, largest first",
				    FILTER_TASKS, NULL, run };
