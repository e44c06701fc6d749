/*
 * Thread states, CPU lanes and waits from a perf.data. Switch records say when a thread ran. The
 * scheduler's tracepoints add the kind of a sleep, its stack and the wake-up, and can stand alone.
 */
#include <stdio.h>

#include "import/perf/replay.h"

#define KERNEL_UNINTERRUPTIBLE 0x2
#define KERNEL_ASLEEP 0xff
#define KERNEL_IN_INTERRUPT 0x18
#define OFF_CPU (1U << STATE_RUNNABLE | 1U << STATE_SLEEPING | 1U << STATE_BLOCKED)

static bool is_named(const struct file_event *event, const char *name)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT &&
	       strncmp(event->name, name, strlen(name)) == 0 &&
	       (!event->name[strlen(name)] || event->name[strlen(name)] == ':');
}

static bool is_switch(const struct file_event *event)
{
	return is_named(event, "sched:sched_switch") ||
	       (event->attr.type == PERF_TYPE_SOFTWARE &&
		event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES && !event->attr.freq &&
		event->attr.sample_period == 1);
}

static bool is_wake_up(const struct file_event *event)
{
	return is_named(event, "sched:sched_waking") || is_named(event, "sched:sched_wakeup");
}

/* An event on chosen threads sees them stop, and neither their restart nor a stranger's wake-up. */
static uint32_t estimated_states(const struct replay *replay)
{
	if (!replay->has_switch_records && !(replay->file.is_wide && replay->has_switch_tracepoint))
		return OFF_CPU | 1U << STATE_RUNNING;
	return replay->file.is_wide && replay->has_wake_ups && replay->has_switch_tracepoint
		       ? 0
		       : OFF_CPU;
}

static uint32_t declare_waits(struct replay *replay, const char *kind, uint32_t task)
{
	return replay_declare(replay,
			      (struct lanetop_track){
				      .kind = LANETOP_TRACK_SLICES,
				      .name = kind,
				      .role = LANETOP_ROLE_WAIT,
				      .task = task,
				      .estimated = estimated_states(replay) >> STATE_RUNNING & 1 });
}

void states_begin(struct replay *replay)
{
	bool has_switches = false;
	bool has_stacks = false;
	VEC_EACH(entry, &replay->file.events) {
		const struct file_event *event = *entry;
		replay->has_switch_records |= event->attr.context_switch;
		replay->has_switch_tracepoint |= is_switch(event) && event->tracepoint;
		replay->has_wake_ups |= is_wake_up(event) && event->tracepoint;
		has_switches |= is_switch(event);
		has_stacks |= is_switch(event) && event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	}
	replay->follows_states = has_switches || replay->has_switch_records;
	if (has_stacks) {
		declare_waits(replay, "waits", 0);
		replay_note(replay, LANETOP_ROLE_WAIT,
			    "This file says where threads waited, but not for what; `lanetop "
			    "record` names locks, holders and files.");
	}
	if (!replay->follows_states)
		replay_note(replay, LANETOP_ROLE_STATE,
			    "This file has no thread states; record with %s.",
			    replay->file.is_simpleperf ? "--trace-offcpu" : "--switch-events");
	else if (estimated_states(replay) >> STATE_RUNNING & 1)
		replay_note(replay, LANETOP_ROLE_STATE,
			    "This file does not say when threads ran again, so each counts as "
			    "asleep until its next sample; record with --switch-events.");
	else if (estimated_states(replay))
		replay_note(replay, LANETOP_ROLE_STATE,
			    "This file lacks wake-ups, so a wait for a CPU after one can count as "
			    "sleep; `perf sched record` has all of them.");
}

static void emit(struct replay *replay, struct lanetop_record record)
{
	tracks_emit(&replay->tracks, replay->source, &record);
}

static void mark_cpu(struct replay *replay, int32_t cpu, int32_t tid, int64_t time_ns)
{
	struct map_slot *slot = cpu < 0 ? NULL : map_insert(&replay->cpu_tracks, (uint64_t)cpu);
	char name[16];
	if (!slot)
		return;
	if (!slot->number) {
		snprintf(name, sizeof(name), "cpu%d", cpu);
		slot->number = replay_declare(
			replay, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
							.name = name,
							.role = LANETOP_ROLE_CPU,
							.flags = LANETOP_HAS_CPU,
							.cpu = (uint32_t)cpu,
							.estimated = estimated_states(replay) &
								     1U << STATE_RUNNING });
	}
	emit(replay,
	     (struct lanetop_record){ .type = tid ? LANETOP_RECORD_SWITCH : LANETOP_RECORD_END,
				      .time_ns = time_ns,
				      .track = (uint32_t)slot->number,
				      .flags = LANETOP_HAS_CPU,
				      .state = STATE_RUNNING,
				      .cpu = (uint32_t)cpu,
				      .tid = tid });
}

struct change {
	uint32_t state; /* 0 if it is not known */
	int64_t time_ns;
	int32_t cpu, waker;
};

static void enter(struct replay *replay, const struct thread *thread, struct change change)
{
	struct activity *activity = activity_of(replay, thread);
	bool runs = change.state == STATE_RUNNING;
	if (!activity->track && change.state)
		activity->track = replay_declare(
			replay, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
							.name = "state",
							.role = LANETOP_ROLE_STATE,
							.task = thread->id,
							.estimated = estimated_states(replay) });
	if (activity->state == STATE_RUNNING)
		mark_cpu(replay, activity->cpu, 0, change.time_ns);
	if (runs)
		mark_cpu(replay, change.cpu, thread->tid, change.time_ns);
	if (activity->wait_track && (runs || !change.state)) {
		emit(replay, (struct lanetop_record){ .type = LANETOP_RECORD_END,
						      .time_ns = change.time_ns,
						      .track = activity->wait_track });
		activity->wait_track = 0;
	}
	emit(replay, (struct lanetop_record){
			     .type = change.state ? LANETOP_RECORD_SWITCH : LANETOP_RECORD_END,
			     .time_ns = change.time_ns,
			     .value = activity->priority,
			     .track = activity->track,
			     .flags = (runs && change.cpu >= 0 ? LANETOP_HAS_CPU : 0) |
				      (activity->priority ? LANETOP_HAS_VALUE : 0),
			     .state = change.state,
			     .cpu = (uint32_t)change.cpu,
			     .tid = change.waker });
	activity->state = change.state;
	activity->cpu = change.cpu;
	activity->since_ns = change.time_ns;
}

static void start_running(struct replay *replay, const struct thread *thread, int32_t cpu)
{
	struct activity *activity = activity_of(replay, thread);
	if (activity)
		enter(replay, thread, (struct change){ STATE_RUNNING, replay->now_ns, cpu, 0 });
}

/* If every switch is seen, one that has had none has run all along. */
static void see_running(struct replay *replay, const struct thread *thread, int32_t cpu)
{
	const struct activity *activity = activity_of(replay, thread);
	bool sees_all = !(estimated_states(replay) >> STATE_RUNNING & 1) && !replay->ids_differ;
	if (!activity->state && (sees_all || replay->has_switch_records))
		enter(replay, thread, (struct change){ STATE_RUNNING, activity->since_ns, cpu, 0 });
	else if (activity->state != STATE_RUNNING && !replay->has_switch_records)
		start_running(replay, thread, cpu);
}

static void stop_running(struct replay *replay, const struct thread *thread, int32_t cpu,
			 bool preempted)
{
	struct activity *activity = activity_of(replay, thread);
	see_running(replay, thread, cpu);
	uint32_t state = preempted              ? STATE_RUNNABLE
			 : activity->next_state ? activity->next_state
						: STATE_SLEEPING;
	enter(replay, thread,
	      (struct change){ activity->exit_ns && state == STATE_SLEEPING ? 0 : state,
			       replay->now_ns, -1, 0 });
	if (activity->stack && activity->state) {
		if (activity->wait_track)
			emit(replay, (struct lanetop_record){ .type = LANETOP_RECORD_END,
							      .time_ns = activity->stack_ns,
							      .track = activity->wait_track });
		activity->wait_track = declare_waits(
			replay, state == STATE_RUNNABLE ? "preempted" : "other", thread->id);
		emit(replay, (struct lanetop_record){ .type = LANETOP_RECORD_SWITCH,
						      .time_ns = activity->stack_ns,
						      .track = activity->wait_track,
						      .stack = activity->stack });
	}
	activity->stack = activity->next_state = 0;
}

void states_on_task(struct replay *replay, const struct target_event *event)
{
	struct activity *activity = activity_of(replay, event->thread);
	if (!activity || !replay->follows_states)
		return;
	if (event->type == LANETOP_TASK_FOUND)
		activity->since_ns = replay->now_ns;
	else if (event->type == LANETOP_TASK_BORN)
		enter(replay, event->thread,
		      (struct change){ STATE_RUNNABLE, event->time_ns, -1, event->by_tid });
	else if (event->type == LANETOP_TASK_EXEC)
		see_running(replay, event->thread, event->cpu);
	else if (event->type == LANETOP_TASK_END && activity->state)
		enter(replay, event->thread, (struct change){ 0, event->time_ns, -1, 0 });
}

void states_on_switch(struct replay *replay, const struct timed_record *record)
{
	const struct thread *thread = tasks_thread(replay, record->origin.pid, record->origin.tid);
	struct activity *activity = activity_of(replay, thread);
	uint16_t misc = record->header->misc;
	if (!activity)
		return;
	activity->seen_ns = replay->now_ns;
	/* Several events may each have asked for these records. */
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT) && activity->state != STATE_RUNNING)
		start_running(replay, thread, record_cpu(record));
	else if (misc & PERF_RECORD_MISC_SWITCH_OUT && activity->state <= STATE_RUNNING)
		stop_running(replay, thread, record_cpu(record),
			     misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
}

static uint64_t field(const struct file_event *event, const struct sample *sample, const char *name)
{
	uint32_t offset;
	uint32_t size_bytes;
	struct bytes raw = { sample->raw, sample->raw_bytes, false };
	if (!event->tracepoint || !sample->raw ||
	    !tracepoint_field(event->tracepoint, name, &offset, &size_bytes))
		return 0;
	bytes_take(&raw, offset);
	return bytes_number(&raw, size_bytes);
}

/* Tracepoints have the kernel's own ids, which differ from the records' in a PID namespace. */
static struct thread *thread_in_field(const struct replay *replay, uint64_t id)
{
	if (replay->ids_differ)
		return map_pointer(&replay->target->threads_by_kernel_tid, (uint32_t)id);
	return replay->ids_agree ? target_thread(replay->target, (int32_t)id) : NULL;
}

static void on_wake_up(struct replay *replay, const struct file_event *event,
		       const struct sample *sample)
{
	const struct thread *woken = thread_in_field(replay, field(event, sample, "pid"));
	struct activity *activity = activity_of(replay, woken);
	if (!activity || activity->state == STATE_RUNNING || activity->state == STATE_RUNNABLE)
		return;
	if (!activity->state)
		enter(replay, woken, (struct change){ STATE_SLEEPING, activity->since_ns, -1, 0 });
	activity->priority = (int32_t)field(event, sample, "prio");
	enter(replay, woken,
	      (struct change){ STATE_RUNNABLE, replay->now_ns, -1,
			       field(event, sample, "common_flags") & KERNEL_IN_INTERRUPT
				       ? 0
				       : MAX(sample->origin.tid, 0) });
}

static void on_switch_sample(struct replay *replay, const struct timed_record *record,
			     const struct thread *thread, const struct sample *sample,
			     uint32_t stack)
{
	const struct file_event *event = record->event;
	struct activity *activity = activity_of(replay, thread);
	if (activity && stack) {
		activity->stack = stack;
		activity->stack_ns = replay->now_ns;
	}
	if (activity && event->tracepoint && sample->raw) {
		uint64_t state = field(event, sample, "prev_state");
		activity->priority = (int32_t)field(event, sample, "prev_prio");
		activity->next_state = !(state & KERNEL_ASLEEP)         ? STATE_RUNNABLE
				       : state & KERNEL_UNINTERRUPTIBLE ? STATE_BLOCKED
									: STATE_SLEEPING;
	}
	if (replay->has_switch_records || (replay->has_switch_tracepoint && !event->tracepoint))
		return;
	if (activity)
		stop_running(replay, thread, record_cpu(record), false);
	start_running(replay, thread_in_field(replay, field(event, sample, "next_pid")),
		      record_cpu(record));
}

void states_on_sample(struct replay *replay, const struct timed_record *record,
		      struct thread *thread, const struct sample *sample, uint32_t stack)
{
	struct activity *activity = activity_of(replay, thread);
	if (activity)
		activity->seen_ns = replay->now_ns;
	if (!replay->follows_states)
		return;
	int32_t kernel_tid = (int32_t)field(record->event, sample, "common_pid");
	if (activity && kernel_tid) {
		*(kernel_tid == thread->tid ? &replay->ids_agree : &replay->ids_differ) = true;
		target_pair(replay->target, thread, kernel_tid);
	}
	if (activity)
		see_running(replay, thread, record_cpu(record));
	if (is_switch(record->event))
		on_switch_sample(replay, record, thread, sample, stack);
	else if (is_wake_up(record->event))
		on_wake_up(replay, record->event, sample);
}

void states_forget(struct replay *replay, int64_t from_ns)
{
	MAP_EACH(slot, &replay->target->threads_by_id) {
		struct activity *activity = activity_of(replay, slot->pointer);
		if (!activity)
			continue;
		if (activity->state)
			enter(replay, slot->pointer, (struct change){ 0, from_ns, -1, 0 });
		activity->since_ns = replay->now_ns;
		activity->stack = activity->next_state = 0;
	}
}
