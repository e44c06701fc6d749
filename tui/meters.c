/* Averages the threads' states and the machine's counters, and draws each average as a bar. */
#include "tui/meters.h"

#include "query/losses.h"
#include "query/tracks.h"
#include "query/usage.h"
#include "query/waiting.h"

/* While the view is live, the meters describe this much of the newest time. */
#define RECENT_NS SECOND
#define MIN_METER_WIDTH 20

struct meter {
	const char *name;
	unsigned style;
	bool exists;     /* Whether the meter is shown at all. */
	bool is_percent; /* It is shown as a percentage, and not as a number of threads. */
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
	VEC_EACH(entry, &store->tracks) {
		const struct track *track = *entry;
		if (!track->task || track->task->def.end_ns < range->from_ns ||
		    !track_has_role(track, LANETOP_ROLE_STATE))
			continue;
		struct totals totals = query_totals(range, track);
		for (int state = 0; state < STATE_NONE; state++)
			load.threads[state] += (double)totals.ns[state] / length_ns;
		has_states |= totals_known_ns(&totals) > 0;
		load.estimated |= track->def.estimated;
		load.lock_waiters +=
			(double)waits_total_ns(range, track->task, WAITS_LOCK) / length_ns;
	}
	if (has_states)
		return load;
	/* Without thread states, only the CPU time can be known. */
	struct usage total = usage_by_total(range, track_of_run(store, LANETOP_ROLE_CPU_TIME));
	length_ns = fmax((double)query_collected_ns(store, range, LANETOP_ROLE_CPU_TIME), 1);
	load.threads[STATE_RUNNING] = total.known ? (double)total.ns / length_ns : NAN;
	load.threads[STATE_RUNNABLE] = load.threads[STATE_BLOCKED] = load.lock_waiters = NAN;
	return load;
}

static struct meter meter_of(const char *name, enum state state, const struct load *load,
			     double cpus)
{
	return (struct meter){ name,
			       state_style(state),
			       true,
			       state == STATE_RUNNING,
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
	if (isnan(meter->share))
		pen_put_right(&pen, PLAIN, " ?");
	else
		pen_printf_right(&pen, PLAIN, meter->is_percent ? " %s%.0f%%" : " %s%.2f",
				 meter->is_estimate ? "~" : "",
				 meter->share * (meter->is_percent ? 100 : cpus));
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
		{ "Mem", COUNTER, track_of_run(store, LANETOP_ROLE_MEMORY_USED), true, memory,
		  false },
		{ "GPU", COUNTER, track_of_run(store, LANETOP_ROLE_GPU_BUSY), true, gpu, false },
		meter_of("Runnable", STATE_RUNNABLE, &load, cpus),
		{ "Lock", LOCKED, waits, false, load.lock_waiters / cpus,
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
