#include "framework.h"

#define FRAMEWORK_KEY 1

static void add_frame(struct framework *framework, struct process *process, struct ui_frame frame)
{
	if (frame.end_ns)
		surface_add_frame(surface_for(framework->host, process, FRAMEWORK_KEY, "UI frames"),
				  (struct frame){ frame.start_ns, frame.end_ns, .tid = frame.tid });
}

static void on_atrace(void *user, const struct lanetop_perf_record *record)
{
	struct framework *framework = user;
	struct thread *thread = task_table_thread(framework->tasks, record->tid);
	if (record->type == LANETOP_PERF_BLIND)
		MAP_EACH_POINTER(struct thread, each, &framework->tasks->threads)
			each->ui.draw_depth = 0;
	if (record->type != LANETOP_PERF_SAMPLE || !thread)
		return;
	struct process *process = thread->task.process;
	struct atrace_line line;
	atrace_parse(record, &framework->text, &line);
	if (line.kind == ATRACE_BEGIN)
		ui_frames_begin(&process->ui, &thread->ui, ui_marker_of(line.name), line.value,
				record->time_ns);
	else if (line.kind == ATRACE_END)
		add_frame(framework, process,
			  ui_frames_end(&process->ui, &thread->ui, record->tid, record->time_ns));
}

void framework_open(struct framework *framework)
{
	const char *refusal;
	if (atrace_open(framework->host, on_atrace, framework, &framework->text, &refusal) != 0)
		host_note(framework->host, LANETOP_ROLE_FRAME,
			  "The framework's frames are not seen: %s.", refusal);
}

void framework_flush(struct framework *framework, int64_t before_ns)
{
	MAP_EACH_POINTER(struct process, process, &framework->tasks->processes)
		add_frame(framework, process, ui_frames_take(&process->ui, before_ns));
}
