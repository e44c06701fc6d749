/* All that is known of the current lane's event at the cursor. */
#include <math.h>

#include "base/text.h"
#include "query/frames.h"
#include "tui/panes/text.h"

#define FIELD(lines, label, ...) (lines_add(lines, PLAIN, __VA_ARGS__), lines_label(lines, label))

static void add_neighbour(const struct screen *screen, struct cursor at, bool after,
			  struct buffer *out)
{
	(after ? cursor_next : cursor_previous)(&at);
	struct span span = at.row ? event_span(screen, &at) : (struct span){ 0 };
	if (!at.row || at.row->state == STATE_NONE)
		buffer_add_text(out, "nothing known");
	else
		buffer_printf(out, "%s for %s", state_name(at.row->state),
			      format_duration(span.to_ns - span.from_ns).text);
}

static void add_state(struct screen *screen, const struct cursor *at, struct lines *lines)
{
	struct buffer text = { 0 };
	add_neighbour(screen, *at, false, &text);
	buffer_add_text(&text, " before, and ");
	add_neighbour(screen, *at, true, &text);
	FIELD(lines, "Around it", "%s after", buffer_text(&text));
	buffer_free(&text);
	if (!isnan(at->row->value))
		FIELD(lines, "Priority", "%.0f (120 is normal, and lower is more urgent)",
		      at->row->value);
}

static void add_stack(struct screen *screen, const struct row *row, struct lines *lines)
{
	struct query everything = { .sources = screen->options->query.sources };
	struct frames frames = { screen->store, &everything, EFFORT_NONE, .has_jit = false };
	FIELD(lines, "Stack", "at %s", format_moment(row->time_ns, US).text);
	if (frames_expand(&frames, row->stack))
		VEC_EACH(site, &frames.stack) {
			const struct function *function = frames_function(&frames, *site);
			lines_add(lines, site == frames.stack.items ? BOLD : PLAIN, "%s  (%s)",
				  function->symbol, text_base_name(function->dso_path));
			lines_label(lines, "");
		}
	frames_free(&frames);
}

/* The sample of a running slice that is nearest after the cursor, or else its last. */
static const struct row *sample_in(const struct screen *screen, const struct task *thread,
				   struct span span)
{
	const struct track *samples = thread ? task_track(thread, LANETOP_ROLE_SAMPLE) : NULL;
	if (!samples)
		return NULL;
	const struct row *row =
		series_from(&samples->series, MAX(span.from_ns, screen->view.cursor_ns)).row;
	if (!row || row->time_ns >= span.to_ns)
		row = series_at(&samples->series, span.to_ns).row;
	return row && row->time_ns >= span.from_ns ? row : NULL;
}

static void add_event(struct screen *screen, const struct track *track, const struct cursor *at,
		      struct lines *lines)
{
	const struct row *row = at->row;
	struct span span = event_span(screen, at);
	if (track->series.steps)
		FIELD(lines, "Time", "%s to %s%s", format_moment(span.from_ns, US).text,
		      format_moment(span.to_ns, US).text,
		      track->def.estimated >> row->state & 1 ? ", estimated (see Notes)"
		      : cursor_end_ns(at) == FOREVER         ? ", and it goes on"
							     : "");
	else
		FIELD(lines, "Time", "%s", format_moment(row->time_ns, US).text);
	if (track_has_role(track, LANETOP_ROLE_STATE))
		add_state(screen, at, lines);
	else if (!isnan(row->value))
		FIELD(lines, "Value", "%.15g %s", row->value, track_unit(track).text);

	const struct task *thread = track_has_role(track, LANETOP_ROLE_CPU)
					    ? store_thread_at(screen->store, row->tid, row->time_ns)
					    : track->task;
	if (thread)
		FIELD(lines, "Process", "%s (%d)", thread->process->def.name, thread->def.pid);
	if (!row->stack && row->state == STATE_RUNNING)
		row = sample_in(screen, thread, span);
	if (row && row->stack)
		add_stack(screen, row, lines);
}

static void gather(struct screen *screen, struct lines *lines)
{
	const struct lane *lane = lanes_current(&screen->lanes);
	const struct track *track = lane_events(lane);
	struct buffer sentence = { 0 };
	lanes_describe(screen, &sentence);
	lines_add(lines, BOLD, "%s", buffer_text(&sentence));
	buffer_free(&sentence);
	struct cursor at = track ? event_at_cursor(screen, track) : (struct cursor){ 0 };
	if (at.row)
		add_event(screen, track, &at, lines);
	if (lane && lane->task && !at.row) {
		const struct task_def *task = &lane->task->def;
		FIELD(lines, "Seen from", "%s", format_moment(task->start_ns, US).text);
		FIELD(lines, "Ended", "%s",
		      task->end_ns == FOREVER ? "not during the run"
					      : format_moment(task->end_ns, US).text);
	}
	if (track && !track_is_known(track))
		FIELD(lines, "Plugin", "%s%s%s", track->source, track->role[0] ? ", as " : "",
		      track->role);
}

static void draw(struct screen *screen, struct rect area)
{
	struct lines lines = { 0 };
	gather(screen, &lines);
	lines_draw(screen, &lines, area, &pane_state(screen)->list);
	lines_free(&lines);
}

static bool find(struct screen *screen, int direction)
{
	struct lines lines = { 0 };
	gather(screen, &lines);
	bool found = lines_find(screen, &lines, direction);
	lines_free(&lines);
	return found;
}

const struct pane pane_details = { "Details", .draw = draw, .act = lines_scroll, .find = find };
