/* The title line and the meters. */
#include <inttypes.h>
#include <math.h>

#include "query/usage.h"
#include "tui/screen.h"

/* While the view is live, the meters and our own cost are of this much of the newest time. */
#define LATELY_NS SECOND
#define OWN_COST_LATELY_NS (5 * SECOND)

#define NARROWEST_METER 20

static void put_run_state(struct screen *screen, struct pen *pen)
{
	const char *status = store_fact(screen->store, FACT_EXIT_STATUS);
	const char *ended = screen->options->scheduler     ? "ENDED"
			    : screen->store->remarks.count ? "FILE, see Notes"
							   : "FILE";
	char text[64] = " LIVE ";
	unsigned colour = GOOD;
	if (screen->run_state == RUN_FINISHED) {
		snprintf(text, sizeof(text), " %s%s%.8s ", ended, *status ? ", status " : "",
			 status);
		colour = store_fact_number(screen->store, FACT_EXIT_STATUS) ||
					 screen->store->remarks.count
				 ? BAD
				 : ACCENT;
	} else if (screen->run_state == RUN_PAUSED) {
		snprintf(text, sizeof(text), " NOT COLLECTING, %.8s resumes ",
			 screen_key(screen, ACTION_COLLECT).text);
		colour = BAD;
	} else if (!screen->view.live) {
		snprintf(text, sizeof(text), " PAUSED%s ",
			 pen_room(pen) > 70 ? ", still collecting" : "");
		colour = WARNING;
	}
	pen_put_last(pen, colour | SOLID, text);
}

static void put_own_cost(const struct screen *screen, struct pen *pen)
{
	const struct store *store = screen->store;
	const struct track *own = usage_find_track(store, ROLE_OWN_CPU);
	int64_t from_ns =
		screen->run_state == RUN_FINISHED ? 0 : store->end_ns - OWN_COST_LATELY_NS;
	struct totals totals =
		own ? series_totals(&own->series, MAX(from_ns, store->begin_ns), store->end_ns)
		    : (struct totals){ 0 };
	char text[48];
	/* In the first second it would be all start-up. */
	if (totals_known_ns(&totals) < SECOND || pen_room(pen) < 70)
		return;
	snprintf(text, sizeof(text), "  own cost %.1f%%",
		 100 * totals.sum / (double)totals_known_ns(&totals) / (double)SECOND);
	pen_put_last(pen, DIM, text);
}

static void draw_title(struct screen *screen)
{
	const struct store *store = screen->store;
	struct pen pen = pen_at(&screen->canvas, screen->layout.title, 0);
	struct losses losses = query_losses(
		store, &(struct query){ .from_ns = store->begin_ns, .to_ns = store->end_ns }, NULL);
	int64_t lost = losses.count[GAP_LOST_SAMPLES] + losses.count[GAP_LOST_EVENTS];
	int64_t seconds = store->end_ns / SECOND;
	char text[64];

	pen_put(&pen, ACCENT | BOLD, "lanetop  ");
	put_own_cost(screen, &pen);
	snprintf(text, sizeof(text), "  lost %" PRId64, lost);
	if (lost || pen_room(&pen) > 70)
		pen_put_last(&pen, lost ? BAD | BOLD : DIM, text);
	snprintf(text, sizeof(text), "  %" PRId64 ":%02" PRId64, seconds / 60, seconds % 60);
	pen_put_last(&pen, PLAIN, text);
	const struct writer *writer = screen->options->writer;
	if (writer) {
		bool writes = writer_state(writer) == WRITER_WRITING;
		snprintf(text, sizeof(text), "  rec %s%s",
			 format_size((double)writer_bytes(writer)).text, writes ? "" : " stopped");
		pen_put_last(&pen, writes ? WARNING : BAD | BOLD, text);
	}
	put_run_state(screen, &pen);
	pen.end--;
	const char *target = store_fact(store, FACT_TARGET);
	/* Of a command's path, the name says the most. */
	for (const char *at = target; *at && *at != ' '; at++)
		target = *at == '/' ? at + 1 : target;
	pen_fit(&pen, BOLD, target);
}

struct load {
	double threads[STATE_NONE]; /* on average, in each state */
	double lock_waiters;
	bool known, has_states;
	uint32_t estimated;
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
	struct usage total = usage_by_total(usage_find_track(store, LANETOP_ROLE_CPU_TIME),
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

/* The mean of the counters with this role; of several, the highest. */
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
	pen_put_last(&pen, DIM, "]");
	pen_put_last(&pen, PLAIN, text);
	pen_bar(&pen, meter->style, share < 0.005 ? 0 : share);
}

static void draw_meters(struct screen *screen)
{
	const struct viewport *view = &screen->view;
	struct span span = viewport_subject(view);
	if (view->live && !viewport_has_range(view))
		span.from_ns = MAX(view->run.to_ns - LATELY_NS, view->run.from_ns);
	span.to_ns = MIN(span.to_ns, view->run.to_ns);
	struct load load =
		span.to_ns > span.from_ns ? measure(screen->store, span) : (struct load){ 0 };
	double cpus = (double)MAX(store_fact_number(screen->store, FACT_CPUS), 1);

	struct pen pen = pen_at(&screen->canvas, screen->layout.meters, 0);
	const struct store *store = screen->store;
	const struct track *waits = waits_marker_of_kinds(store);
	double used = level_of(store, LANETOP_ROLE_MEMORY_USED, span);
	/* The later ones give way on a narrow screen. */
	const struct meter meters[] = {
		meter_of("CPU", STATE_RUNNING, &load),
		meter_of_share("Mem",
			       used / (used + level_of(store, LANETOP_ROLE_MEMORY_FREE, span)),
			       cpus, usage_find_track(store, LANETOP_ROLE_MEMORY_USED)),
		meter_of_share("GPU", level_of(store, LANETOP_ROLE_GPU_BUSY, span) / 100, cpus,
			       usage_find_track(store, LANETOP_ROLE_GPU_BUSY)),
		meter_of("Runnable", STATE_RUNNABLE, &load),
		{ "Lock", LOCKED, load.lock_waiters, load.has_states, waits && waits->def.estimated,
		  false, !waits },
		meter_of("Blocked", STATE_BLOCKED, &load)
	};
	int left = 0;
	for (size_t i = 0; i < COUNT_OF(meters); i++)
		left += !meters[i].is_absent && left < (pen_room(&pen) + 2) / NARROWEST_METER;
	for (const struct meter *meter = meters; left; meter++)
		if (!meter->is_absent) {
			draw_meter(pen_take(&pen, (pen_room(&pen) + 2) / left-- - 2), meter, cpus);
			pen_take(&pen, 2);
		}
}

void header_draw(struct screen *screen)
{
	draw_title(screen);
	if (screen->layout.meters.height && !screen->overlay)
		draw_meters(screen);
}
