/* Finds the event under the cursor, and puts it into words. */

#include "tui/screen.h"
#include "views/graphics/frames.h"

#define MOST_ROWS_SEEN 100000

const struct track *lane_events(const struct lane *lane)
{
	if (lane && lane->kind == LANE_PROCESS && lane->members == 1)
		for (const struct lane *last = lane + lane->descendants;
		     lane < last && lane->kind != LANE_THREAD;)
			lane++;
	return lane && (lane->kind >= LANE_THREAD) ? lane->track : NULL;
}

struct span event_span(const struct screen *screen, const struct cursor *at)
{
	int64_t end_ns = at->series->steps ? cursor_end_ns(at) : at->row->time_ns + 1;
	return (struct span){ MAX(at->row->time_ns, screen->store->begin_ns),
			      MIN(end_ns, MAX(screen->store->end_ns, at->row->time_ns)) };
}

/* A column holds many slices. The one meant is the longest in it, since that is what it shows. */
struct cursor event_at_cursor(const struct screen *screen, const struct track *track)
{
	const struct viewport *view = &screen->view;
	struct span column = viewport_cursor_span(view);
	if (view->cursor_exact || view->live)
		column = (struct span){ track->series.steps || view->cursor_exact ? view->cursor_ns
										  : column.from_ns,
					view->cursor_ns + 1 };
	struct cursor best = { .series = &track->series };
	int64_t best_ns = 0;
	struct cursor at = series_from(&track->series, column.from_ns);
	for (int seen = 0; at.row && at.row->time_ns < column.to_ns && seen < MOST_ROWS_SEEN;
	     seen++, cursor_next(&at)) {
		struct span span = event_span(screen, &at);
		int64_t length_ns =
			MIN(span.to_ns, column.to_ns) - MAX(span.from_ns, column.from_ns);
		if (at.row->state != STATE_NONE && length_ns > best_ns) {
			best = at;
			best_ns = length_ns;
		}
	}
	return best;
}

/* It follows a sleep, and comes before a run. */
const struct row *event_wake_up(const struct track *track, struct cursor at)
{
	if (at.row && at.row->state != STATE_RUNNABLE && track_has_role(track, LANETOP_ROLE_STATE))
		(at.row->state == STATE_RUNNING ? cursor_previous : cursor_next)(&at);
	return at.row && at.row->state != STATE_NONE ? at.row : NULL;
}

void add_thread_name(const struct screen *screen, int32_t tid, int64_t time_ns, struct buffer *out)
{
	const struct task *thread = thread_last_with(screen->store, tid, time_ns);
	if (thread)
		buffer_printf(out, "%s (%d)%s", thread->def.name, tid,
			      thread->def.end_ns < time_ns ? ", which has ended" : "");
	else
		buffer_printf(out, "thread %d, outside the target", tid);
}

static void describe_slice(const struct screen *screen, const struct track *track,
			   const struct cursor *at, struct buffer *out)
{
	const struct row *row = at->row;
	struct span span = event_span(screen, at);
	struct wait wait = wait_of_slice(screen, track, at);
	if (wait.row && row->state != STATE_RUNNABLE) {
		wait_describe(screen, &wait, out);
		return;
	}
	if (track_has_role(track, LANETOP_ROLE_CPU))
		add_thread_name(screen, row->tid, row->time_ns, out);
	else
		buffer_add_text(out, row->label ? store_string(screen->store, row->label)
						: state_name(row->state));
	if (row->cpu >= 0 && track->def.cpu < 0)
		buffer_printf(out, " on cpu%d", row->cpu);
	buffer_printf(out, " for %s%s", track->def.estimated >> row->state & 1 ? "~" : "",
		      format_duration(span.to_ns - span.from_ns).text);
	bool is_state = track_has_role(track, LANETOP_ROLE_STATE);
	if (row->tid > 0 && (is_state || track_has_role(track, LANETOP_ROLE_GPU_WORK))) {
		buffer_add_text(out, is_state ? ", woken by " : ", queued by ");
		add_thread_name(screen, row->tid, row->time_ns, out);
	}
}

static void describe_event(const struct screen *screen, const struct track *track,
			   struct buffer *out)
{
	const struct store *store = screen->store;
	struct cursor at = event_at_cursor(screen, track);
	struct span column = viewport_cursor_span(&screen->view);
	const struct task *task = track->task;
	if (!at.row && task &&
	    (task->def.end_ns <= column.from_ns || task->def.start_ns >= column.to_ns))
		buffer_add_text(out,
				task->def.end_ns <= column.from_ns ? "ended" : "not yet started");
	else if (!at.row)
		buffer_add_text(out, track_has_role(track, LANETOP_ROLE_CPU)
					     ? "none of the target's threads"
				     : track_is_lock(track) ? "nobody waits"
							    : "no data");
	else if (track_has_frames(track))
		frame_describe(screen, at.row, out);
	else if (track_is_lock(track))
		lock_describe(screen, track, &at, out);
	else if (track->def.kind == LANETOP_TRACK_SLICES)
		describe_slice(screen, track, &at, out);
	else if (track_is_counter(track))
		buffer_add_text(out, format_quantity(at.row->value, track_unit(track).text).text);
	else if (at.row->stack)
		buffer_printf(
			out, "a sample in %s",
			store_function_name(
				store,
				store_location(store, store_node(store, at.row->stack).location)
					.name));
	else
		buffer_add_text(out,
				at.row->label ? store_string(store, at.row->label) : "an event");
}

void lanes_describe(const struct screen *screen, struct buffer *out)
{
	const struct viewport *view = &screen->view;
	const struct lane *lane = lanes_current(&screen->lanes);
	const struct track *track = lane_events(lane);
	if (!lane)
		return;
	int64_t time_ns = view->cursor_exact || view->live ? view->cursor_ns
							   : viewport_cursor_span(view).from_ns;
	buffer_printf(out, "%s ",
		      format_moment(time_ns, view->cursor_exact ? MIN(view->step_ns, US)
								: MIN(view->step_ns, MS))
			      .text);
	lane_add_name(lane, out);
	const char *function = chart_name(screen, lane, viewport_column(view, view->cursor_ns));
	if (function) {
		buffer_printf(out, ": %s", function);
	} else if (track && track->def.kind != LANETOP_TRACK_GROUP) {
		buffer_add_text(out, ": ");
		describe_event(screen, track, out);
	} else if (lane->kind == LANE_TRACK && lane->descendants && !lane->open) {
		buffer_printf(out, ": %s unfolds it", screen_key(screen, ACTION_EXPAND).text);
	} else if (lane->kind == LANE_PROCESS) {
		buffer_printf(out, ": a process with %zu threads here", lane->members);
	}
}
