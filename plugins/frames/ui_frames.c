/*
 * Frames of Android's UI framework. One lasts from "Choreographer#doFrame" on the UI thread to the
 * end of "DrawFrames" on the render thread. Since Android 12 both names end in the frame's number.
 */
#include <math.h>

#include "frames.h"

#define FRAMEWORK_KEY 1

static int64_t start_of(const struct process *process, double number, int64_t otherwise_ns)
{
	for (size_t back = 1; back <= MOST_BEGUN && back <= process->begun_count; back++) {
		const struct begun_frame *begun =
			&process->begun[(process->begun_count - back) % MOST_BEGUN];
		if (isnan(number) || begun->number == number)
			return begun->start_ns;
	}
	return otherwise_ns; /* the render thread animates by itself */
}

static void on_begin(struct thread *thread, const struct atrace_line *line, int64_t time_ns)
{
	struct process *process = (struct process *)thread->member.process;
	thread->depth++;
	if (strcmp(line->name, "Choreographer#doFrame") == 0) {
		process->begun[process->begun_count++ % MOST_BEGUN] =
			(struct begun_frame){ line->value, time_ns };
	} else if (strcmp(line->name, "DrawFrames") == 0 || strcmp(line->name, "DrawFrame") == 0) {
		thread->frame_depth = thread->depth;
		thread->frame_start_ns = start_of(process, line->value, time_ns);
		process->begun_count = isnan(line->value) ? 0 : process->begun_count;
	}
}

void ui_frames_on_atrace(void *user, const struct lanetop_perf_record *record)
{
	struct frames *frames = user;
	struct thread *thread = table_find(&frames->tasks.threads, (uint32_t)record->tid);
	if (record->type == LANETOP_PERF_BLIND)
		TABLE_EACH(member, member, &frames->tasks.threads)
			((struct thread *)member)->frame_depth = 0;
	if (record->type != LANETOP_PERF_SAMPLE || !thread)
		return;
	struct atrace_line line;
	atrace_parse(record, &frames->text, &line);
	if (line.kind == ATRACE_BEGIN)
		on_begin(thread, &line, record->time_ns);
	if (line.kind != ATRACE_END || !thread->depth || thread->depth-- != thread->frame_depth)
		return;
	thread->frame_depth = 0;
	surface_add_frame(
		frames,
		surface_for(frames, (struct process *)thread->member.process, FRAMEWORK_KEY,
			    "UI frames"),
		(struct frame){ thread->frame_start_ns, record->time_ns, .tid = record->tid });
}
