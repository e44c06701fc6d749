/*
 * A process is read when it is found and when it calls exec. It is read again about once a second,
 * but only if it has run, so that idle processes cost next to nothing.
 */
#include "scheduler/process_watch.h"

#include <pwd.h>
#include <sys/resource.h>

#include "base/period.h"
#include "base/system.h"
#include "target/details.h"
#include "target/status.h"

#define SHORTEST_PERIOD_NS SECOND
#define LONGEST_PERIOD_NS (5 * SECOND)
#define DUTY 2000 /* Polling may use one part in this many of a CPU. */
/* In a process with more threads than this, only the first is checked for what holds it up. */
#define MOST_THREADS_CHECKED 32

struct watched {
	int32_t pid;
	uint32_t details_track, polls_track;
	struct process_details details;
	uint64_t recorded_hash; /* of the details that were recorded last */
	int64_t cpu_ns;
	bool is_due; /* The present poll is to record the process. */
	struct hold_up hold_up;
};

static void free_watched(struct watched *watched)
{
	buffer_free(&watched->details.command);
	free(watched);
}

void process_watch_free(struct process_watch *watch)
{
	MAP_EACH_POINTER(struct watched, watched, &watch->processes)
		free_watched(watched);
	map_free(&watch->processes);
	map_free_pointers(&watch->user_names);
}

/* A user without a name goes by the number. Returns NULL if the user is not known. */
static const char *user_name(struct process_watch *watch, uid_t uid)
{
	struct map_slot *slot = uid == (uid_t)-1 ? NULL : map_insert(&watch->user_names, uid);
	if (slot && !slot->pointer) {
		char room[4096];
		struct passwd entry;
		struct passwd *found = NULL;
		getpwuid_r(uid, &entry, room, sizeof(room), &found);
		if (!found)
			snprintf(room, sizeof(room), "%u", uid);
		slot->pointer = strdup(found ? found->pw_name : room);
	}
	return slot ? slot->pointer : NULL;
}

static void emit(struct process_watch *watch, struct lanetop_record record)
{
	record.type = LANETOP_RECORD_SWITCH;
	tracks_emit(watch->run->tracks, journal_string(watch->run->journal, SOURCE_CORE), &record);
}

#define ARGUMENT(type, key, ...)                                               \
	(struct lanetop_argument)                                              \
	{                                                                      \
		sizeof(struct lanetop_argument), LANETOP_ARGUMENT_##type, key, \
		{                                                              \
			__VA_ARGS__                                            \
		}                                                              \
	}

static void record_details(struct process_watch *watch, struct watched *watched, int64_t time_ns)
{
	const struct process_details *details = &watched->details;
	const char *command = buffer_text(&details->command);
	const char *user = user_name(watch, details->uid);
	const int64_t numbers[] = { details->parent_pid, details->nice, details->uid };
	uint64_t hash = hash_text(hash_bytes(0, numbers, sizeof(numbers)), command);
	if (hash == watched->recorded_hash)
		return;
	watched->recorded_hash = hash;
	struct lanetop_argument arguments[4];
	uint32_t count = 0;
	if (details->parent_pid >= 0)
		arguments[count++] = ARGUMENT(INTEGER, KEY_PARENT, .integer = details->parent_pid);
	if (user) {
		arguments[count++] = ARGUMENT(INTEGER, KEY_NICE, .integer = details->nice);
		arguments[count++] = ARGUMENT(STRING, KEY_USER, .string = user);
	}
	if (*command)
		arguments[count++] = ARGUMENT(STRING, KEY_COMMAND, .string = command);
	emit(watch, (struct lanetop_record){ .track = watched->details_track,
					     .time_ns = time_ns,
					     .arguments = arguments,
					     .argument_count = count });
}

static void record_poll(struct process_watch *watch, const struct watched *watched, int64_t time_ns)
{
	const char *label = watched->details.is_stopped ? LABEL_STOPPED : watched->hold_up.call;
	emit(watch, (struct lanetop_record){ .track = watched->polls_track,
					     .time_ns = time_ns,
					     .flags = LANETOP_HAS_VALUE,
					     .value = (double)watched->cpu_ns,
					     .state = watched->hold_up.state,
					     .label = journal_string(watch->run->journal, label) });
}

static uint32_t declare(struct process_watch *watch, const struct process *process,
			const char *role)
{
	struct lanetop_track track = {
		.kind = LANETOP_TRACK_SLICES, .name = role, .role = role, .task = process->id
	};
	return tracks_declare(watch->run->tracks, journal_string(watch->run->journal, SOURCE_CORE),
			      &track);
}

/* A child begins as a copy of its parent, which is known even if the child has ended since. */
static void inherit(struct process_details *details, const struct watched *parent)
{
	details->parent_pid = parent->pid;
	details->nice = parent->details.nice;
	details->uid = parent->details.uid;
	buffer_add_text(&details->command, buffer_text(&parent->details.command));
}

static void begin(struct process_watch *watch, const struct target_event *event)
{
	const struct process *process = event->thread->process;
	const struct watched *parent =
		event->forked_from ? map_pointer(&watch->processes, event->forked_from->id) : NULL;
	struct watched *watched =
		map_find_or_allocate(&watch->processes, process->id, sizeof(*watched));
	if (!watched)
		return;
	*watched = (struct watched){ process->pid,
				     declare(watch, process, ROLE_PROCESS),
				     declare(watch, process, ROLE_PROCESS_POLLS),
				     { .parent_pid = -1, .uid = (uid_t)-1 },
				     .is_due = true };
	if (parent)
		inherit(&watched->details, parent);
	else
		details_read(watch->run->target, process->pid, &watched->details);
	if (event->type == LANETOP_TASK_FOUND && !watch->run->target->launch.pid)
		watched->cpu_ns = clock_process_cpu_ns(process->pid);
	record_details(watch, watched, event->time_ns);
	record_poll(watch, watched, event->time_ns);
}

void process_watch_on_task(struct process_watch *watch, const struct target_event *event)
{
	const struct process *process = event->thread->process;
	struct watched *watched = map_pointer(&watch->processes, process->id);
	if (!watched && event->type != LANETOP_TASK_END) {
		begin(watch, event);
	} else if (watched && event->type == LANETOP_TASK_EXEC) {
		buffer_truncate(&watched->details.command, 0);
		details_read(watch->run->target, process->pid, &watched->details);
		record_details(watch, watched, event->time_ns);
	} else if (watched && event->type == LANETOP_TASK_END && process->threads == 1) {
		map_remove(&watch->processes, process->id);
		free_watched(watched);
	}
}

/* Others can change the nice value and the parent of a process that does not run. */
static bool was_changed_by_others(const struct target *target, const struct watched *watched)
{
	int32_t parent = watched->details.parent_pid;
	return getpriority(PRIO_PROCESS, (id_t)watched->pid) != watched->details.nice ||
	       (parent > 0 && target->scope == SCOPE_MACHINE &&
		!map_find(&target->processes, (uint32_t)parent));
}

/* A blocked thread says more than a sleeping one. */
static void find_hold_ups(struct process_watch *watch)
{
	struct target *target = watch->run->target;
	MAP_EACH_POINTER(struct thread, thread, &target->threads) {
		const struct process *process = thread->process;
		if (process->threads > MOST_THREADS_CHECKED && thread->tid != process->pid)
			continue;
		struct watched *watched = map_pointer(&watch->processes, process->id);
		struct hold_up hold_up = watched && watched->is_due
						 ? details_hold_up(target, thread)
						 : (struct hold_up){ 0 };
		if (watched && hold_up.state > watched->hold_up.state)
			watched->hold_up = hold_up;
	}
}

void process_watch_poll(struct process_watch *watch, int64_t time_ns)
{
	const struct target *target = watch->run->target;
	int64_t before_ns = clock_thread_cpu_ns();
	MAP_EACH_POINTER(struct watched, watched, &watch->processes) {
		struct process *process = map_pointer(&target->processes, (uint32_t)watched->pid);
		int64_t cpu_ns = process ? target_read_clock_ns(process) : 0;
		watched->is_due |=
			cpu_ns != watched->cpu_ns || was_changed_by_others(target, watched);
		watched->is_due = watched->is_due && cpu_ns &&
				  details_read(target, watched->pid, &watched->details);
		if (watched->is_due) {
			watched->cpu_ns = cpu_ns;
			watched->hold_up = (struct hold_up){ 0 };
		}
	}
	find_hold_ups(watch);
	MAP_EACH_POINTER(struct watched, watched, &watch->processes)
		if (watched->is_due) {
			record_details(watch, watched, time_ns);
			record_poll(watch, watched, time_ns);
			watched->is_due = false;
		}
	int64_t period_ns = (clock_thread_cpu_ns() - before_ns) * DUTY;
	period_ns = CLAMP(period_ns, SHORTEST_PERIOD_NS, LONGEST_PERIOD_NS);
	watch->due_ns = period_next_multiple_ns(SECOND, clock_now_ns() + period_ns - SECOND);
}
