/* Decides, from the events that a perf.data has, what each record says about a thread's state. */
#include "import/perf/scheduling.h"

#include <lanetop/perf.h>

#include "base/text.h"

#define OFF_CPU_STATES (1U << STATE_RUNNABLE | 1U << STATE_SLEEPING | 1U << STATE_BLOCKED)

struct scheduling {
	struct importer *importer;
	bool has_switch_records, has_switch_tracepoint;
	bool sees_switch_ins; /* an event on chosen threads sees them stop, but not start again */
	/* Tracepoints have the kernel's own tids, but the records have those of a PID namespace. */
	bool tids_agree, tids_differ;
};

/* The name may have modifiers after a further colon. */
static bool is_tracepoint(const struct file_event *event, const char *name)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT && text_starts_with(event->name, name) &&
	       strchr(":", event->name[strlen(name)]);
}

static bool is_switch(const struct file_event *event)
{
	return is_tracepoint(event, "sched:sched_switch") ||
	       (event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) && !event->attr.freq &&
		event->attr.sample_period == 1);
}

static bool is_wake_up(const struct file_event *event)
{
	return is_tracepoint(event, "sched:sched_waking") ||
	       is_tracepoint(event, "sched:sched_wakeup");
}

static void note_limits(struct importer *importer, const struct perf_file *file, uint32_t estimated,
			bool has_stacks)
{
	struct lanetop_track waits = { .kind = LANETOP_TRACK_SLICES,
				       .name = "waits",
				       .role = LANETOP_ROLE_WAIT,
				       .estimated = estimated >> STATE_RUNNING & 1 };
	if (has_stacks) {
		tracks_declare(importer->tracks, importer->source, &waits);
		importer_note(importer, LANETOP_ROLE_WAIT,
			      "This file says where threads waited, but not for what; `lanetop "
			      "record` names locks, holders and files.");
	}
	if (!importer->states)
		importer_note(importer, LANETOP_ROLE_STATE,
			      "This file has no thread states; record with %s.",
			      (const char *[]){ "--switch-events", "--trace-offcpu",
						"--offcpu" }[file->recorder]);
	else if (estimated >> STATE_RUNNING & 1)
		importer_note(importer, LANETOP_ROLE_STATE,
			      "This file does not say when threads ran again, so each counts as "
			      "asleep until its next sample; record with --switch-events.");
	else if (estimated)
		importer_note(importer, LANETOP_ROLE_STATE,
			      "This file lacks wake-ups, so a wait for a CPU after one can count "
			      "as sleep; `perf sched record` has all of them.");
}

struct scheduling *scheduling_new(struct importer *importer, const struct perf_file *file)
{
	struct scheduling found = { .importer = importer };
	bool has_switches = false;
	bool has_stacks = false;
	bool has_wake_ups = false;
	VEC_EACH(entry, &file->events) {
		const struct file_event *event = *entry;
		found.has_switch_records |= event->attr.context_switch;
		found.has_switch_tracepoint |= is_switch(event) && event->has_fields;
		has_wake_ups |= is_wake_up(event) && event->has_fields;
		has_switches |= is_switch(event) || event->attr.context_switch;
		has_stacks |= is_switch(event) && event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	}
	bool traces_all = file->is_system_wide && found.has_switch_tracepoint;
	found.sees_switch_ins = found.has_switch_records || traces_all;
	uint32_t estimated = (traces_all && has_wake_ups ? 0 : OFF_CPU_STATES) |
			     (found.sees_switch_ins ? 0 : 1U << STATE_RUNNING);
	if (has_switches && !(importer->states = thread_state_new(importer->tracks,
								  importer->source, estimated, 0)))
		return NULL;
	note_limits(importer, file, estimated, has_stacks);
	return copy_new(&found, sizeof(found));
}

static uint32_t state_of(const struct scheduling *scheduling, const struct thread *thread)
{
	const struct lanetop_state_machine *states = scheduling->importer->states;
	const struct lanetop_thread_slice *slice =
		states ? thread_state_slice(states, thread->id) : NULL;
	return slice ? slice->state : LANETOP_STATE_UNKNOWN;
}

static void switch_out(struct importer *importer, const struct thread *thread, int32_t cpu,
		       bool is_preempted)
{
	IMPORTER_SUBMIT(importer, thread, SWITCH_OUT, .cpu = cpu,
			.state = is_preempted ? STATE_RUNNABLE : 0,
			.flags = thread && thread->exit_ns ? LANETOP_THREAD_EXITING : 0);
}

/*
 * If every switch is seen, a thread that has had none has been running all along. Otherwise this
 * moment has to stand for the thread's switch-in.
 */
void scheduling_see_running(struct scheduling *scheduling, const struct thread *thread, int32_t cpu)
{
	if (scheduling->has_switch_records ||
	    (scheduling->sees_switch_ins && !scheduling->tids_differ))
		IMPORTER_SUBMIT(scheduling->importer, thread, SEEN, .state = STATE_RUNNING,
				.cpu = cpu);
	if (!scheduling->has_switch_records && state_of(scheduling, thread) != STATE_RUNNING)
		IMPORTER_SUBMIT(scheduling->importer, thread, SWITCH_IN, .cpu = cpu);
}

void scheduling_on_switch(struct scheduling *scheduling, const struct timed_record *record)
{
	struct thread *thread =
		importer_thread(scheduling->importer, record->origin.pid, record->origin.tid);
	if (!thread)
		return;
	thread->seen_ns = scheduling->importer->now_ns;
	uint32_t type = record_switch_type(record->header);
	uint32_t state = state_of(scheduling, thread);
	/* If several events have asked for switch records, each switch comes several times. */
	if (type == LANETOP_PERF_SWITCH_IN && state != STATE_RUNNING)
		IMPORTER_SUBMIT(scheduling->importer, thread, SWITCH_IN, .cpu = record->cpu);
	else if (type != LANETOP_PERF_SWITCH_IN &&
		 (state == STATE_RUNNING || state == LANETOP_STATE_UNKNOWN))
		switch_out(scheduling->importer, thread, record->cpu,
			   type == LANETOP_PERF_PREEMPTED);
}

/* Returns 0 if the sample has no such field. */
static uint64_t field(const struct file_event *event, struct bytes raw, enum sched_field which)
{
	bytes_take(&raw, event->field_offsets[which]);
	return bytes_number(&raw, event->field_bytes[which]);
}

static const struct thread *thread_of_kernel_tid(const struct scheduling *scheduling, uint64_t tid)
{
	const struct target *target = scheduling->importer->target;
	if (scheduling->tids_differ)
		return map_pointer(&target->threads_by_kernel_tid, (uint32_t)tid);
	return scheduling->tids_agree ? target_thread(target, (int32_t)tid) : NULL;
}

static void on_switch_sample(struct scheduling *scheduling, const struct timed_record *record,
			     const struct thread *thread, struct bytes raw, uint32_t stack)
{
	const struct file_event *event = record->event;
	struct lanetop_thread_event leaving = { .type = LANETOP_THREAD_LEAVING, .stack = stack };
	if (event->has_fields && raw.left) {
		leaving.state = lanetop_state_after_switch(field(event, raw, FIELD_PREV_STATE));
		leaving.priority = (int32_t)field(event, raw, FIELD_PREV_PRIO);
		leaving.flags = LANETOP_THREAD_HAS_PRIORITY;
	}
	importer_submit(scheduling->importer, thread, &leaving);
	/* The best source alone gives the switch itself: records, or else the tracepoint. */
	if (scheduling->has_switch_records ||
	    (scheduling->has_switch_tracepoint && !event->has_fields))
		return;
	switch_out(scheduling->importer, thread, record->cpu, false);
	thread = thread_of_kernel_tid(scheduling, field(event, raw, FIELD_NEXT_PID));
	IMPORTER_SUBMIT(scheduling->importer, thread, SWITCH_IN, .cpu = record->cpu);
}

static void on_wake_up_sample(struct scheduling *scheduling, const struct timed_record *record,
			      struct bytes raw)
{
	const struct file_event *event = record->event;
	const struct thread *woken = thread_of_kernel_tid(scheduling, field(event, raw, FIELD_PID));
	int32_t waker_tid =
		lanetop_waker(field(event, raw, FIELD_COMMON_FLAGS), record->origin.tid);
	IMPORTER_SUBMIT(scheduling->importer, woken, WAKE_UP, .state = STATE_SLEEPING,
			.by_tid = waker_tid, .priority = (int32_t)field(event, raw, FIELD_PRIO),
			.flags = LANETOP_THREAD_HAS_PRIORITY);
}

void scheduling_on_sample(struct scheduling *scheduling, const struct timed_record *record,
			  struct thread *thread, struct bytes raw, uint32_t stack)
{
	if (thread)
		thread->seen_ns = scheduling->importer->now_ns;
	if (!scheduling->importer->states)
		return;
	int32_t kernel_tid = (int32_t)field(record->event, raw, FIELD_COMMON_PID);
	if (thread && kernel_tid) {
		scheduling->tids_agree |= kernel_tid == thread->tid;
		scheduling->tids_differ |= kernel_tid != thread->tid;
		target_pair(scheduling->importer->target, thread, kernel_tid);
	}
	if (thread)
		scheduling_see_running(scheduling, thread, record->cpu);
	if (is_switch(record->event))
		on_switch_sample(scheduling, record, thread, raw, stack);
	else if (is_wake_up(record->event))
		on_wake_up_sample(scheduling, record, raw);
}
