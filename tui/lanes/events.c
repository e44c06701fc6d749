/* Finds events, wake-ups, waits and lock holders by their time. */
#include "tui/lanes/events.h"

#include "store/annotation.h"

#define MAX_ROWS_SCANNED 100000

struct time_span event_span(const struct store *store, const struct cursor *at)
{
	int64_t end_ns = at->series->steps ? cursor_end_ns(at) : at->row->time_ns + 1;
	return (struct time_span){ MAX(at->row->time_ns, store->begin_ns),
				   MIN(end_ns, MAX(store->end_ns, at->row->time_ns)) };
}

struct cursor event_longest(const struct store *store, const struct track *track,
			    struct time_span span, int most_rows)
{
	struct cursor best = { .series = &track->series };
	int64_t best_ns = 0;
	for (struct cursor at = series_from(&track->series, span.from_ns);
	     at.row && at.row->time_ns < span.to_ns && most_rows--; cursor_next(&at)) {
		struct time_span own = event_span(store, &at);
		int64_t length_ns = MIN(own.to_ns, span.to_ns) - MAX(own.from_ns, span.from_ns);
		if (at.row->state != STATE_NONE && length_ns > best_ns) {
			best = at;
			best_ns = length_ns;
		}
	}
	return best;
}

/* A column can hold many slices. The cursor stands for the longest, which the cell shows. */
struct cursor event_at_cursor(const struct store *store, const struct viewport *view,
			      const struct track *track)
{
	struct time_span column = viewport_cursor_span(view);
	if (view->cursor_exact || (view->live && track->series.steps))
		column.from_ns = view->cursor_ns;
	if (view->cursor_exact || view->live)
		column.to_ns = view->cursor_ns + 1;
	return event_longest(store, track, column, MAX_ROWS_SCANNED);
}

const struct row *event_wake_up(const struct track *track, struct cursor at)
{
	if (at.row && at.row->state != STATE_RUNNABLE && track_has_role(track, LANETOP_ROLE_STATE))
		(at.row->state == STATE_RUNNING ? cursor_previous : cursor_next)(&at);
	return at.row && at.row->state != STATE_NONE ? at.row : NULL;
}

int32_t event_thread(const struct store *store, const struct track *track, const struct row *row)
{
	return track_has_role(track, LANETOP_ROLE_STATE) ? row_waker(store, track, row) : row->tid;
}

static int64_t moment_in(struct time_span span, int64_t cursor_ns)
{
	return cursor_ns >= span.from_ns && cursor_ns < span.to_ns
		       ? cursor_ns
		       : span.from_ns + (span.to_ns - span.from_ns) / 2;
}

struct wait wait_of_slice(const struct store *store, int64_t cursor_ns, const struct track *track,
			  const struct cursor *at)
{
	/*
	 * A runnable slice counts as part of the wait that it ends. A running slice never has a
	 * wait, although a wait that was found by polling may overlap it.
	 */
	if (!track->task || !track_has_role(track, LANETOP_ROLE_STATE) ||
	    at->row->state == STATE_RUNNING)
		return (struct wait){ 0 };
	return wait_at(track->task, moment_in(event_span(store, at), cursor_ns));
}

struct holder holder_of_wait(const struct store *store, int64_t cursor_ns, const struct wait *wait)
{
	struct time_span span = { wait->from_ns, MIN(wait->to_ns, store->end_ns) };
	const struct task *thread = wait->track->task;
	struct holder holder =
		holder_at(thread->process, wait->row->address, moment_in(span, cursor_ns));
	return holder.tid && holder.tid != thread->def.tid
		       ? holder
		       : (struct holder){ .tid = wait->row->tid };
}
