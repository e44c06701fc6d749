/*
 * Follows each thread from state to state. A thread's newest slice is held back until the next one
 * begins, because the event that ends a slice often tells more about it: its priority, its state
 * if that was not known, or that a wake-up had already come.
 */
#include "ingest/thread_state.h"

#include <stdio.h>
#include <stdlib.h>

/* The usual time that a thread takes from deciding to sleep to leaving its CPU is far below this.
 */
#define LONGEST_SWITCH_NS (100 * US)

/* The members of an event that a later event of the same thread needs. */
struct remembered {
	bool is_set;
	int64_t time_ns;
	uint32_t state, stack;
	int32_t by_tid;
};

struct followed_thread {
	struct lanetop_thread_slice slice;
	uint32_t task, track;
	uint32_t wait_track; /* the track of the wait that is open, or 0 */
	int32_t tid, waker_tid, priority;
	bool has_priority;
	uint32_t sleep_kind;
	struct remembered leaving;
	struct remembered early_wake_up; /* one that came while the thread was not asleep */
};

struct cpu_lane {
	uint32_t track;
	uint32_t task;         /* the thread that is running, or 0 */
	int64_t busy_until_ns; /* the end of the last USED_CPU slice */
};

struct lanetop_state_machine {
	struct tracks *tracks;
	uint32_t source, estimated;
	bool declares_at_once;
	int64_t lost_until_ns;
	struct map threads; /* by task */
	struct map lanes;   /* by CPU */
};

static bool is_asleep(uint32_t state)
{
	return state == STATE_SLEEPING || state == STATE_BLOCKED;
}

static bool is_estimated(const struct lanetop_state_machine *machine, uint32_t state)
{
	return machine->estimated >> state & 1;
}

static uint32_t declare(struct lanetop_state_machine *machine, struct lanetop_track track)
{
	track.kind = LANETOP_TRACK_SLICES;
	return tracks_declare(machine->tracks, machine->source, &track);
}

static void begin_slice(struct lanetop_state_machine *machine, struct lanetop_record *record)
{
	record->type = LANETOP_RECORD_SWITCH;
	tracks_emit(machine->tracks, machine->source, record);
}

static void end_slice(struct lanetop_state_machine *machine, uint32_t track, int64_t time_ns)
{
	struct lanetop_record end = { .type = LANETOP_RECORD_END,
				      .time_ns = time_ns,
				      .track = track };
	tracks_emit(machine->tracks, machine->source, &end);
}

/* Returns NULL if the CPU is not known. */
static struct cpu_lane *lane_of(struct lanetop_state_machine *machine, int32_t cpu)
{
	struct cpu_lane *lane =
		cpu < 0 ? NULL
			: map_find_or_allocate(&machine->lanes, (uint64_t)cpu, sizeof(*lane));
	if (!lane || lane->track)
		return lane;
	char name[16];
	snprintf(name, sizeof(name), "cpu%d", cpu);
	lane->track = declare(machine, (struct lanetop_track){ .name = name,
							       .role = LANETOP_ROLE_CPU,
							       .flags = LANETOP_HAS_CPU,
							       .cpu = (uint32_t)cpu,
							       .estimated = machine->estimated &
									    1U << STATE_RUNNING });
	return lane;
}

static void occupy_cpu(struct lanetop_state_machine *machine, const struct followed_thread *thread,
		       int32_t cpu, int64_t time_ns)
{
	struct cpu_lane *lane = lane_of(machine, cpu);
	if (!lane)
		return;
	lane->task = thread->task;
	begin_slice(machine, &(struct lanetop_record){ .time_ns = time_ns,
						       .track = lane->track,
						       .flags = LANETOP_HAS_CPU,
						       .state = STATE_RUNNING,
						       .cpu = (uint32_t)cpu,
						       .tid = thread->tid });
}

/* If the thread's switch-out was missed, another thread may already have taken the CPU. */
static void vacate_cpu(struct lanetop_state_machine *machine, const struct followed_thread *thread,
		       int32_t cpu, int64_t time_ns)
{
	struct cpu_lane *lane = lane_of(machine, cpu);
	if (!lane || lane->task != thread->task)
		return;
	lane->task = 0;
	end_slice(machine, lane->track, time_ns);
}

static void declare_thread(struct lanetop_state_machine *machine, struct followed_thread *thread)
{
	if (!thread->track)
		thread->track =
			declare(machine, (struct lanetop_track){ .name = "state",
								 .role = LANETOP_ROLE_STATE,
								 .task = thread->task,
								 .estimated = machine->estimated });
}

static void flush(struct lanetop_state_machine *machine, struct followed_thread *thread)
{
	struct lanetop_thread_slice *slice = &thread->slice;
	if (slice->is_emitted || slice->state == LANETOP_STATE_UNKNOWN)
		return;
	slice->is_emitted = true;
	struct lanetop_link wake_up = { sizeof(wake_up), .kind = LANETOP_LINK_WAKE_UP,
					.tid = thread->waker_tid };
	begin_slice(machine, &(struct lanetop_record){
				     .time_ns = slice->start_ns,
				     .value = thread->priority,
				     .track = thread->track,
				     .flags = (slice->cpu >= 0 ? LANETOP_HAS_CPU : 0) |
					      (thread->has_priority ? LANETOP_HAS_VALUE : 0),
				     .state = slice->state,
				     .cpu = (uint32_t)slice->cpu,
				     .links = &wake_up,
				     .link_count = thread->waker_tid > 0 });
}

/* Gives a state to the newest slice if it has none. Does nothing otherwise. */
static void fill(struct lanetop_state_machine *machine, struct followed_thread *thread,
		 uint32_t state, int32_t cpu)
{
	if (thread->slice.state != LANETOP_STATE_UNKNOWN || state == LANETOP_STATE_UNKNOWN)
		return;
	declare_thread(machine, thread);
	thread->slice.state = state;
	if (state == STATE_RUNNING) {
		thread->slice.cpu = cpu;
		occupy_cpu(machine, thread, cpu, thread->slice.start_ns);
	}
}

/* Ends the newest slice, and begins one in the given state, which may be unknown. */
static void enter(struct lanetop_state_machine *machine, struct followed_thread *thread,
		  uint32_t state, int32_t cpu, int64_t time_ns)
{
	flush(machine, thread);
	vacate_cpu(machine, thread, thread->slice.cpu, time_ns);
	if (state == LANETOP_STATE_UNKNOWN && thread->slice.is_emitted)
		end_slice(machine, thread->track, time_ns);
	if (thread->wait_track && (state == LANETOP_STATE_UNKNOWN || state == STATE_RUNNING)) {
		end_slice(machine, thread->wait_track, time_ns);
		thread->wait_track = 0;
	}
	thread->slice = (struct lanetop_thread_slice){ sizeof(thread->slice), .start_ns = time_ns,
						       .cpu = -1 };
	thread->waker_tid = 0;
	fill(machine, thread, state, cpu);
}

/*
 * A thread marks itself as asleep before it leaves its CPU, so another CPU can wake it in between.
 * Either the thread then carries on, or it leaves its CPU and is runnable at once. The second has
 * happened if the thread comes back without a further wake-up. A source that does not see every
 * wake-up cannot tell that, so there the switch-out must also have followed at once.
 */
static void on_switch_in(struct lanetop_state_machine *machine, struct followed_thread *thread,
			 const struct lanetop_thread_event *event)
{
	struct lanetop_thread_slice *slice = &thread->slice;
	const struct remembered *early = &thread->early_wake_up;
	if (early->is_set && is_asleep(slice->state) && !slice->is_emitted &&
	    (!is_estimated(machine, STATE_RUNNABLE) ||
	     slice->start_ns - early->time_ns < LONGEST_SWITCH_NS)) {
		slice->state = STATE_RUNNABLE;
		thread->waker_tid = early->by_tid;
	}
	thread->early_wake_up.is_set = false;
	fill(machine, thread, event->state, -1);
	enter(machine, thread, STATE_RUNNING, event->cpu, event->time_ns);
}

/* A stack from just before a switch-out says where the thread waits, until it runs again. */
static void begin_wait(struct lanetop_state_machine *machine, struct followed_thread *thread)
{
	if (thread->wait_track)
		end_slice(machine, thread->wait_track, thread->leaving.time_ns);
	thread->wait_track = declare(
		machine,
		(struct lanetop_track){ .name = thread->slice.state == STATE_RUNNABLE ? "preempted"
										      : "other",
					.role = LANETOP_ROLE_WAIT,
					.task = thread->task,
					.estimated = is_estimated(machine, STATE_RUNNING) });
	begin_slice(machine, &(struct lanetop_record){ .time_ns = thread->leaving.time_ns,
						       .track = thread->wait_track,
						       .stack = thread->leaving.stack });
}

static void on_switch_out(struct lanetop_state_machine *machine, struct followed_thread *thread,
			  const struct lanetop_thread_event *event)
{
	uint32_t state = event->state            ? event->state
			 : thread->leaving.state ? thread->leaving.state
						 : thread->sleep_kind;
	if (state == STATE_SLEEPING && event->flags & LANETOP_THREAD_EXITING)
		state = LANETOP_STATE_UNKNOWN;
	fill(machine, thread, STATE_RUNNING, event->cpu);
	enter(machine, thread, state, -1, event->time_ns);
	if (thread->leaving.stack && state != LANETOP_STATE_UNKNOWN)
		begin_wait(machine, thread);
	thread->leaving = (struct remembered){ 0 };
}

static void on_wake_up(struct lanetop_state_machine *machine, struct followed_thread *thread,
		       const struct lanetop_thread_event *event)
{
	fill(machine, thread, event->state, -1);
	bool is_early =
		thread->slice.state == STATE_RUNNING || thread->slice.state == STATE_RUNNABLE;
	thread->early_wake_up =
		(struct remembered){ is_early, event->time_ns, .by_tid = event->by_tid };
	if (is_early)
		return;
	enter(machine, thread, STATE_RUNNABLE, -1, event->time_ns);
	thread->waker_tid = event->by_tid;
}

static void on_sleep_kind(struct lanetop_state_machine *machine, struct followed_thread *thread,
			  const struct lanetop_thread_event *event)
{
	struct lanetop_thread_slice *slice = &thread->slice;
	thread->sleep_kind = event->state;
	if (!is_asleep(slice->state) || slice->state == event->state)
		return;
	if (slice->is_emitted)
		enter(machine, thread, event->state, -1, MAX(event->time_ns, slice->start_ns));
	else
		slice->state = event->state;
}

/* The times are estimates, so several threads may overlap on one CPU. Its lane is left alone. */
static void on_polled(struct lanetop_state_machine *machine, struct followed_thread *thread,
		      const struct lanetop_thread_event *event)
{
	int32_t cpu = event->state == STATE_RUNNING ? event->cpu : -1;
	if (event->state == thread->slice.state && cpu == thread->slice.cpu)
		return;
	enter(machine, thread, event->state, -1, event->time_ns);
	thread->slice.cpu = cpu;
	flush(machine, thread);
}

/* Threads that used one CPU in the same interval follow each other on its lane. */
static void on_used_cpu(struct lanetop_state_machine *machine, struct followed_thread *thread,
			const struct lanetop_thread_event *event)
{
	struct cpu_lane *lane = lane_of(machine, event->cpu);
	int64_t start_ns = lane ? MAX(event->time_ns, lane->busy_until_ns) : FOREVER;
	if (!lane || event->running_ns <= 0 || start_ns >= event->until_ns)
		return;
	lane->busy_until_ns = start_ns + MIN(event->running_ns, event->until_ns - start_ns);
	occupy_cpu(machine, thread, event->cpu, start_ns);
	vacate_cpu(machine, thread, event->cpu, lane->busy_until_ns);
}

static void apply(struct lanetop_state_machine *machine, struct followed_thread *thread,
		  const struct lanetop_thread_event *event)
{
	switch (event->type) {
	case LANETOP_THREAD_BORN:
		fill(machine, thread, STATE_RUNNABLE, -1);
		thread->waker_tid = event->by_tid;
		break;
	case LANETOP_THREAD_SWITCH_IN:
		on_switch_in(machine, thread, event);
		break;
	case LANETOP_THREAD_LEAVING:
		thread->leaving.state = event->state ? event->state : thread->leaving.state;
		if (event->stack)
			thread->leaving =
				(struct remembered){ true, event->time_ns, thread->leaving.state,
						     event->stack, 0 };
		break;
	case LANETOP_THREAD_SWITCH_OUT:
		on_switch_out(machine, thread, event);
		break;
	case LANETOP_THREAD_WAKE_UP:
		on_wake_up(machine, thread, event);
		break;
	case LANETOP_THREAD_SEEN:
		fill(machine, thread, event->state, event->cpu);
		break;
	case LANETOP_THREAD_POLLED:
		on_polled(machine, thread, event);
		break;
	case LANETOP_THREAD_USED_CPU:
		on_used_cpu(machine, thread, event);
		break;
	default:
		break;
	}
}

static void on_loss(struct lanetop_state_machine *machine, const struct lanetop_thread_event *event)
{
	machine->lost_until_ns = MAX(machine->lost_until_ns, event->until_ns);
	MAP_EACH_POINTER(struct followed_thread, thread, &machine->threads)
	{
		enter(machine, thread, LANETOP_STATE_UNKNOWN, -1, event->time_ns);
		thread->slice.start_ns = machine->lost_until_ns;
		thread->leaving = thread->early_wake_up = (struct remembered){ 0 };
	}
}

static struct followed_thread *add_thread(struct lanetop_state_machine *machine,
					  const struct lanetop_thread_event *event)
{
	struct followed_thread *thread =
		map_find_or_allocate(&machine->threads, event->task, sizeof(*thread));
	journal_batch(tracks_journal(machine->tracks))->failed |= !thread;
	if (!thread)
		return NULL;
	*thread =
		(struct followed_thread){ { sizeof(thread->slice),
					    .start_ns = MAX(event->time_ns, machine->lost_until_ns),
					    .cpu = -1 },
					  event->task,
					  .tid = event->tid,
					  .sleep_kind = STATE_SLEEPING };
	if (machine->declares_at_once)
		declare_thread(machine, thread);
	return thread;
}

void thread_state_submit(struct lanetop_state_machine *machine,
			 const struct lanetop_thread_event *event)
{
	struct followed_thread *thread = map_pointer(&machine->threads, event->task);
	if (event->type == LANETOP_THREAD_LOSS)
		on_loss(machine, event);
	else if (event->type == LANETOP_THREAD_FLUSH)
		MAP_EACH_POINTER(struct followed_thread, each, &machine->threads)
	flush(machine, each);
	else if (!thread &&
		 (event->type == LANETOP_THREAD_FOUND || event->type == LANETOP_THREAD_BORN))
		thread = add_thread(machine, event);
	if (!thread)
		return;
	if (event->flags & LANETOP_THREAD_HAS_PRIORITY) {
		thread->has_priority = true;
		thread->priority = event->priority;
	}
	/* The first two apply during a loss as well, because they outlast it. */
	if (event->type == LANETOP_THREAD_END) {
		enter(machine, thread, LANETOP_STATE_UNKNOWN, -1, event->time_ns);
		map_remove(&machine->threads, thread->task);
		free(thread);
	} else if (event->type == LANETOP_THREAD_SLEEP_KIND) {
		on_sleep_kind(machine, thread, event);
	} else if (event->time_ns >= machine->lost_until_ns) {
		apply(machine, thread, event);
	}
}

const struct lanetop_thread_slice *thread_state_slice(const struct lanetop_state_machine *machine,
						      uint32_t task)
{
	const struct followed_thread *thread = map_pointer(&machine->threads, task);
	return thread ? &thread->slice : NULL;
}

struct lanetop_state_machine *thread_state_new(struct tracks *tracks, uint32_t source,
					       uint32_t estimated, uint32_t cpus)
{
	struct lanetop_state_machine *machine = malloc(sizeof(*machine));
	if (!machine)
		return NULL;
	*machine = (struct lanetop_state_machine){ tracks, source, estimated,
						   .declares_at_once = cpus > 0 };
	for (int32_t cpu = 0; cpu < (int32_t)MIN(cpus, INT16_MAX); cpu++)
		lane_of(machine, cpu);
	return machine;
}

void thread_state_free(struct lanetop_state_machine *machine)
{
	if (!machine)
		return;
	map_free_pointers(&machine->threads);
	map_free_pointers(&machine->lanes);
	free(machine);
}
