/*
 * Events for the whole machine, a cgroup, or a target with too many threads. Where that is
 * permitted they are on each CPU. Otherwise the user's own threads get them once they are seen to
 * run: to open them on every idle thread would take seconds, and more descriptors than there are.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "perf/sampling/source.h"
#include "target/permission.h"

#define LONGEST_IDLE_NS (10 * SECOND)
#define USUAL_EVENTS 5
#define MOST_NEW_THREADS 64 /* in one round */

static bool fits_on_threads(const struct perf *perf)
{
	task_list tasks = { 0 };
	target_list(perf->options.target, &tasks);
	size_t count = tasks.count;
	VEC_FREE(&tasks);
	return count <= 1 || count * perf->cpus.count * USUAL_EVENTS <= (size_t)getdtablesize() / 2;
}

enum reach perf_choose_reach(const struct perf *perf)
{
	struct perf_event_attr attr = attr_dummy();
	if (perf->options.target->scope == SCOPE_TREE && fits_on_threads(perf))
		return REACH_THREADS;
	int fd = attr_open(&attr, -1, MAX(sched_getcpu(), 0));
	if (fd >= 0)
		close(fd);
	return fd >= 0 ? REACH_CPUS : REACH_BUSY;
}

int follow_check(const struct event *event, struct error *error)
{
	return event->stream == STREAM_SAMPLES || event->stream == STREAM_TASKS
		       ? 0
		       : error_set(error, -EACCES, "the switches of so many threads need root; %s",
				   system_root_remedy());
}

static void follow(struct perf *perf, struct event *event, const struct thread *thread)
{
	size_t first = event->descriptors.count;
	int err = event_open_on_cpus(perf, event, thread->tid);
	for (size_t i = first; i < event->descriptors.count; i++) {
		event->descriptors.items[i]->thread = thread->id;
		descriptor_enable(event->descriptors.items[i],
				  perf->running || event->stream == STREAM_TASKS);
	}
	/* What it mapped while nobody listened. */
	if (!err && event->stream == STREAM_TASKS)
		stacks_forget(perf->options.stacks, thread->process->id);
}

static void drop_idle(struct perf *perf, struct event *event, int64_t busy_since_ns)
{
	size_t kept = 0;
	VEC_EACH(descriptor, &event->descriptors) {
		const struct thread *thread =
			map_pointer(&perf->options.target->threads_by_id, (*descriptor)->thread);
		if (thread && thread->busy_ns >= busy_since_ns) {
			event->descriptors.items[kept++] = *descriptor;
		} else {
			map_remove(&event->followed, (*descriptor)->thread);
			descriptor_free(perf, *descriptor);
		}
	}
	event->descriptors.count = kept;
}

/* The rest of the descriptors are for reading /proc and the programs' files. */
static bool has_room(const struct perf *perf)
{
	return perf->descriptors.count + perf->events.count * perf->cpus.count <=
	       (size_t)getdtablesize() / 3;
}

void perf_follow_busy(struct perf *perf, int64_t refreshed_ns)
{
	if (perf->reach != REACH_BUSY)
		return;
	int64_t busy_since_ns = has_room(perf) ? refreshed_ns - LONGEST_IDLE_NS : refreshed_ns;
	VEC_EACH(event, &perf->events)
		drop_idle(perf, *event, busy_since_ns);
	size_t opened = 0;
	MAP_EACH(slot, &perf->options.target->threads) {
		const struct thread *thread = slot->pointer;
		if (thread->busy_ns != refreshed_ns || opened == MOST_NEW_THREADS ||
		    !procfs_may_inspect(thread->process->pid))
			continue;
		bool fits = has_room(perf);
		bool is_new = false;
		VEC_EACH(event, &perf->events)
			if (!(*event)->traced && !map_find(&(*event)->followed, thread->id) &&
			    (is_new = true) && fits && map_insert(&(*event)->followed, thread->id))
				follow(perf, *event, thread);
		opened += is_new;
		if (is_new && !fits)
			perf_note(perf, LANETOP_ROLE_SAMPLE,
				  "Some busy threads have no samples, for want of descriptors; "
				  "raise ulimit -n, or %s.",
				  system_root_remedy());
	}
}

bool perf_tells_of_all_tasks(const struct perf *perf)
{
	return perf->reach == REACH_THREADS ||
	       (perf->reach == REACH_CPUS && perf->options.target->scope != SCOPE_CGROUP);
}
