/* Averages the threads' states and the machine's counters, and draws each average as a bar. */
#include "tui/meters.h"

#include <math.h>
#include <stdio.h>

#include "query/losses.h"
#include "query/tracks.h"
#include "query/usage.h"
#include "query/waiting.h"

/* While the view is live, the meters describe this much of the newest time. */
#define RECENT_NS SECOND
#define MIN_METER_WIDTH 20

struct load {
	double threads[STATE_NONE]; /* The mean number of threads in each state. */
	double lock_waiters;
	bool known, has_states;
	uint32_t estimated; /* One bit for each state whose figure is an estimate. */
};

static struct load measure(const struct store *store, struct span span)
{
	struct load load = { 0 };
	double length_ns = (double)MAX(
		query_collected_ns(store, span.from_ns, span.to_ns, LANETOP_ROLE_STATE), 1);
	VEC_EACH(entry, &store->tracks) {
		const struct track *track = *entry;
		if (!track->task || track->task->def.end_ns < span.from_ns ||
		    !track_has_role(track, LANETOP_ROLE_STATE))
			continue;
		struct totals totals = series_totals(&track->series, span.from_ns, span.to_ns);
		for (int state = 0; state < STATE_NONE; state++)
			load.threads[state] += (double)totals.ns[state] / length_ns;
		load.has_states |= totals_known_ns(&totals) > 0;
		load.estimated |= track->def.estimated;
		load.lock_waiters +=
			(double)waits_total_ns(
				&(struct query){ .from_ns = span.from_ns, .to_ns = span.to_ns },
				track->task, WAITS_LOCK) /
			length_ns;
	}
	struct usage total = usage_by_total(track_of_run(store, LANETOP_ROLE_CPU_TIME),
					    span.from_ns, span.to_ns);
	load.known = load.has_states || total.known;
	if (!load.has_states)
		load.threads[STATE_RUNNING] =
			(double)total.ns /
			(double)MAX(query_collected_ns(store, span.from_ns, span.to_ns,
						       LANETOP_ROLE_CPU_TIME),
				    1);
	return load;
}

struct meter {
	const char *name;
	unsigned style;
	double threads;
	bool known, estimated, in_percent;
	bool is_absent;
};

static struct meter meter_of(const char *name, enum state state, const struct load *load)
{
	return (struct meter){ name,
			       state_style(state),
			       load->threads[state],
			       state == STATE_RUNNING ? load->known : load->has_states,
			       load->estimated >> state & 1,
			       state == STATE_RUNNING,
			       false };
}

/* Returns the mean of the counter with this role. If there are several, it returns the highest
 * mean. */
static double level_of(const struct store *store, const char *role, struct span span)
{
	double level = NAN;
	VEC_EACH(track, &store->tracks)
		if (!(*track)->task && track_has_role(*track, role)) {
			struct totals totals =
				series_totals(&(*track)->series, span.from_ns, span.to_ns);
			level = fmax(level, totals.sum / (double)totals_known_ns(&totals));
		}
	return level;
}

static struct meter meter_of_share(const char *name, double share, double cpus, bool exists)
{
	return (struct meter){ name, COUNTER, share * cpus, !isnan(share), false, true, !exists };
}

static void draw_meter(struct pen pen, const struct meter *meter, double cpus)
{
	char text[32] = " ?";
	double share = meter->known ? meter->threads / cpus : 0;
	if (meter->known)
		snprintf(text, sizeof(text), meter->in_percent ? " %s%.0f%%" : " %s%.2f",
			 meter->estimated ? "~" : "",
			 meter->in_percent ? 100 * share : meter->threads);
	pen_put(&pen, ACCENT, meter->name);
	pen_put(&pen, DIM, "[");
	pen_put_right(&pen, DIM, "]");
	pen_put_right(&pen, PLAIN, text);
	pen_bar(&pen, meter->style, share < 0.005 ? 0 : share);
}

void meters_draw(struct pen pen, const struct store *store, const struct viewport *view)
{
	struct span span = viewport_selected_span(view);
	if (viewport_follows_run(view))
		span.from_ns = MAX(view->run.to_ns - RECENT_NS, view->run.from_ns);
	span.to_ns = MIN(span.to_ns, view->run.to_ns);
	struct load load = span.to_ns > span.from_ns ? measure(store, span) : (struct load){ 0 };
	double cpus = (double)MAX(store_fact_number(store, FACT_CPUS), 1);

	const struct track *waits = waits_source_with_kinds(store);
	double used = level_of(store, LANETOP_ROLE_MEMORY_USED, span);
	/* On a narrow screen, the last meters are left out. */
	const struct meter meters[] = {
		meter_of("CPU", STATE_RUNNING, &load),
		meter_of_share("Mem",
			       used / (used + level_of(store, LANETOP_ROLE_MEMORY_FREE, span)),
			       cpus, track_of_run(store, LANETOP_ROLE_MEMORY_USED)),
		meter_of_share("GPU", level_of(store, LANETOP_ROLE_GPU_BUSY, span) / 100, cpus,
			       track_of_run(store, LANETOP_ROLE_GPU_BUSY)),
		meter_of("Runnable", STATE_RUNNABLE, &load),
		{ "Lock", LOCKED, load.lock_waiters, load.has_states, waits && waits->def.estimated,
		  false, !waits },
		meter_of("Blocked", STATE_BLOCKED, &load)
	};
	int left = 0;
	for (size_t i = 0; i < COUNT_OF(meters); i++)
		left += !meters[i].is_absent && left < (pen_room(&pen) + 2) / MIN_METER_WIDTH;
	for (const struct meter *meter = meters; left; meter++)
		if (!meter->is_absent) {
			draw_meter(pen_take(&pen, (pen_room(&pen) + 2) / left-- - 2), meter, cpus);
			pen_take(&pen, 2);
		}
}
