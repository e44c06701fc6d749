/* A pause that samples have found is held back for a moment, since the next may extend it. */
#include "scheduler/pause_watch.h"

struct paused_process {
	uint32_t track;
	bool is_estimated;
	int64_t last_end_ns;
};

struct delivery {
	struct pause_watch *watch;
	uint32_t process;
};

static void record(void *user, const struct pause *pause)
{
	const struct delivery *delivery = user;
	const struct run *run = delivery->watch->run;
	uint32_t source = journal_string(run->journal, SOURCE_CORE);
	struct paused_process *known = map_find_or_allocate(&delivery->watch->processes,
							    delivery->process, sizeof(*known));
	if (!known || run->state != RUN_COLLECTING)
		return;
	if (!known->track || pause->is_estimate > known->is_estimated) {
		known->is_estimated = pause->is_estimate;
		known->track =
			tracks_declare(run->tracks, source,
				       &(struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
								.name = "GC pauses",
								.role = LANETOP_ROLE_GC_PAUSE,
								.task = delivery->process,
								.estimated = pause->is_estimate });
	}
	struct lanetop_record slice = { .type = LANETOP_RECORD_BEGIN,
					.track = known->track,
					.time_ns = MAX(pause->from_ns, known->last_end_ns),
					.label = journal_string(run->journal, pause->label) };
	tracks_emit(run->tracks, source, &slice);
	known->last_end_ns = slice.time_ns + pause->to_ns - pause->from_ns;
	tracks_emit(run->tracks, source,
		    &(struct lanetop_record){ .type = LANETOP_RECORD_END,
					      .track = known->track,
					      .time_ns = known->last_end_ns });
}

static void poll_process(struct pause_watch *watch, uint32_t process, int64_t until_ns)
{
	const struct space *space = stacks_space(watch->run->stacks, process);
	if (space && space->runtime)
		runtime_take_pauses(space->runtime, until_ns, record,
				    &(struct delivery){ watch, process });
}

void pause_watch_poll(struct pause_watch *watch, int64_t until_ns)
{
	MAP_EACH_POINTER(const struct process, process, &watch->run->target->processes)
		poll_process(watch, process->id, until_ns - RUNTIME_PAUSE_GAP_NS);
}

void pause_watch_on_task(struct pause_watch *watch, const struct target_event *event)
{
	const struct process *process = event->thread->process;
	if (event->type != LANETOP_TASK_END || process->threads != 1)
		return;
	poll_process(watch, process->id, INT64_MAX);
	free(map_pointer(&watch->processes, process->id));
	map_remove(&watch->processes, process->id);
}

void pause_watch_free(struct pause_watch *watch)
{
	map_free_pointers(&watch->processes);
}
