#include "import/timeline/kernel_events.h"

#include <sched.h>

#include "base/android/atrace_line.h"
#include "base/text.h"

#define EXITED_STATES 0x30
/* Before Linux 4.14, an idle kernel thread is uninterruptible, with this bit added. */
#define NO_LOAD_STATE 0x400

static int16_t priority_of(struct kernel_task task)
{
	return (int16_t)(task.tid != NO_TID && task.priority >= -1 && task.priority < INT16_MAX
				 ? task.priority
				 : NO_PRIORITY);
}

static void name_task(struct kernel_origin at, struct kernel_task task)
{
	if (task.tid > 0)
		known_tasks_name(&at.timeline->tasks, task.tid, task.name, at.time_ns);
}

void kernel_switch(struct kernel_origin at, struct kernel_task previous, uint64_t state,
		   struct kernel_task next)
{
	if (at.cpu < 0 || next.tid < 0)
		return;
	name_task(at, previous);
	name_task(at, next);
	uint32_t after = state & EXITED_STATES ? STATE_SLEEPING : lanetop_state_after_switch(state);
	if (state & EXITED_STATES && previous.tid > 0)
		kernel_exit(at, previous.tid);
	timeline_add(at.timeline,
		     &(struct event){
			     at.time_ns, .other_tid = MAX(previous.tid, NO_TID),
			     .priority = priority_of(next), .other_priority = priority_of(previous),
			     .subject = (uint32_t)next.tid, .cpu = at.cpu, .type = EVENT_SWITCH,
			     .state = (uint8_t)(after == STATE_BLOCKED && state & NO_LOAD_STATE
							? STATE_SLEEPING
							: after) });
}

void kernel_wake_up(struct kernel_origin at, enum event_type type, struct kernel_task woken)
{
	name_task(at, woken);
	timeline_add(at.timeline,
		     &(struct event){ at.time_ns, .other_tid = at.is_in_interrupt ? 0 : at.tid,
				      .priority = priority_of(woken),
				      .subject = (uint32_t)woken.tid, .cpu = at.cpu,
				      .type = (uint8_t)type });
}

void kernel_birth(struct kernel_origin at, struct kernel_task born, int64_t clone_flags)
{
	name_task(at, born);
	TIMELINE_ADD(at.timeline, BIRTH, at.time_ns, .other_tid = at.tid,
		     .subject = (uint32_t)born.tid,
		     .state = clone_flags < 0              ? BIRTH_UNKNOWN
			      : clone_flags & CLONE_THREAD ? BIRTH_OF_THREAD
							   : BIRTH_OF_PROCESS);
}

void kernel_exit(struct kernel_origin at, int32_t tid)
{
	TIMELINE_ADD(at.timeline, EXIT, at.time_ns, .subject = (uint32_t)tid);
}

static void add_nested_marker(struct kernel_origin at, const struct atrace_line *line)
{
	struct timeline *timeline = at.timeline;
	struct known_thread *thread = known_thread(&timeline->tasks, at.tid);
	if (!thread->pid)
		known_tasks_place(&timeline->tasks, at.tid, line->pid, false);
	if (!thread->atrace_lane)
		thread->atrace_lane = TIMELINE_LANE(timeline, SLICES, "atrace",
						    .role = LANETOP_ROLE_MARKER, .tid = at.tid);
	if (line->kind == ATRACE_END)
		TIMELINE_ADD(timeline, END, at.time_ns, .subject = thread->atrace_lane);
	else
		TIMELINE_ADD(timeline, BEGIN, at.time_ns, .subject = thread->atrace_lane,
			     .name = timeline_label(timeline, line->name),
			     .serial = line->value >= 0 && line->value < UINT32_MAX
					       ? (uint32_t)line->value + 1
					       : 0,
			     .state = ui_marker_of(line->name));
}

void kernel_marker(struct kernel_origin at, const char *text)
{
	struct timeline *timeline = at.timeline;
	struct atrace_line line;
	atrace_parse_line(text, SIZE_MAX, &line);
	int32_t pid = line.pid ? line.pid : at.tid;
	bool is_of_process = line.kind >= ATRACE_COUNTER;
	if ((is_of_process ? pid : at.tid) <= 0 ||
	    text_starts_with(text, "trace_event_clock_sync:"))
		return;
	if (line.kind == ATRACE_BEGIN || line.kind == ATRACE_END) {
		add_nested_marker(at, &line);
	} else if (line.kind == ATRACE_COUNTER) {
		TIMELINE_ADD(timeline, COUNTER, at.time_ns, .value = line.value,
			     .subject = TIMELINE_LANE(timeline, LEVEL, line.name,
						      .role = LANETOP_ROLE_MARKER, .pid = pid,
						      .group = "Own counters"));
	} else if (is_of_process) {
		bool starts = line.kind == ATRACE_START;
		timeline_add(
			timeline,
			&(struct event){ at.time_ns, .key = (uint32_t)line.key,
					 .subject = TIMELINE_LANE(timeline, SLICES, "Async",
								  .role = LANETOP_ROLE_MARKER,
								  .pid = pid),
					 .name = starts ? timeline_label(timeline, line.name) : 0,
					 .type = starts ? EVENT_BEGIN : EVENT_END });
	} else {
		TIMELINE_ADD(timeline, INSTANT, at.time_ns,
			     .name = timeline_label(timeline, line.kind == ATRACE_INSTANT
								      ? line.name
								      : "[malformed]"),
			     .subject = TIMELINE_LANE(timeline, INSTANTS, "atrace instants",
						      .role = LANETOP_ROLE_MARKER, .tid = at.tid));
	}
}

void kernel_cpu_frequency(struct kernel_origin at, int64_t cpu, double khz)
{
	char name[32];
	if (usable_cpu(cpu) >= 0)
		TIMELINE_ADD(at.timeline, COUNTER, at.time_ns, .value = 1000 * khz,
			     .subject = TIMELINE_LANE(
				     at.timeline, LEVEL,
				     text_format(name, sizeof(name), "cpu%d clock", (int)cpu),
				     .role = LANETOP_ROLE_FREQUENCY, .unit = "Hz",
				     .group = "CPU clocks", .has_cpu = true, .cpu = (uint32_t)cpu));
}

void kernel_gpu_frequency(struct kernel_origin at, int64_t gpu, double khz)
{
	char name[32];
	TIMELINE_ADD(at.timeline, COUNTER, at.time_ns, .value = 1000 * khz,
		     .subject =
			     TIMELINE_LANE(at.timeline, LEVEL,
					   text_format(name, sizeof(name), "gpu%d clock", (int)gpu),
					   .unit = "Hz"));
}

void kernel_gpu_memory(struct kernel_origin at, int32_t pid, double size_bytes)
{
	TIMELINE_ADD(at.timeline, COUNTER, at.time_ns, .value = size_bytes,
		     .subject = TIMELINE_LANE(at.timeline, LEVEL, "GPU memory", .unit = "bytes",
					      .pid = MAX(pid, 0)));
}

void kernel_loss(struct kernel_origin at, int64_t from_ns, uint64_t count)
{
	if (from_ns <= at.time_ns && from_ns >= 0)
		TIMELINE_ADD(at.timeline, LOST_EVENTS, from_ns, .length_ns = at.time_ns - from_ns,
			     .more = (uint32_t)MIN(count, UINT32_MAX));
}
