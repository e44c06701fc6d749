/* Ranks processes and threads by their CPU time, seldom enough that a lane stays to be read. */
#include "tui/screen.h"

#define RANKED_NS (4 * SECOND) /* while live, by this much of the newest time */
#define STEADY_NS (2 * SECOND)

/* In steps of a quarter, so that like neighbours do not keep changing places; 0 for all that are
 * nearly idle. */
static uint64_t rank_of(int64_t running_ns, int64_t length_ns)
{
	uint64_t rank = 0;
	for (int64_t step_ns = length_ns / 500 + 4; step_ns < running_ns; step_ns += step_ns / 4)
		rank++;
	return rank;
}

void lanes_rank(struct screen *screen)
{
	struct lanes *lanes = &screen->lanes;
	const struct store *store = screen->store;
	struct span span = viewport_subject(&screen->view);
	bool drifts = screen->view.live && !viewport_has_range(&screen->view);
	span.to_ns = MIN(span.to_ns, store->end_ns);
	span.from_ns = drifts ? MAX(span.to_ns - RANKED_NS, 0) : span.from_ns;
	/* At the start each new figure counts; and a range that is still being drawn moves nothing.
	 */
	bool is_due = drifts ? span.to_ns - lanes->ranked.to_ns >=
					       (span.to_ns < STEADY_NS ? 1 : STEADY_NS) ||
				       span.to_ns < lanes->ranked.to_ns
			     : !screen->view.selecting && screen->press_column < 0 &&
				       (viewport_has_range(&screen->view) ||
					screen->run_state == RUN_FINISHED) &&
				       (span.from_ns != lanes->ranked.from_ns ||
					span.to_ns != lanes->ranked.to_ns);
	if (!is_due)
		return;
	lanes->ranked = span;
	map_free(&lanes->ranks);
	VEC_EACH(entry, &store->tasks) {
		const struct task *task = *entry;
		const struct track *track = task_track(task, LANETOP_ROLE_STATE);
		const struct track *samples = track ? NULL : task_track(task, LANETOP_ROLE_SAMPLE);
		uint64_t ns =
			track ? (uint64_t)series_totals(&track->series, span.from_ns, span.to_ns)
					.ns[STATE_RUNNING]
			: samples ? (uint64_t)MAX(series_totals(&samples->series, span.from_ns,
								span.to_ns)
							  .sum,
						  0)
				  : 0;
		if (ns && task_is_thread(task)) {
			map_set_number(&lanes->ranks, task->def.id, ns);
			map_set_number(&lanes->ranks, task->process->def.id,
				       map_number(&lanes->ranks, task->process->def.id) + ns);
		}
	}
	MAP_EACH(slot, &lanes->ranks)
		slot->number = rank_of((int64_t)MIN(slot->number, (uint64_t)LATEST_NS),
				       span.to_ns - span.from_ns);
}
