/*
 * Writes the sentence for each kind of event: slices, waits, locks, frames, counters and samples.
 */
#include "tui/lanes/describe.h"

#include "base/names/shorten.h"
#include "query/tracks.h"
#include "store/annotation.h"
#include "tui/lanes/chart.h"
#include "tui/lanes/events.h"
#include "views/graphics/rendered_frames.h"

void thread_describe(const struct store *store, int32_t tid, int64_t time_ns, struct buffer *out)
{
	const struct task *thread = thread_last_with(store, tid, time_ns);
	if (thread)
		buffer_printf(out, "%s (%d)%s", thread->def.name, tid,
			      thread->def.end_ns < time_ns ? ", which has ended" : "");
	else
		buffer_printf(out, "thread %d, outside the target", tid);
}

static void describe_wait(const struct store *store, int64_t cursor_ns, const struct wait *wait,
			  struct buffer *out)
{
	struct label room;
	const char *kind = wait->track->name;
	const char *object = object_name(store, wait->row->label, wait->row->address, &room);
	struct holder holder = holder_of_wait(store, cursor_ns, wait);
	bool is_join = strcmp(kind, "join") == 0;
	bool names_call = !is_join && !wait->row->address && track_waits(wait->track) != WAITS_IO;
	buffer_printf(out, "%s %s%s ", wait->row->flags & ROW_DEADLOCKED ? "deadlocked" : "waits",
		      wait->track->def.estimated ? "~" : "",
		      format_duration(MIN(wait->to_ns, store->end_ns) - wait->from_ns).text);
	if (is_join && holder.tid)
		buffer_add_text(out, "for the end of ");
	else
		buffer_printf(out, "%s %s%s", names_call ? "in" : "for", object ? object : kind,
			      holder.tid ? ", held by " : "");
	if (holder.tid)
		thread_describe(store, holder.tid, wait->from_ns, out);
}

static void describe_lock(const struct store *store, const struct track *track,
			  const struct cursor *at, struct buffer *out)
{
	struct label room;
	struct holder holder = holder_of_step(track, *at);
	buffer_printf(out, "%s%.0f %s", track->def.estimated ? "~" : "", at->row->value,
		      at->row->value == 1 ? "waits" : "wait");
	if (!track->def.address && at->row->address)
		buffer_printf(out, " for %s",
			      object_name(store, at->row->label, at->row->address, &room));
	if (holder.tid) {
		buffer_add_text(out, ", held by ");
		thread_describe(store, holder.tid, at->row->time_ns, out);
	}
}

static void describe_frame(const struct store *store, const struct track *track,
			   const struct row *row, struct buffer *out)
{
	buffer_printf(out, "frame %ju", (uintmax_t)row_frame_number(track, row));
	if (is_duration(row->value))
		buffer_printf(out, " took %s", format_duration((int64_t)row->value).text);
	if (row->label)
		buffer_printf(out, " (%s)", store_string(store, row->label));
}

static void describe_slice(const struct store *store, int64_t cursor_ns, const struct track *track,
			   const struct cursor *at, struct buffer *out)
{
	const struct row *row = at->row;
	struct time_span span = event_span(store, at);
	struct wait wait = wait_of_slice(store, cursor_ns, track, at);
	if (wait.row && row->state != STATE_RUNNABLE) {
		describe_wait(store, cursor_ns, &wait, out);
		return;
	}
	int32_t tid = event_thread(store, track, row);
	if (track_has_role(track, LANETOP_ROLE_CPU))
		thread_describe(store, tid, row->time_ns, out);
	else
		buffer_add_text(out, row->label ? store_string(store, row->label)
				     : row->state == STATE_RUNNABLE ? "waiting for a CPU"
								    : state_name(row->state));
	if (row->cpu >= 0 && track->def.cpu < 0 && row->state != STATE_RUNNABLE)
		buffer_printf(out, " on cpu%d", row->cpu);
	buffer_printf(out, " for %s%s", track_estimates(track, row->state) ? "~" : "",
		      format_duration(span.to_ns - span.from_ns).text);
	bool is_state = track_has_role(track, LANETOP_ROLE_STATE);
	if (tid > 0 && (is_state || track_has_role(track, LANETOP_ROLE_GPU_WORK))) {
		buffer_add_text(out, is_state ? ", woken by " : ", queued by ");
		thread_describe(store, tid, row->time_ns, out);
	}
}

static const char *why_no_event(const struct track *track, struct time_span column)
{
	if (track->task && track->task->def.end_ns <= column.from_ns)
		return "ended";
	if (track->task && track->task->def.start_ns >= column.to_ns)
		return "not yet started";
	if (track_has_role(track, LANETOP_ROLE_CPU))
		return "none of the target's threads";
	return track_is_lock(track) ? "no thread is waiting" : "no data";
}

static void describe_sample(const struct store *store, const struct row *row, struct buffer *out)
{
	buffer_add_text(out, "a sample in ");
	shorten_name(out, store_function_name(store, stack_leaf_name(store, row->stack)),
		     NAME_WIDTH_IN_SENTENCE);
}

static void describe_event(const struct store *store, const struct viewport *view,
			   const struct track *track, struct buffer *out)
{
	struct cursor at = event_at_cursor(store, view, track);
	const struct row *row = at.row;
	if (!row)
		buffer_add_text(out, why_no_event(track, viewport_cursor_span(view)));
	else if (track_has_frames(track))
		describe_frame(store, track, row, out);
	else if (track_is_lock(track))
		describe_lock(store, track, &at, out);
	else if (track->def.kind == LANETOP_TRACK_SLICES)
		describe_slice(store, view->cursor_ns, track, &at, out);
	else if (track_is_counter(track))
		buffer_add_text(out, format_quantity(row->value, track_unit(track).text).text);
	else if (row->stack)
		describe_sample(store, row, out);
	else
		buffer_add_text(out, row->label ? store_string(store, row->label) : "an event");
}

void lane_describe(const struct store *store, const struct viewport *view, const struct ui *ui,
		   const struct lane *lane, struct buffer *out)
{
	const struct track *track = lane_events(lane);
	if (!lane)
		return;
	int64_t time_ns = view->cursor_exact || view->live ? view->cursor_ns
							   : viewport_cursor_span(view).from_ns;
	buffer_printf(
		out, "%s ",
		format_moment(time_ns, MIN(view->step_ns, view->cursor_exact ? US : MS)).text);
	lane_add_name(lane, out);
	const char *function =
		chart_name(lane->chart, lane->chart_row, viewport_column(view, view->cursor_ns));
	if (function) {
		buffer_add_text(out, ": ");
		shorten_name(out, function, NAME_WIDTH_IN_SENTENCE);
	} else if (track && track->def.kind != LANETOP_TRACK_GROUP) {
		buffer_add_text(out, ": ");
		describe_event(store, view, track, out);
	} else if (lane->kind != LANE_PROCESS && lane->descendants && !lane->open) {
		buffer_printf(out, ": press %s to unfold this lane",
			      ui_key(ui, ACTION_EXPAND).text);
	} else if (lane->kind == LANE_PROCESS) {
		buffer_printf(out, ": a process with %zu threads here", lane->members);
	}
}
