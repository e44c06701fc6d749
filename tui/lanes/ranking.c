/* Ranks threads and processes by their CPU time. */
#include "tui/lanes/ranking.h"

#include "query/waiting.h"

#define LIVE_WINDOW_NS (4 * SECOND) /* A live view ranks by this much of the newest time. */
#define LIVE_PERIOD_NS (2 * SECOND) /* A live view keeps its order for this long. */

#define IDLE_DIVISOR \
	200 /* An idle thread is busy for less than one part in this many of its time. */

const struct track *thread_main_track(const struct task *thread)
{
	const struct track *states = task_track(thread, LANETOP_ROLE_STATE);
	return states ? states : task_track(thread, LANETOP_ROLE_SAMPLE);
}

/*
 * Each rank is 25% more CPU time than the one below, so that similar tasks do not keep changing
 * places. All tasks that are nearly idle get rank 0.
 */
static uint64_t rank_of(int64_t running_ns, int64_t length_ns)
{
	uint64_t rank = 0;
	for (int64_t step_ns = length_ns / 500 + 4; step_ns < running_ns; step_ns += step_ns / 4)
		rank++;
	return rank;
}

static bool is_due(struct time_span ranked, const struct viewport *view, struct time_span span,
		   bool is_wide)
{
	int64_t passed_ns = span.to_ns - ranked.to_ns;
	/* At the start of a live run, the order follows each new measurement. */
	if (viewport_follows_run(view))
		return passed_ns < 0 ||
		       passed_ns >= (span.to_ns < LIVE_PERIOD_NS ? 1 : LIVE_PERIOD_NS);
	/* The lanes must not move while the user is still choosing a range. */
	return !view->selecting && view->drag_column < 0 &&
	       ((is_wide && viewport_has_range(view)) || view->run_has_ended) &&
	       (passed_ns || span.from_ns != ranked.from_ns);
}

/*
 * A whole machine is ranked by the selected time. A program is ranked by its whole run, so that its
 * threads keep their places while the user moves in time.
 */
void ranking_update(struct ranking *ranking, const struct store *store, const struct viewport *view)
{
	struct time_span span = viewport_selected_past(view);
	if (viewport_follows_run(view))
		span.from_ns = MAX(span.to_ns - LIVE_WINDOW_NS, 0);
	if (!store_is_wide(store))
		span = view->run;
	if (!is_due(ranking->ranked, view, span, store_is_wide(store)))
		return;
	ranking->ranked = span;
	map_free(&ranking->ranks);
	VEC_EACH(entry, &store->tasks) {
		const struct task *task = *entry;
		const struct track *track = task_is_thread(task) ? thread_main_track(task) : NULL;
		if (!track)
			continue;
		struct totals totals = series_totals(&track->series, span.from_ns, span.to_ns);
		uint64_t ns = track_has_role(track, LANETOP_ROLE_STATE)
				      ? (uint64_t)totals.ns[STATE_RUNNING]
				      : (uint64_t)MAX(totals.sum, 0);
		if (ns) {
			map_set_number(&ranking->ranks, task->def.id, ns);
			map_set_number(&ranking->ranks, task->process->def.id,
				       map_number(&ranking->ranks, task->process->def.id) + ns);
		}
	}
	MAP_EACH(slot, &ranking->ranks)
		slot->number = rank_of((int64_t)MIN(slot->number, (uint64_t)LATEST_NS),
				       span.to_ns - span.from_ns);
}

/* Tasks of equal rank are in the order of their start. */
static int by_process(const void *left, const void *right, void *ranks)
{
	const struct task *a = *(const struct task *const *)left;
	const struct task *b = *(const struct task *const *)right;
	bool are_siblings = a->process == b->process;
	a = are_siblings ? a : a->process;
	b = are_siblings ? b : b->process;
	int order = ORDER(map_number(ranks, b->def.id), map_number(ranks, a->def.id));
	if (order || !are_siblings)
		return order ? order : ORDER(a->def.id, b->def.id);
	order = ORDER(a->def.start_ns, b->def.start_ns);
	return order ? order : ORDER(a->def.tid, b->def.tid);
}

void ranking_sort(struct ranking *ranking, const struct task **threads, size_t count)
{
	if (count)
		qsort_r(threads, count, sizeof(const struct task *), by_process, &ranking->ranks);
}

bool thread_is_idle(const struct store *store, const struct query *range, const struct task *thread)
{
	const struct track *track = thread_main_track(thread);
	struct totals totals = query_totals(range, track);
	if (!track || !track_has_role(track, LANETOP_ROLE_STATE)) {
		int64_t alive_ns = MIN(range->to_ns, thread->def.end_ns) -
				   MAX(range->from_ns, thread->def.start_ns);
		return store->samples_added && alive_ns > 0 && !totals.count[STATE_ACTIVE] &&
		       !(totals.sum > 0);
	}
	int64_t busy_ns = totals_known_ns(&totals) - totals.ns[STATE_SLEEPING];
	VEC_EACH(waits, &thread->tracks)
		if (track_waits(*waits) == WAITS_LOCK) {
			struct totals waited = query_totals(range, *waits);
			busy_ns += totals_known_ns(&waited);
		}
	return busy_ns < totals_known_ns(&totals) / IDLE_DIVISOR;
}
