/* Keeps the threads, and emits their slices and those of the CPU lanes. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "states.h"

static uint32_t declare(struct states *states, struct lanetop_track track)
{
	track.size = sizeof(track);
	track.kind = LANETOP_TRACK_SLICES;
	return states->host->track(states->host, &track);
}

static void emit(struct states *states, struct lanetop_record record)
{
	record.size = sizeof(record);
	states->host->emit(states->host, &record, 1);
}

int slices_open(struct states *states)
{
	states->cpu_count = (size_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	states->cpus = calloc(states->cpu_count, sizeof(*states->cpus));
	if (!states->cpus)
		return -ENOMEM;
	for (uint32_t cpu = 0; cpu < states->cpu_count; cpu++) {
		char name[16];
		snprintf(name, sizeof(name), "cpu%u", cpu);
		states->cpus[cpu].track =
			declare(states, (struct lanetop_track){ .name = name,
								.role = LANETOP_ROLE_CPU,
								.flags = LANETOP_HAS_CPU,
								.cpu = cpu,
								.estimated = states->estimated &
									     1U << RUNNING });
	}
	return 0;
}

struct thread *slices_add_thread(struct states *states, const struct lanetop_task_event *event)
{
	if (states->count == states->capacity) {
		size_t capacity = MAX(states->capacity * 2, 16);
		struct thread **threads =
			realloc(states->threads, capacity * sizeof(struct thread *));
		if (!threads)
			return NULL;
		states->threads = threads;
		states->capacity = capacity;
	}
	struct thread *thread = malloc(sizeof(*thread));
	if (!thread || states->tasks->set_data(states->host, event->task, thread) != 0) {
		free(thread);
		return NULL;
	}
	*thread = (struct thread){
		.task = event->task,
		.tid = event->tid,
		.index = states->count,
		.priority = NO_PRIORITY,
		.slice = { .cpu = -1, .start_ns = event->time_ns },
		.sleep_kind = SLEEPING,
		.sighted_kind = SLEEPING,
		.track = declare(states, (struct lanetop_track){ .name = "state",
								 .role = LANETOP_ROLE_STATE,
								 .task = event->task,
								 .estimated = states->estimated })
	};
	states->threads[states->count++] = thread;
	return thread;
}

void slices_remove_thread(struct states *states, struct thread *thread)
{
	states->threads[thread->index] = states->threads[--states->count];
	states->threads[thread->index]->index = thread->index;
	free(thread);
}

static struct cpu_lane *lane_of(struct states *states, int32_t cpu)
{
	return cpu >= 0 && (size_t)cpu < states->cpu_count ? &states->cpus[cpu] : NULL;
}

void slices_put_on_cpu(struct states *states, const struct thread *thread, int32_t cpu,
		       int64_t time_ns)
{
	struct cpu_lane *lane = lane_of(states, cpu);
	if (!lane)
		return;
	lane->runner = thread;
	emit(states, (struct lanetop_record){ .type = LANETOP_RECORD_SWITCH,
					      .track = lane->track,
					      .time_ns = time_ns,
					      .state = RUNNING,
					      .flags = LANETOP_HAS_CPU,
					      .cpu = (uint32_t)cpu,
					      .tid = thread->tid });
}

void slices_clear_cpu(struct states *states, struct cpu_lane *lane, int64_t time_ns)
{
	lane->runner = NULL;
	emit(states, (struct lanetop_record){ .type = LANETOP_RECORD_END,
					      .track = lane->track,
					      .time_ns = time_ns });
}

void slices_flush(struct states *states, struct thread *thread)
{
	const struct slice *slice = &thread->slice;
	if (thread->emitted || slice->state == UNKNOWN)
		return;
	thread->emitted = true;
	emit(states, (struct lanetop_record){
			     .type = LANETOP_RECORD_SWITCH,
			     .track = thread->track,
			     .time_ns = slice->start_ns,
			     .state = slice->state,
			     .flags = (slice->cpu >= 0 ? LANETOP_HAS_CPU : 0) |
				      (thread->priority != NO_PRIORITY ? LANETOP_HAS_VALUE : 0),
			     .cpu = (uint32_t)slice->cpu,
			     .value = thread->priority,
			     .tid = slice->waker });
	if (slice->state == RUNNING && states->method != BY_POLLING)
		slices_put_on_cpu(states, thread, slice->cpu, slice->start_ns);
}

void slices_enter(struct states *states, struct thread *thread, struct slice slice)
{
	slices_flush(states, thread);
	struct cpu_lane *lane = lane_of(states, thread->slice.cpu);
	if (lane && lane->runner == thread)
		slices_clear_cpu(states, lane, slice.start_ns);
	if (slice.state == UNKNOWN && thread->emitted)
		emit(states, (struct lanetop_record){ .type = LANETOP_RECORD_END,
						      .track = thread->track,
						      .time_ns = slice.start_ns });
	thread->slice = slice;
	thread->emitted = false;
}

bool slices_look(struct states *states, struct thread *thread, uint32_t parts)
{
	struct lanetop_task_status status = { .size = sizeof(status) };
	if (states->tasks->status(states->host, thread->task, parts, &status) != 0)
		return false;
	if (parts & LANETOP_STATUS_STATE) {
		thread->seen.state = status.state;
		thread->seen.cpu = status.cpu;
		thread->priority = status.priority;
	}
	if (parts & LANETOP_STATUS_TIMES) {
		thread->seen.running_ns = status.running_ns;
		thread->seen.runnable_ns = status.runnable_ns;
	}
	return true;
}
