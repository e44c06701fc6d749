/* Moves the cursor by columns, from event to event, and along wake-ups. */
#include "tui/lanes/navigate.h"

#include "query/tracks.h"
#include "tui/lanes/events.h"

static void select_slice(const struct navigation *nav, struct cursor at)
{
	if (!at.row) {
		ui_warn(nav->ui, "There is no slice under the cursor.");
		return;
	}
	viewport_set_range(nav->view, event_span(nav->store, &at));
	nav->view->live = false;
}

/* The cursor skips gaps, and slices that have no duration. */
static bool can_stop_at(const struct cursor *at)
{
	return at->row->state != STATE_NONE &&
	       (!at->series->steps || cursor_end_ns(at) > at->row->time_ns);
}

/* Where a column has several slices, the step starts from the one that the cursor stands for. */
static void step_to_event(const struct navigation *nav, const struct track *track,
			  const struct row *current, bool forward)
{
	struct viewport *view = nav->view;
	int64_t column_ns = viewport_cursor_span(view).from_ns - forward;
	if (current && track->series.steps)
		column_ns = MAX(column_ns, current->time_ns);
	int64_t now_ns = view->cursor_exact || view->live ? view->cursor_ns : column_ns;
	struct cursor at = forward ? series_from(&track->series, now_ns + 1)
				   : series_at(&track->series, now_ns - 1);
	while (at.row && ((forward && at.row->time_ns <= now_ns) || !can_stop_at(&at)))
		(forward ? cursor_next : cursor_previous)(&at);
	if (at.row && at.row->time_ns >= view->run.from_ns && at.row->time_ns < view->run.to_ns)
		viewport_go_to(view, at.row->time_ns);
	else
		ui_warn(nav->ui, "This lane has no %s event.", forward ? "later" : "earlier");
}

static const struct task *go_to_holder(const struct navigation *nav, const struct track *track,
				       struct cursor at)
{
	int32_t tid = at.row ? holder_of_step(track, at).tid : 0;
	const struct task *holder =
		at.row ? store_thread_at(nav->store, tid, at.row->time_ns) : NULL;
	if (holder)
		viewport_go_to(nav->view, MAX(at.row->time_ns, nav->view->cursor_ns));
	else
		ui_warn(nav->ui,
			"No thread that is still alive is known to hold the lock at this time.");
	return holder;
}

static const struct task *go_to_waker(const struct navigation *nav, const struct track *track,
				      struct cursor at)
{
	const struct store *store = nav->store;
	int64_t cursor_ns = nav->view->cursor_ns;
	const struct row *wake_up = event_wake_up(track, at);
	int32_t tid = wake_up ? event_thread(store, track, wake_up) : 0;
	const struct task *waker = wake_up ? thread_last_with(store, tid, wake_up->time_ns) : NULL;
	/*
	 * If wake-ups are not collected, or the thread is still waiting, go to the lock's holder.
	 */
	struct wait wait =
		at.row && !waker ? wait_of_slice(store, cursor_ns, track, &at) : (struct wait){ 0 };
	const struct task *holder =
		wait.row ? store_thread_at(store, holder_of_wait(store, cursor_ns, &wait).tid,
					   cursor_ns)
			 : NULL;
	if (waker || holder)
		viewport_go_to(nav->view, waker ? wake_up->time_ns : cursor_ns);
	else if (tid > 0)
		ui_warn(nav->ui, "This thread was woken by thread %d, which is outside the target.",
			tid);
	else if (track_estimates(track, STATE_RUNNABLE))
		ui_warn(nav->ui,
			"Wake-ups were not collected. The Notes tab says how to allow them.");
	else
		ui_warn(nav->ui, "No other thread woke this thread here.");
	return waker ? waker : holder;
}

/* Goes to the first thread that the current one woke during the slice under the cursor. */
static const struct task *go_to_woken(const struct navigation *nav, const struct track *track,
				      struct cursor at)
{
	struct time_span span =
		at.row && track->task ? event_span(nav->store, &at) : (struct time_span){ 0 };
	if (nav->view->cursor_exact)
		span.from_ns = nav->view->cursor_ns;
	int32_t tid = track->task ? track->task->def.tid : 0;
	const struct task *woken = NULL;
	VEC_EACH(task, &nav->store->tasks) {
		const struct track *states = tid ? task_track(*task, LANETOP_ROLE_STATE) : NULL;
		if (!states)
			continue;
		for (struct cursor other = series_from(&states->series, span.from_ns);
		     other.row && other.row->time_ns < span.to_ns; cursor_next(&other))
			if (other.row->time_ns >= span.from_ns &&
			    event_thread(nav->store, states, other.row) == tid) {
				woken = *task;
				span.to_ns = other.row->time_ns;
			}
	}
	if (woken)
		viewport_go_to(nav->view, span.to_ns);
	else
		ui_warn(nav->ui,
			"This thread woke none of the target's threads during this slice.");
	return woken;
}

static const struct task *act_on_event(const struct navigation *nav, enum action action)
{
	const struct track *track = lane_events(nav->lane);
	if (!track) {
		ui_warn(nav->ui,
			"This lane has no events of its own; choose a thread, a CPU or a counter.");
		return NULL;
	}
	struct cursor at = event_at_cursor(nav->store, nav->view, track);
	if (action == ACTION_WAKER)
		return (track_is_lock(track) ? go_to_holder : go_to_waker)(nav, track, at);
	if (action == ACTION_WOKEN)
		return go_to_woken(nav, track, at);
	if (action == ACTION_RANGE_SLICE)
		select_slice(nav, at);
	else
		step_to_event(nav, track, at.row, action == ACTION_NEXT_EVENT);
	return NULL;
}

static void toggle_live(const struct navigation *nav)
{
	if (nav->view->run_has_ended)
		ui_warn(nav->ui, "The run has ended.");
	else
		nav->view->live = !nav->view->live;
	if (nav->view->live)
		viewport_set_range(nav->view, (struct time_span){ 0 });
}

const struct task *navigate(const struct navigation *nav, enum action action)
{
	struct viewport *view = nav->view;
	if (action == ACTION_LEFT || action == ACTION_RIGHT)
		viewport_move(view, action == ACTION_LEFT ? -1 : 1);
	else if (action == ACTION_PAN_LEFT || action == ACTION_PAN_RIGHT)
		viewport_pan(view,
			     (action == ACTION_PAN_LEFT ? -view->columns : view->columns) / 2);
	else if (action == ACTION_ZOOM_IN || action == ACTION_ZOOM_OUT)
		viewport_zoom(view, action == ACTION_ZOOM_IN);
	else if (action == ACTION_FIT_ALL)
		viewport_fit(view, view->run);
	else if (action == ACTION_FIT_RANGE && viewport_has_range(view))
		viewport_fit(view, viewport_selected_past(view));
	else if (action == ACTION_FIT_RANGE)
		ui_warn(nav->ui, "There is no range. Press %s to start one.",
			ui_key(nav->ui, ACTION_RANGE).text);
	else if (action == ACTION_RANGE)
		viewport_toggle_range(view);
	else if (action == ACTION_BACK)
		viewport_set_range(view, (struct time_span){ 0 });
	else if (action == ACTION_PAUSE)
		toggle_live(nav);
	else if (action == ACTION_RANGE_SLICE ||
		 (action >= ACTION_PREVIOUS_EVENT && action <= ACTION_WOKEN))
		return act_on_event(nav, action);
	return NULL;
}
