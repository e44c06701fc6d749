/* All that is known of the current lane's event at the cursor. */
#include <math.h>

#include "base/text.h"
#include "query/call_stacks.h"
#include "tui/widgets/lines.h"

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

static void add_cpu(const struct screen *screen, const struct row *row, struct lines *lines)
{
	int64_t khz = cpu_frequency_khz(screen->store, row->cpu, row->time_ns);
	if (khz)
		FIELD(lines, "CPU", "%d, at %.0f MHz", row->cpu, (double)khz / 1000);
	else
		FIELD(lines, "CPU", "%d, at a frequency that is not known", row->cpu);
}

static void add_waker(const struct screen *screen, const struct track *track, struct cursor at,
		      struct lines *lines)
{
	struct buffer name = { 0 };
	const struct row *woken = event_wake_up(track, at);
	if (at.row->state == STATE_RUNNING)
		cursor_previous(&at);
	if (at.row && at.row->state == STATE_RUNNABLE)
		cursor_previous(&at);
	if (woken && woken->tid > 0) {
		add_thread_name(screen, woken->tid, woken->time_ns, &name);
		FIELD(lines, "Woken by", "%s at %s; %s goes there", buffer_text(&name),
		      format_moment(woken->time_ns, US).text,
		      screen_key(screen, ACTION_WAKER).text);
	} else if (woken && woken->state == STATE_RUNNABLE && at.row &&
		   at.row->state == STATE_RUNNING) {
		FIELD(lines, "Woken by", "nobody: it was preempted");
	} else if (track->def.estimated >> STATE_RUNNABLE & 1) {
		FIELD(lines, "Woken by", "not seen (see Notes)");
	} else if (woken) {
		FIELD(lines, "Woken by", "no thread of ours, but a timer or a device");
	}
	buffer_free(&name);
}

static void add_state(struct screen *screen, const struct track *track, const struct cursor *at,
		      struct lines *lines)
{
	struct buffer text = { 0 };
	struct span span = event_span(screen, at);
	FIELD(lines, "State", "%s for %s", state_name(at->row->state),
	      format_duration(span.to_ns - span.from_ns).text);
	add_waker(screen, track, *at, lines);
	add_neighbour(screen, *at, false, &text);
	buffer_add_text(&text, " before, and ");
	add_neighbour(screen, *at, true, &text);
	FIELD(lines, "Around it", "%s after", buffer_text(&text));
	buffer_free(&text);
	if (!isnan(at->row->value))
		FIELD(lines, "Priority", "%.0f (120 is normal, and lower is more urgent)",
		      at->row->value);
}

static void add_stack(struct screen *screen, const char *label, uint32_t stack, bool borrowed,
		      struct lines *lines)
{
	struct query everything = { .sources = screen->options->query.sources };
	struct frames frames = { screen->store, &everything, EFFORT_NONE, .has_jit = false };
	if (!stack || !frames_expand(&frames, stack))
		frames.stack.count = 0;
	else if (borrowed)
		FIELD(lines, label, "the stack of a like event before this one:");
	uint32_t own = frames.stack.count ? frames_own_site(&frames).function : 0;
	VEC_EACH(site, &frames.stack) {
		const struct function *function = frames_function(&frames, *site);
		lines_add(lines,
			  site->function == own  ? BOLD
			  : function->in_runtime ? DIM
						 : PLAIN,
			  "%s  (%s)", function->symbol, text_base_name(function->dso_path));
		lines_label(lines, site == frames.stack.items && !borrowed ? label : "");
	}
	frames_free(&frames);
}

static void add_wait(struct screen *screen, const struct wait *wait, struct lines *lines)
{
	struct holder holder = holder_of_wait(screen, wait);
	FIELD(lines, "Wait", "%s%s%s, since %s", wait->track->name,
	      wait->row->address ? " at " : "",
	      wait->row->address ? address_label(wait->row->address).text : "",
	      format_moment(wait->from_ns, US).text);
	uint32_t in_program = stack_without_kernel(screen->store, wait->row->stack);
	add_stack(screen, "Blocked at", in_program, wait->row->flags & ROW_BORROWED, lines);
	struct buffer kernel = { 0 };
	for (uint32_t at = wait->row->stack; at != in_program;
	     at = store_node(screen->store, at).parent)
		buffer_printf(
			&kernel, "%s%s", kernel.size ? " < " : "",
			store_function_name(screen->store,
					    store_location(screen->store,
							   store_node(screen->store, at).location)
						    .name));
	if (kernel.size)
		FIELD(lines, "In kernel", "%s", kernel.data);
	buffer_free(&kernel);
	add_stack(screen, "Unlocked", holder.stack, holder.borrowed, lines);
}

static void add_lock(struct screen *screen, const struct track *track, const struct cursor *at,
		     struct lines *lines)
{
	struct buffer waiters = { 0 };
	VEC_EACH(task, &screen->store->tasks) {
		struct wait wait = (*task)->process == track->task
					   ? wait_at(*task, at->row->time_ns)
					   : (struct wait){ 0 };
		if (wait.row && wait.row->address == at->row->address)
			buffer_printf(&waiters, "%s%s (%d)", waiters.size ? ", " : "",
				      (*task)->def.name, (*task)->def.tid);
	}
	FIELD(lines, "Address", "%s", address_label(at->row->address).text);
	FIELD(lines, "Waiters", "%s", waiters.size ? waiters.data : "not known");
	buffer_free(&waiters);
	struct holder holder = holder_of_step(track, *at);
	add_stack(screen, "Unlocked", holder.stack, holder.borrowed, lines);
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
	if (track_is_lock(track)) {
		add_lock(screen, track, at, lines);
		return;
	}
	if (row->cpu >= 0)
		add_cpu(screen, row, lines);
	if (track_has_role(track, LANETOP_ROLE_STATE))
		add_state(screen, track, at, lines);
	else if (!isnan(row->value))
		FIELD(lines, "Value", "%.15g %s", row->value, track_unit(track).text);

	const struct task *thread = track_has_role(track, LANETOP_ROLE_CPU)
					    ? store_thread_at(screen->store, row->tid, row->time_ns)
					    : track->task;
	if (thread)
		FIELD(lines, "Process",
		      task_is_thread(thread) ? "%s (%d), thread %s (%d)" : "%s (%d)",
		      thread->process->def.name, thread->def.pid, thread->def.name,
		      thread->def.tid);
	struct wait wait = wait_of_slice(screen, track, at);
	if (wait.row)
		add_wait(screen, &wait, lines);
	if (!row->stack && row->state == STATE_RUNNING)
		row = sample_in(screen, thread, span);
	if (row && row->stack) {
		FIELD(lines, "Stack", "at %s", format_moment(row->time_ns, US).text);
		add_stack(screen, "", row->stack, false, lines);
	}
}

static void add_tempo(const struct screen *screen, const struct track *track, struct lines *lines)
{
	struct span span = viewport_subject(&screen->view);
	struct tempo tempo = track_tempo(screen->store, track, span.from_ns,
					 MIN(span.to_ns, screen->store->end_ns));
	if (tempo.count)
		FIELD(lines, "In all", "%lld, or %.1f a second; %s on average, and %s at most",
		      (long long)tempo.count, tempo.per_second, format_duration(tempo.mean_ns).text,
		      format_duration(tempo.max_ns).text);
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
	if (track && !track_is_known(track) && track->def.kind == LANETOP_TRACK_SLICES)
		add_tempo(screen, track, lines);
	if (track && !track_is_known(track))
		FIELD(lines, "Plugin", "%s%s%s", track->source, track->role[0] ? ", as " : "",
		      track->role);
}

static void draw(struct screen *screen, struct rect area)
{
	struct lines lines = { 0 };
	gather(screen, &lines);
	lines_draw(screen, &lines, area);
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

const struct pane pane_details = { "Details", "Det", .draw = draw, .act = lines_scroll,
				   .find = find };
