/* The actions that move in time. They work wherever the focus is. */
#include "tui/screen.h"

static struct cursor current_event(struct screen *screen, const struct track **track)
{
	*track = lane_events(lanes_current(&screen->lanes));
	if (!*track)
		screen_say(
			screen, true,
			"This lane has no events of its own; choose a thread, a CPU or a counter.");
	return *track ? event_at_cursor(screen, *track) : (struct cursor){ 0 };
}

static void select_slice(struct screen *screen)
{
	const struct track *track;
	struct cursor at = current_event(screen, &track);
	if (at.row) {
		viewport_set_range(&screen->view, event_span(screen, &at));
		screen->view.live = false;
	} else if (track) {
		screen_say(screen, true, "There is no slice under the cursor.");
	}
}

/* Holes, and slices that last no time, are no stops. */
static bool is_stop(const struct cursor *at)
{
	return at->row->state != STATE_NONE &&
	       (!at->series->steps || cursor_end_ns(at) > at->row->time_ns);
}

static void step_to_event(struct screen *screen, bool forward)
{
	const struct track *track = NULL;
	current_event(screen, &track);
	if (!track)
		return;
	const struct viewport *view = &screen->view;
	int64_t now_ns = view->cursor_exact || view->live
				 ? view->cursor_ns
				 : viewport_cursor_span(view).from_ns - forward;
	struct cursor at = forward ? series_from(&track->series, now_ns + 1)
				   : series_at(&track->series, now_ns - 1);
	while (at.row && ((forward && at.row->time_ns <= now_ns) || !is_stop(&at)))
		(forward ? cursor_next : cursor_previous)(&at);
	if (at.row && at.row->time_ns >= view->run.from_ns && at.row->time_ns < view->run.to_ns)
		viewport_go_to(&screen->view, at.row->time_ns);
	else
		screen_say(screen, true, "This lane has no %s event.",
			   forward ? "later" : "earlier");
}

static void go_to_thread(struct screen *screen, const struct task *thread, int64_t time_ns)
{
	viewport_go_to(&screen->view, time_ns);
	lanes_go_to(screen, lane_key(LANE_THREAD, thread->def.id));
}

static void go_to_holder(struct screen *screen, const struct track *track, struct cursor at)
{
	const struct task *holder =
		at.row ? store_thread_at(screen->store, holder_of_step(track, at).tid,
					 at.row->time_ns)
		       : NULL;
	if (holder)
		go_to_thread(screen, holder, MAX(at.row->time_ns, screen->view.cursor_ns));
	else
		screen_say(screen, true, "No living holder is known here.");
}

static void go_to_waker(struct screen *screen)
{
	const struct track *track;
	struct cursor at = current_event(screen, &track);
	if (!track)
		return;
	const struct row *woken = event_wake_up(track, at);
	const struct task *waker =
		woken ? store_thread_at(screen->store, woken->tid, woken->time_ns) : NULL;
	/* Where wake-ups are not seen, or none has come yet, the holder is the one to look at. */
	struct wait wait =
		at.row && !waker ? wait_of_slice(screen, track, &at) : (struct wait){ 0 };
	const struct task *holder =
		wait.row ? store_thread_at(screen->store, holder_of_wait(screen, &wait).tid,
					   screen->view.cursor_ns)
			 : NULL;
	if (track_is_lock(track))
		go_to_holder(screen, track, at);
	else if (waker || holder)
		go_to_thread(screen, waker ? waker : holder,
			     waker ? woken->time_ns : screen->view.cursor_ns);
	else if (woken && woken->tid > 0)
		screen_say(screen, true, "It was woken by thread %d, outside the target.",
			   woken->tid);
	else if (track->def.estimated >> STATE_RUNNABLE & 1)
		screen_say(screen, true,
			   "Wake-ups are not seen here; Notes says how to allow them.");
	else
		screen_say(screen, true, "No thread woke it here.");
}

static void go_to_woken(struct screen *screen)
{
	const struct track *track;
	struct cursor at = current_event(screen, &track);
	if (!track)
		return;
	struct span span = at.row && track->task ? event_span(screen, &at) : (struct span){ 0 };
	if (screen->view.cursor_exact)
		span.from_ns = screen->view.cursor_ns;
	const struct task *woken = NULL;
	VEC_EACH(task, &screen->store->tasks) {
		const struct track *states =
			track->task ? task_track(*task, LANETOP_ROLE_STATE) : NULL;
		struct cursor other =
			states ? series_from(&states->series, span.from_ns) : (struct cursor){ 0 };
		for (; other.row && other.row->time_ns < span.to_ns; cursor_next(&other))
			if (other.row->tid && other.row->tid == track->task->def.tid &&
			    other.row->time_ns >= span.from_ns) {
				woken = *task;
				span.to_ns = other.row->time_ns;
			}
	}
	if (woken)
		go_to_thread(screen, woken, span.to_ns);
	else
		screen_say(screen, true, "It woke none of the target's threads in this slice.");
}

static void toggle_live(struct screen *screen)
{
	if (screen->run_state == RUN_FINISHED)
		screen_say(screen, true, "The run has ended.");
	else
		screen->view.live = !screen->view.live;
	if (screen->view.live)
		viewport_set_range(&screen->view, (struct span){ 0 });
}

static void toggle_baseline(struct screen *screen)
{
	struct span range = screen->view.range;
	bool had = screen->baseline.to_ns > 0;
	screen->baseline = viewport_has_range(&screen->view) ? range : (struct span){ 0 };
	viewport_set_range(&screen->view, (struct span){ 0 });
	panes_forget_sorting(&screen->panes);
	if (screen->baseline.to_ns && panes_is_shown(screen, &pane_findings))
		panes_show(screen, &pane_hotspots);
	if (screen->baseline.to_ns)
		screen_say(screen, false, "That is the baseline; now select the range to compare.");
	else if (!had)
		screen_say(screen, true, "Select a range first; %s starts one.",
			   screen_key(screen, ACTION_RANGE).text);
}

static void fit(struct screen *screen, bool range)
{
	struct viewport *view = &screen->view;
	if (range && !viewport_has_range(view))
		screen_say(screen, true, "There is no range; %s starts one.",
			   screen_key(screen, ACTION_RANGE).text);
	else
		viewport_fit(view, range ? (struct span){ view->range.from_ns,
							  MIN(view->range.to_ns, view->run.to_ns) }
					 : view->run);
}

void timeline_act(struct screen *screen, enum action action)
{
	struct viewport *view = &screen->view;
	if (action == ACTION_LEFT || action == ACTION_RIGHT)
		viewport_move(view, action == ACTION_LEFT ? -1 : 1);
	else if (action == ACTION_PAN_LEFT || action == ACTION_PAN_RIGHT)
		viewport_pan(view,
			     (action == ACTION_PAN_LEFT ? -view->columns : view->columns) / 2);
	else if (action == ACTION_ZOOM_IN || action == ACTION_ZOOM_OUT)
		viewport_zoom(view, action == ACTION_ZOOM_IN);
	else if (action == ACTION_FIT_RANGE || action == ACTION_FIT_ALL)
		fit(screen, action == ACTION_FIT_RANGE);
	else if (action == ACTION_PREVIOUS_EVENT || action == ACTION_NEXT_EVENT)
		step_to_event(screen, action == ACTION_NEXT_EVENT);
	else if (action == ACTION_RANGE)
		viewport_toggle_range(view);
	else if (action == ACTION_RANGE_SLICE)
		select_slice(screen);
	else if (action == ACTION_BASELINE ||
		 (action == ACTION_BACK && screen->baseline.to_ns && !viewport_has_range(view)))
		toggle_baseline(screen);
	else if (action == ACTION_BACK)
		viewport_set_range(view, (struct span){ 0 });
	else if (action == ACTION_WAKER)
		go_to_waker(screen);
	else if (action == ACTION_WOKEN)
		go_to_woken(screen);
	else if (action == ACTION_PAUSE)
		toggle_live(screen);
	else if (action == ACTION_PIN)
		lanes_toggle_pin(&screen->lanes);
	else if (action == ACTION_UNTAG_ALL)
		lanes_untag_all(&screen->lanes);
}
