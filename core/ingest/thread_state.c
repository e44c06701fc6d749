/*
 * Follows each thread from state to state. A thread's newest slice is held back until the next one
 * begins, because the event that ends a slice often tells more about it: its priority, its state
 * if that was not known, or that a wake-up had already come.
 */
#include "ingest/thread_state.h"

/* A thread usually takes far less than this from deciding to sleep to leaving its CPU. */
#define LONGEST_SWITCH_NS (100 * US)

/* A struct lanetop_track or lanetop_record is given by its members, after the fixed arguments. */
#define DECLARE(machine, ...)                                \
	tracks_declare((machine)->tracks, (machine)->source, \
		       &(struct lanetop_track){ .kind = LANETOP_TRACK_SLICES, __VA_ARGS__ })
#define EMIT(machine, record_type, track_id, ...)                                   \
	tracks_emit((machine)->tracks, (machine)->source,                           \
		    &(struct lanetop_record){ .type = LANETOP_RECORD_##record_type, \
					      .track = (track_id),                  \
					      .time_ns = __VA_ARGS__ })

struct cpu_lane {
	int32_t cpu;
	uint32_t track;
	uint32_t task;         /* the thread that is running, or 0 */
	int64_t busy_until_ns; /* the end of the last USED_CPU slice */
};

struct thread_state {
	struct lanetop_state_machine *machine;
	struct lanetop_thread_slice slice;
	struct cpu_lane *lane; /* the lane that the thread was last on, or NULL */
	uint32_t task, track;
	uint32_t wait_track; /* the track of the wait that is open, or 0 */
	int32_t tid, waker_tid, priority;
	bool has_priority;
	uint32_t sleep_kind;
	/* What LEAVING events have said since the last switch-out. */
	uint32_t leaving_state, leaving_stack;
	int64_t leaving_stack_ns;
	/* The last wake-up, if it came while the thread was not asleep. */
	bool is_woken_early;
	int32_t early_waker_tid;
	int64_t early_wake_up_ns;
};

struct lanetop_state_machine {
	struct tracks *tracks;
	uint32_t source, estimated;
	bool declares_at_once;
	bool misses_wake_ups; /* The source has none, or has been seen to leave one out. */
	int64_t lost_until_ns;
	struct map threads; /* by task */
	struct map lanes;   /* by CPU */
};

static bool is_asleep(uint32_t state)
{
	return state == STATE_SLEEPING || state == STATE_BLOCKED;
}

/* Returns NULL if the CPU is not known. */
static struct cpu_lane *lane_of(struct lanetop_state_machine *machine, int32_t cpu)
{
	if (cpu < 0)
		return NULL;
	struct cpu_lane *lane = map_find_or_allocate(&machine->lanes, (uint64_t)cpu, sizeof(*lane));
	if (!lane || lane->track)
		return lane;
	char name[16];
	snprintf(name, sizeof(name), "cpu%d", cpu);
	lane->cpu = cpu;
	lane->track = DECLARE(machine, .name = name, .role = LANETOP_ROLE_CPU,
			      .flags = LANETOP_HAS_CPU, .cpu = (uint32_t)cpu,
			      .estimated = machine->estimated & 1U << STATE_RUNNING);
	return lane;
}

static void occupy_cpu(struct thread_state *thread, int32_t cpu, int64_t time_ns)
{
	if (!thread->lane || thread->lane->cpu != cpu)
		thread->lane = lane_of(thread->machine, cpu);
	if (!thread->lane)
		return;
	thread->lane->task = thread->task;
	EMIT(thread->machine, SWITCH, thread->lane->track, time_ns, .flags = LANETOP_HAS_CPU,
	     .state = STATE_RUNNING, .cpu = (uint32_t)cpu, .tid = thread->tid);
}

/* If the thread's switch-out was missed, another thread may already have taken the CPU. */
static inline void vacate_cpu(const struct thread_state *thread, int64_t time_ns)
{
	if (!thread->lane || thread->lane->task != thread->task)
		return;
	thread->lane->task = 0;
	EMIT(thread->machine, END, thread->lane->track, time_ns);
}

static void declare_track(struct thread_state *thread)
{
	thread->track = DECLARE(thread->machine, .name = "state", .role = LANETOP_ROLE_STATE,
				.task = thread->task, .estimated = thread->machine->estimated);
}

static void flush(struct thread_state *thread)
{
	struct lanetop_thread_slice *slice = &thread->slice;
	if (slice->is_emitted || slice->state == LANETOP_STATE_UNKNOWN)
		return;
	slice->is_emitted = true;
	struct lanetop_link wake_up = { sizeof(wake_up), .kind = LANETOP_LINK_WAKE_UP,
					.tid = thread->waker_tid };
	uint32_t flags = (slice->cpu >= 0 ? LANETOP_HAS_CPU : 0) |
			 (thread->has_priority ? LANETOP_HAS_VALUE : 0);
	EMIT(thread->machine, SWITCH, thread->track, slice->start_ns, .state = slice->state,
	     .flags = flags, .cpu = (uint32_t)slice->cpu, .value = thread->priority,
	     .links = &wake_up, .link_count = thread->waker_tid > 0);
}

/* Gives a state to the newest slice if it has none. Does nothing otherwise. */
static void fill(struct thread_state *thread, uint32_t state, int32_t cpu)
{
	if (thread->slice.state != LANETOP_STATE_UNKNOWN || state == LANETOP_STATE_UNKNOWN)
		return;
	if (!thread->track)
		declare_track(thread);
	thread->slice.state = state;
	if (state != STATE_RUNNING)
		return;
	thread->slice.cpu = cpu;
	occupy_cpu(thread, cpu, thread->slice.start_ns);
}

static void end_wait(struct thread_state *thread, int64_t time_ns)
{
	if (thread->wait_track)
		EMIT(thread->machine, END, thread->wait_track, time_ns);
	thread->wait_track = 0;
}

/* Ends the newest slice, and begins one in the given state, which may be unknown. */
static void enter(struct thread_state *thread, uint32_t state, int32_t cpu, int64_t time_ns)
{
	flush(thread);
	vacate_cpu(thread, time_ns);
	if (state == LANETOP_STATE_UNKNOWN && thread->slice.is_emitted)
		EMIT(thread->machine, END, thread->track, time_ns);
	if (state == LANETOP_STATE_UNKNOWN || state == STATE_RUNNING)
		end_wait(thread, time_ns);
	struct lanetop_thread_slice *slice = &thread->slice;
	int64_t length_ns = MAX(time_ns - slice->start_ns, 0);
	slice->earlier_running_ns += slice->state == STATE_RUNNING ? length_ns : 0;
	slice->earlier_runnable_ns += slice->state == STATE_RUNNABLE ? length_ns : 0;
	slice->state = LANETOP_STATE_UNKNOWN;
	slice->start_ns = time_ns;
	slice->cpu = -1;
	slice->is_emitted = false;
	thread->waker_tid = 0;
	fill(thread, state, cpu);
}

/*
 * A thread marks itself as asleep before it leaves its CPU, so another CPU can wake it in between.
 * Then the thread either carries on, or leaves its CPU and is runnable at once. The second has
 * happened if the thread comes back without a further wake-up. A source that does not see every
 * wake-up cannot be sure of that, so there the switch-out must also have followed at once.
 */
static void on_switch_in(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	struct lanetop_thread_slice *slice = &thread->slice;
	/* A thread that has not run yet may have been woken before the source began. */
	thread->machine->misses_wake_ups |=
		is_asleep(slice->state) && !thread->is_woken_early && thread->lane;
	bool sees_all = !thread->machine->misses_wake_ups;
	if (thread->is_woken_early && is_asleep(slice->state) &&
	    (sees_all || slice->start_ns - thread->early_wake_up_ns < LONGEST_SWITCH_NS)) {
		/* If a flush has emitted the sleep, a row with the same start replaces it. */
		slice->is_emitted = false;
		slice->state = STATE_RUNNABLE;
		thread->waker_tid = thread->early_waker_tid;
	}
	thread->is_woken_early = false;
	fill(thread, event->state, -1);
	enter(thread, STATE_RUNNING, event->cpu, event->time_ns);
}

static void on_switch_out(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	uint32_t state = event->state ? event->state : thread->leaving_state;
	state = state ? state : thread->sleep_kind;
	if (state == STATE_SLEEPING && event->flags & LANETOP_THREAD_EXITING)
		state = LANETOP_STATE_UNKNOWN;
	fill(thread, STATE_RUNNING, event->cpu);
	enter(thread, state, -1, event->time_ns);
	/* The stack says where the thread waits, until it runs again. */
	if (thread->leaving_stack && state != LANETOP_STATE_UNKNOWN) {
		end_wait(thread, thread->leaving_stack_ns);
		thread->wait_track = DECLARE(
			thread->machine, .name = state == STATE_RUNNABLE ? "preempted" : "other",
			.role = LANETOP_ROLE_WAIT, .task = thread->task,
			.estimated = thread->machine->estimated >> STATE_RUNNING & 1);
		EMIT(thread->machine, SWITCH, thread->wait_track, thread->leaving_stack_ns,
		     .stack = thread->leaving_stack);
	}
	thread->leaving_state = thread->leaving_stack = 0;
}

static void on_wake_up(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	fill(thread, event->state, -1);
	thread->is_woken_early = thread->slice.state && !is_asleep(thread->slice.state);
	thread->early_waker_tid = event->by_tid;
	thread->early_wake_up_ns = event->time_ns;
	if (thread->is_woken_early)
		return;
	enter(thread, STATE_RUNNABLE, -1, event->time_ns);
	thread->waker_tid = event->by_tid;
}

static void on_sleep_kind(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	struct lanetop_thread_slice *slice = &thread->slice;
	thread->sleep_kind = event->state;
	if (!is_asleep(slice->state) || slice->state == event->state)
		return;
	if (slice->is_emitted)
		enter(thread, event->state, -1, MAX(event->time_ns, slice->start_ns));
	else
		slice->state = event->state;
}

/* The times are estimates, so several threads may overlap on one CPU. Its lane is left alone. */
static void on_polled(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	int32_t cpu = event->state == STATE_RUNNING ? event->cpu : -1;
	if (event->state == thread->slice.state && cpu == thread->slice.cpu)
		return;
	enter(thread, event->state, -1, event->time_ns);
	thread->slice.cpu = cpu;
	flush(thread);
}

/* Threads that used one CPU in the same interval follow each other on its lane. */
static void on_used_cpu(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	struct cpu_lane *lane = lane_of(thread->machine, event->cpu);
	if (!lane || event->running_ns <= 0 || lane->busy_until_ns >= event->until_ns)
		return;
	int64_t start_ns = MAX(event->time_ns, lane->busy_until_ns);
	lane->busy_until_ns = MIN(start_ns + event->running_ns, event->until_ns);
	occupy_cpu(thread, event->cpu, start_ns);
	vacate_cpu(thread, lane->busy_until_ns);
}

static void on_birth(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	fill(thread, STATE_RUNNABLE, -1);
	thread->waker_tid = event->by_tid;
}

static void on_leaving(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	thread->leaving_state = event->state ? event->state : thread->leaving_state;
	thread->leaving_stack_ns = event->stack ? event->time_ns : thread->leaving_stack_ns;
	thread->leaving_stack = event->stack ? event->stack : thread->leaving_stack;
}

static void on_seen(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	fill(thread, event->state, event->cpu);
}

static void on_end(struct thread_state *thread, const struct lanetop_thread_event *event)
{
	enter(thread, LANETOP_STATE_UNKNOWN, -1, event->time_ns);
	map_remove(&thread->machine->threads, thread->task);
	free(thread);
}

static void on_loss(struct lanetop_state_machine *machine, int64_t from_ns, int64_t until_ns)
{
	machine->lost_until_ns = MAX(machine->lost_until_ns, until_ns);
	MAP_EACH_POINTER(struct thread_state, thread, &machine->threads) {
		enter(thread, LANETOP_STATE_UNKNOWN, -1, from_ns);
		thread->slice.start_ns = machine->lost_until_ns;
		thread->leaving_state = thread->leaving_stack = 0;
		thread->is_woken_early = false;
	}
}

static struct thread_state *add_thread(struct lanetop_state_machine *machine,
				       const struct lanetop_thread_event *event)
{
	struct thread_state *thread =
		map_find_or_allocate(&machine->threads, event->task, sizeof(*thread));
	journal_batch(tracks_journal(machine->tracks))->failed |= !thread;
	if (!thread)
		return NULL;
	*thread = (struct thread_state){ machine, .slice.size = sizeof(thread->slice),
					 .task = event->task, .tid = event->tid,
					 .sleep_kind = STATE_SLEEPING };
	enter(thread, LANETOP_STATE_UNKNOWN, -1, MAX(event->time_ns, machine->lost_until_ns));
	if (machine->declares_at_once)
		declare_track(thread);
	return thread;
}

void thread_state_submit(struct lanetop_state_machine *machine,
			 const struct lanetop_thread_event *event)
{
	static void (*const handlers[])(struct thread_state *,
					const struct lanetop_thread_event *) = {
		[LANETOP_THREAD_BORN] = on_birth,
		[LANETOP_THREAD_END] = on_end,
		[LANETOP_THREAD_SWITCH_IN] = on_switch_in,
		[LANETOP_THREAD_LEAVING] = on_leaving,
		[LANETOP_THREAD_SWITCH_OUT] = on_switch_out,
		[LANETOP_THREAD_WAKE_UP] = on_wake_up,
		[LANETOP_THREAD_SEEN] = on_seen,
		[LANETOP_THREAD_SLEEP_KIND] = on_sleep_kind,
		[LANETOP_THREAD_POLLED] = on_polled,
		[LANETOP_THREAD_USED_CPU] = on_used_cpu,
	};
	uint32_t type = event->type;
	struct thread_state *thread = map_pointer(&machine->threads, event->task);
	if (type == LANETOP_THREAD_LOSS)
		on_loss(machine, event->time_ns, event->until_ns);
	else if (!thread && (type == LANETOP_THREAD_FOUND || type == LANETOP_THREAD_BORN))
		thread = add_thread(machine, event);
	else if (type == LANETOP_THREAD_FLUSH)
		MAP_EACH_POINTER(struct thread_state, each, &machine->threads)
			flush(each);
	if (thread && event->flags & LANETOP_THREAD_HAS_PRIORITY) {
		thread->has_priority = true;
		thread->priority = event->priority;
	}
	bool applies_during_loss = type == LANETOP_THREAD_END || type == LANETOP_THREAD_SLEEP_KIND;
	if (thread && type < COUNT_OF(handlers) && handlers[type] &&
	    (event->time_ns >= machine->lost_until_ns || applies_during_loss))
		handlers[type](thread, event);
}

const struct lanetop_thread_slice *thread_state_slice(const struct lanetop_state_machine *machine,
						      uint32_t task)
{
	const struct thread_state *thread = map_pointer(&machine->threads, task);
	return thread ? &thread->slice : NULL;
}

struct lanetop_state_machine *thread_state_new(struct tracks *tracks, uint32_t source,
					       uint32_t estimated, uint32_t cpus)
{
	struct lanetop_state_machine *machine = NEW(
		struct lanetop_state_machine, tracks, source, estimated,
		.declares_at_once = cpus > 0, .misses_wake_ups = estimated & 1U << STATE_RUNNABLE);
	for (int32_t cpu = 0; machine && cpu < (int32_t)MIN(cpus, INT16_MAX); cpu++)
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
