/* Averages the threads' states and the machine's counters, and draws each average as a bar. */
#include "tui/meters.h"

#include "query/losses.h"
#include "query/thread_times.h"
#include "query/tracks.h"
#include "query/usage.h"
#include "query/waiting.h"

/* While the view is live, the meters describe this much of the newest time. */
#define RECENT_NS SECOND
#define MIN_METER_WIDTH 26

enum unit {
	IN_PERCENT,
	IN_CORES,
	IN_THREADS
};

struct meter {
	const char *name;
	unsigned style;
	bool exists; /* Whether the meter is shown at all. */
	enum unit unit;
	/* Of the whole bar, which for threads is one thread for each CPU. NaN if unknown. */
	double share;
	bool is_estimate;
};

/* The mean numbers of threads. They are NaN if they are not known. */
struct load {
	double threads[STATE_NONE], lock_waiters;
	uint32_t estimated; /* One bit for each state whose figure is an estimate. */
};

static struct load measure(const struct store *store, const struct query *range)
{
	struct load load = { 0 };
	bool has_states = false;
	double length_ns = fmax((double)query_collected_ns(store, range, LANETOP_ROLE_STATE), 1);
	EACH_CHOSEN_THREAD(thread, store, range) {
		struct thread_times times = thread_times(range, *thread);
		for (int state = 0; state < STATE_NONE; state++)
			load.threads[state] += (double)times.ns[state] / length_ns;
		has_states |= times.known_ns > 0;
		load.estimated |= times.states ? times.states->def.estimated : 0;
		load.lock_waiters += (double)waits_total_ns(range, *thread, WAITS_LOCK) / length_ns;
	}
	struct usage cpu = cpu_time_measure(store, range).all;
	if (!has_states)
		length_ns =
			fmax((double)query_collected_ns(store, range, LANETOP_ROLE_CPU_TIME), 1);
	load.estimated |= (uint32_t)cpu.estimated << STATE_RUNNING;
	load.threads[STATE_RUNNING] = cpu.known ? (double)cpu.ns / length_ns : NAN;
	if (!has_states)
		load.threads[STATE_RUNNABLE] = load.threads[STATE_BLOCKED] = load.lock_waiters =
			NAN;
	return load;
}

static struct meter meter_of(const char *name, enum state state, const struct load *load,
			     double cpus)
{
	return (struct meter){ name,
			       state_style(state),
			       true,
			       state == STATE_RUNNING ? IN_CORES : IN_THREADS,
			       load->threads[state] / cpus,
			       load->estimated >> state & 1 };
}

/*
 * Returns the mean of the counter with this role. If there are several, it returns the highest
 * mean.
 */
static double level_of(const struct store *store, const struct query *range, const char *role)
{
	double level = NAN;
	VEC_EACH(track, &store->tracks)
		if (!(*track)->task && track_has_role(*track, role)) {
			struct totals totals = query_totals(range, *track);
			level = fmax(level, totals.sum / (double)totals_known_ns(&totals));
		}
	return level;
}

static void draw_meter(struct pen pen, const struct meter *meter, double cpus)
{
	pen_put(&pen, ACCENT, meter->name);
	pen_put(&pen, DIM, "[");
	pen_put_right(&pen, DIM, "]");
	const char *tilde = meter->is_estimate ? "~" : "";
	if (isnan(meter->share))
		pen_put_right(&pen, PLAIN, " ?");
	else if (meter->unit == IN_PERCENT)
		pen_printf_right(&pen, PLAIN, " %s%.0f%%", tilde, meter->share * 100);
	else
		pen_printf_right(&pen, PLAIN, " %s%.2f %s", tilde, meter->share * cpus,
				 meter->unit == IN_CORES ? "cores" : "threads");
	pen_bar(&pen, meter->style, meter->share < 0.005 ? 0 : meter->share);
}

void meters_draw(struct pen pen, const struct store *store, const struct viewport *view)
{
	struct span span = viewport_selected_past(view);
	if (viewport_follows_run(view))
		span.from_ns = MAX(view->run.to_ns - RECENT_NS, view->run.from_ns);
	struct query range = { .from_ns = span.from_ns, .to_ns = MAX(span.to_ns, span.from_ns) };
	struct load load = measure(store, &range);
	double cpus = (double)MAX(store_fact_number(store, FACT_CPUS), 1);
	double used = level_of(store, &range, LANETOP_ROLE_MEMORY_USED);
	double memory = used / (used + level_of(store, &range, LANETOP_ROLE_MEMORY_FREE));
	double gpu = level_of(store, &range, LANETOP_ROLE_GPU_BUSY) / 100;
	const struct track *waits = waits_source_with_kinds(store);
	/* On a narrow screen, the last meters are left out. */
	const struct meter meters[] = {
		meter_of("CPU", STATE_RUNNING, &load, cpus),
		{ "Mem", COUNTER, track_of_run(store, LANETOP_ROLE_MEMORY_USED), IN_PERCENT, memory,
		  false },
		{ "GPU", COUNTER, track_of_run(store, LANETOP_ROLE_GPU_BUSY), IN_PERCENT, gpu,
		  false },
		meter_of("Runnable", STATE_RUNNABLE, &load, cpus),
		{ "Lock", LOCKED, waits, IN_THREADS, load.lock_waiters / cpus,
		  waits && waits->def.estimated },
		meter_of("Blocked", STATE_BLOCKED, &load, cpus)
	};
	int left = 0;
	for (size_t i = 0; i < COUNT_OF(meters); i++)
		left += meters[i].exists && left < (pen_room(&pen) + 2) / MIN_METER_WIDTH;
	for (const struct meter *meter = meters; left; meter++)
		if (meter->exists) {
			draw_meter(pen_take(&pen, (pen_room(&pen) + 2) / left-- - 2), meter, cpus);
			pen_take(&pen, 2);
		}
}
