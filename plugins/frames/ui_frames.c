/*
 * A frame lasts from the start of "Choreographer#doFrame" on the UI thread to the end of
 * "DrawFrames" on the render thread. Since Android 12, both names end with the frame's number.
 */
#include "ui_frames.h"

#define FRAMEWORK_KEY 1

static int64_t start_of(const struct process *process, double number, int64_t otherwise_ns)
{
	for (size_t back = 1; back <= MOST_BEGUN && back <= process->begun_count; back++) {
		const struct begun_frame *begun =
			&process->begun[(process->begun_count - back) % MOST_BEGUN];
		if (isnan(number) || begun->number == number)
			return begun->start_ns;
	}
	return otherwise_ns; /* the render thread can animate without the UI thread */
}

static void on_begin(struct thread *thread, const struct atrace_line *line, int64_t time_ns)
{
	struct process *process = thread->task.process;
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

static void on_atrace(void *user, const struct lanetop_perf_record *record)
{
	struct ui_frames *ui = user;
	struct thread *thread = task_table_thread(ui->tasks, record->tid);
	if (record->type == LANETOP_PERF_BLIND)
		MAP_EACH_POINTER(struct thread, each, &ui->tasks->threads)
			each->frame_depth = 0;
	if (record->type != LANETOP_PERF_SAMPLE || !thread)
		return;
	struct atrace_line line;
	atrace_parse(record, &ui->text, &line);
	if (line.kind == ATRACE_BEGIN)
		on_begin(thread, &line, record->time_ns);
	if (line.kind != ATRACE_END || !thread->depth || thread->depth-- != thread->frame_depth)
		return;
	thread->frame_depth = 0;
	surface_add_frame(
		surface_for(ui->host, thread->task.process, FRAMEWORK_KEY, "UI frames"),
		(struct frame){ thread->frame_start_ns, record->time_ns, .tid = record->tid });
}

void ui_frames_open(struct ui_frames *ui)
{
	const char *refusal;
	if (atrace_open(ui->host, on_atrace, ui, &ui->text, &refusal) != 0)
		host_note(ui->host, LANETOP_ROLE_FRAME, "The framework's frames are not seen: %s.",
			  refusal);
}
