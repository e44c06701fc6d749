/* The Details pane: everything that is known about the current lane's event at the cursor. */

#include "base/text.h"
#include "query/stacks/stack_reader.h"
#include "query/tracks.h"
#include "tui/lanes/describe.h"
#include "tui/lanes/events.h"
#include "tui/panes/pane.h"

#define FIELD(lines, label, ...) lines_add_labelled(lines, label, PLAIN, __VA_ARGS__)

/* Returns a text such as "sleeping for 12.5ms". */
static struct label state_at(const struct store *store, struct cursor at)
{
	if (!at.row || at.row->state == STATE_NONE)
		return (struct label){ "an unknown state" };
	struct time_span span = event_span(store, &at);
	return label_printf("%s for %s", state_name(at.row->state),
			    format_duration(span.to_ns - span.from_ns).text);
}

static void add_cpu(const struct pane *pane, const struct row *row, struct lines *lines)
{
	int64_t khz = cpu_frequency_khz(pane->store, row->cpu, row->time_ns);
	if (khz)
		FIELD(lines, "CPU", "%d, at %.0f MHz", row->cpu, (double)khz / 1000);
	else
		FIELD(lines, "CPU", "%d, at an unknown frequency", row->cpu);
}

static void add_waker(const struct pane *pane, const struct track *track, struct cursor at,
		      struct lines *lines)
{
	SCOPED(buffer_free) struct buffer name = { 0 };
	const struct row *woken = event_wake_up(track, at);
	int32_t tid = woken ? event_thread(pane->store, track, woken) : 0;
	/*
	 * Step back to the slice before the runnable one, to see whether the thread was preempted.
	 */
	if (at.row->state == STATE_RUNNING)
		cursor_previous(&at);
	if (at.row && at.row->state == STATE_RUNNABLE)
		cursor_previous(&at);
	if (tid > 0) {
		thread_describe(pane->store, tid, woken->time_ns, &name);
		FIELD(lines, "Woken by", "%s at %s; press %s to go there", buffer_text(&name),
		      format_moment(woken->time_ns, US).text, ui_key(pane->ui, ACTION_WAKER).text);
	} else if (woken && woken->state == STATE_RUNNABLE && at.row &&
		   at.row->state == STATE_RUNNING) {
		FIELD(lines, "Woken by", "no thread; it was preempted");
	} else if (track_estimates(track, STATE_RUNNABLE)) {
		FIELD(lines, "Woken by", "not collected (see Notes)");
	} else if (woken) {
		FIELD(lines, "Woken by", "a timer or a device, and no thread of the target");
	}
}

static void add_state(const struct pane *pane, const struct track *track, const struct cursor *at,
		      struct lines *lines)
{
	struct cursor before = *at;
	struct cursor after = *at;
	cursor_previous(&before);
	cursor_next(&after);
	FIELD(lines, "State", "%s", state_at(pane->store, *at).text);
	add_waker(pane, track, *at, lines);
	FIELD(lines, "Around it", "%s before, and %s after", state_at(pane->store, before).text,
	      state_at(pane->store, after).text);
	if (!isnan(at->row->value))
		FIELD(lines, "Priority", "%.0f (120 is normal, and lower is more urgent)",
		      at->row->value);
}

static void add_stack(const struct pane *pane, const char *label, uint32_t stack, bool borrowed,
		      struct lines *lines)
{
	struct query everything = { .sources = pane->selection->initial->sources };
	SCOPED(stack_reader_free)
	struct stack_reader reader = { pane->store, &everything, .effort = EFFORT_NONE };
	if (!stack || !stack_read(&reader, stack))
		return;
	if (borrowed)
		FIELD(lines, label, "the stack of an earlier, similar event:");
	uint32_t call_site = stack_call_site(&reader)->function;
	VEC_EACH(stack_frame, &reader.stack) {
		const struct function *function = function_of(&reader, *stack_frame);
		unsigned style = frame_is_own_code(stack_frame->traits) ? PLAIN : DIM;
		bool has_label = stack_frame == reader.stack.items && !borrowed;
		lines_add_labelled(lines, has_label ? label : "",
				   stack_frame->function == call_site ? BOLD : style, "%s  (%s)",
				   function->symbol, text_base_name(function->dso_path));
	}
}

static void add_wait(const struct pane *pane, const struct wait *wait, struct lines *lines)
{
	struct holder holder = holder_of_wait(pane->store, pane->selection->view.cursor_ns, wait);
	FIELD(lines, "Wait", "%s%s%s, since %s", wait->track->name,
	      wait->row->address ? " at " : "",
	      wait->row->address ? address_label(wait->row->address).text : "",
	      format_moment(wait->from_ns, US).text);
	uint32_t in_program = stack_without_kernel(pane->store, wait->row->stack);
	add_stack(pane, "Blocked at", in_program, wait->row->flags & ROW_BORROWED, lines);
	SCOPED(buffer_free) struct buffer kernel = { 0 };
	for (uint32_t at = wait->row->stack; at != in_program;
	     at = store_node(pane->store, at).parent)
		buffer_printf(&kernel, "%s%s", kernel.size ? " < " : "",
			      store_function_name(pane->store, stack_leaf_name(pane->store, at)));
	if (kernel.size)
		FIELD(lines, "In kernel", "%s", kernel.data);
	add_stack(pane, "Unlocked", holder.stack, holder.borrowed, lines);
}

static void add_lock(const struct pane *pane, const struct track *track, const struct cursor *at,
		     struct lines *lines)
{
	SCOPED(buffer_free) struct buffer waiters = { 0 };
	VEC_EACH(task, &pane->store->tasks) {
		if ((*task)->process != track->task)
			continue;
		struct wait wait = wait_at(*task, at->row->time_ns);
		if (wait.row && wait.row->address == at->row->address)
			buffer_printf(&waiters, "%s%s (%d)", waiters.size ? ", " : "",
				      (*task)->def.name, (*task)->def.tid);
	}
	FIELD(lines, "Address", "%s", address_label(at->row->address).text);
	FIELD(lines, "Waiters", "%s", waiters.size ? waiters.data : "not known");
	struct holder holder = holder_of_step(track, *at);
	add_stack(pane, "Unlocked", holder.stack, holder.borrowed, lines);
}

/*
 * Returns the first sample of a running slice that is after the cursor, or else the slice's last
 * sample.
 */
static const struct row *sample_in(const struct pane *pane, const struct task *thread,
				   struct time_span span)
{
	const struct track *samples = thread ? task_track(thread, LANETOP_ROLE_SAMPLE) : NULL;
	if (!samples)
		return NULL;
	int64_t from_ns = MAX(span.from_ns, pane->selection->view.cursor_ns);
	const struct row *row = series_from(&samples->series, from_ns).row;
	if (!row || row->time_ns >= span.to_ns)
		row = series_at(&samples->series, span.to_ns).row;
	return row && row->time_ns >= span.from_ns ? row : NULL;
}

static void add_event(const struct pane *pane, const struct track *track, const struct cursor *at,
		      struct lines *lines)
{
	const struct row *row = at->row;
	struct time_span span = event_span(pane->store, at);
	const char *remark = cursor_end_ns(at) == FOREVER ? ", and it has not ended" : "";
	if (track->series.steps)
		FIELD(lines, "Time", "%s to %s%s", format_moment(span.from_ns, US).text,
		      format_moment(span.to_ns, US).text,
		      track_estimates(track, row->state) ? ", estimated (see Notes)" : remark);
	else
		FIELD(lines, "Time", "%s", format_moment(row->time_ns, US).text);
	if (track->series.steps && span.from_ns > pane->selection->view.cursor_ns)
		FIELD(lines, "", "This is the longest slice in the cursor's column.");
	if (track_is_lock(track)) {
		add_lock(pane, track, at, lines);
		return;
	}
	if (row->cpu >= 0)
		add_cpu(pane, row, lines);
	if (track_has_role(track, LANETOP_ROLE_STATE))
		add_state(pane, track, at, lines);
	else if (!isnan(row->value))
		FIELD(lines, "Value", "%.15g %s", row->value, track_unit(track).text);

	const struct task *thread = track_has_role(track, LANETOP_ROLE_CPU)
					    ? store_thread_at(pane->store, row->tid, row->time_ns)
					    : track->task;
	if (thread)
		FIELD(lines, "Process",
		      task_is_thread(thread) ? "%s (%d), thread %s (%d)" : "%s (%d)",
		      thread->process->def.name, thread->def.pid, thread->def.name,
		      thread->def.tid);
	struct wait wait = wait_of_slice(pane->store, pane->selection->view.cursor_ns, track, at);
	if (wait.row)
		add_wait(pane, &wait, lines);
	if (!row->stack && row->state == STATE_RUNNING)
		row = sample_in(pane, thread, span);
	if (row && row->stack) {
		FIELD(lines, "Stack", "at %s", format_moment(row->time_ns, US).text);
		add_stack(pane, "", row->stack, false, lines);
	}
}

static void add_activity(const struct pane *pane, const struct track *track, struct lines *lines)
{
	struct time_span span = viewport_selected_past(&pane->selection->view);
	struct query range = { .from_ns = span.from_ns, .to_ns = span.to_ns };
	struct track_activity activity = track_activity(pane->store, &range, track);
	if (activity.count)
		FIELD(lines, "In all", "%lld, or %.1f a second; %s on average, and %s at most",
		      (long long)activity.count, activity.per_second,
		      format_duration(activity.mean_ns).text,
		      format_duration(activity.max_ns).text);
}

static void write_text(const struct pane *pane, struct lines *lines)
{
	const struct lane *lane = pane->lane;
	const struct track *track = lane_events(lane);
	SCOPED(buffer_free) struct buffer sentence = { 0 };
	lane_describe(pane->store, &pane->selection->view, pane->ui, lane, &sentence);
	lines_add(lines, BOLD, "%s", buffer_text(&sentence));
	struct cursor at = track ? event_at_cursor(pane->store, &pane->selection->view, track)
				 : (struct cursor){ 0 };
	if (at.row)
		add_event(pane, track, &at, lines);
	if (lane && lane->task && !at.row) {
		const struct task_def *task = &lane->task->def;
		FIELD(lines, "Seen from", "%s", format_moment(task->start_ns, US).text);
		FIELD(lines, "Ended", "%s",
		      task->end_ns == FOREVER ? "not during the run"
					      : format_moment(task->end_ns, US).text);
	}
	if (track && !track_is_known(track) && track->def.kind == LANETOP_TRACK_SLICES)
		add_activity(pane, track, lines);
	if (track && !track_is_known(track))
		FIELD(lines, "Plugin", "%s%s%s", track->source, track->role[0] ? ", as " : "",
		      track->role);
}

const struct pane_type pane_details = {
	TAB_DETAILS,
	{ "Under the cursor" },
	.write = write_text,
};
