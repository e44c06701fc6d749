/*
 * Thread states from the kernel's switch records, which any user may have, and with them the
 * tracepoints that add wake-ups and the kind of a sleep.
 *
 * At the start, and after a loss, a thread's state is UNKNOWN. Its next record shows what it was;
 * if none comes, what /proc said in the meantime has held all along.
 */
#include <errno.h>

#include "common/fields.h"
#include "states.h"

#define KERNEL_UNINTERRUPTIBLE 0x2
#define BOTH_PARTS (LANETOP_STATUS_STATE | LANETOP_STATUS_TIMES)

static uint32_t seen_asleep_as(const struct thread *thread, uint32_t otherwise)
{
	return thread->seen_ns && is_asleep(thread->seen.state) ? thread->seen.state : otherwise;
}

static void on_switch_in(struct states *states, struct thread *thread,
			 const struct lanetop_perf_record *record)
{
	struct slice *slice = &thread->slice;
	if (slice->state == UNKNOWN) {
		bool waited = states->method == BY_TRACEPOINTS ||
			      (thread->seen_ns && thread->seen.state == RUNNABLE);
		slice->state = seen_asleep_as(thread, waited ? RUNNABLE : SLEEPING);
	} else if (thread->woken_early && is_asleep(slice->state) && !thread->emitted) {
		/* No other wake-up came, so the early one was for this sleep. */
		slice->state = RUNNABLE;
		slice->waker = thread->early_waker;
	}
	thread->woken_early = false;
	slices_enter(states, thread,
		     (struct slice){ RUNNING, (int32_t)record->cpu, .start_ns = record->time_ns });
}

static void on_switch_out(struct states *states, struct thread *thread,
			  const struct lanetop_perf_record *record)
{
	if (thread->slice.state == UNKNOWN) {
		thread->slice.state = RUNNING;
		thread->slice.cpu = (int32_t)record->cpu;
	}
	bool preempted = record->type == LANETOP_PERF_PREEMPTED;
	thread->slept_ns = preempted ? thread->slept_ns : record->time_ns;
	slices_enter(states, thread,
		     (struct slice){ preempted ? RUNNABLE : thread->sleep_kind, -1,
				     .start_ns = record->time_ns });
}

static void forget_states(struct states *states, int64_t from_ns, int64_t until_ns)
{
	states->blind_until_ns = MAX(states->blind_until_ns, until_ns);
	for (size_t i = 0; i < states->count; i++) {
		struct thread *thread = states->threads[i];
		slices_enter(states, thread, (struct slice){ UNKNOWN, -1, .start_ns = from_ns });
		thread->slice.start_ns = states->blind_until_ns;
		thread->seen_ns = 0;
		thread->woken_early = false;
	}
}

static void on_switch_record(void *user, const struct lanetop_perf_record *record)
{
	struct states *states = user;
	if (record->type == LANETOP_PERF_BLIND)
		forget_states(states, record->time_ns, record->until_ns);
	else if (record->type == LANETOP_PERF_CAUGHT_UP)
		switches_settle(states, record->time_ns, false);
	struct thread *thread = states->tasks->data(states->host, record->task);
	if (!thread || record->time_ns < states->blind_until_ns)
		return;

	sightings_apply(states, thread, record->time_ns);
	if (record->type == LANETOP_PERF_SAMPLE) {
		states->tasks->pair(states->host, record->task,
				    (int32_t)read_field(record, &states->prev_pid));
		thread->priority = (int32_t)read_field(record, &states->prev_prio);
		thread->sleep_kind =
			read_field(record, &states->prev_state) & KERNEL_UNINTERRUPTIBLE ? BLOCKED
											 : SLEEPING;
	} else if (record->type == LANETOP_PERF_SWITCH_IN) {
		on_switch_in(states, thread, record);
	} else if (record->type == LANETOP_PERF_SWITCH_OUT ||
		   record->type == LANETOP_PERF_PREEMPTED) {
		on_switch_out(states, thread, record);
	}
}

static void on_waking(void *user, const struct lanetop_perf_record *record)
{
	struct states *states = user;
	if (record->type != LANETOP_PERF_SAMPLE || record->time_ns < states->blind_until_ns)
		return;
	uint32_t task =
		states->tasks->find(states->host, (int32_t)read_field(record, &states->woken_pid));
	struct thread *thread = states->tasks->data(states->host, task);
	if (!thread)
		return;
	int32_t waker =
		read_field(record, &states->irq_flags) & KERNEL_IN_INTERRUPT ? 0 : record->tid;
	if (thread->slice.state == UNKNOWN)
		thread->slice.state = seen_asleep_as(thread, SLEEPING);
	thread->woken_early = !is_asleep(thread->slice.state);
	thread->early_waker = waker;
	if (thread->woken_early)
		return;
	slices_enter(states, thread, (struct slice){ RUNNABLE, -1, waker, record->time_ns });
	thread->priority = (int32_t)read_field(record, &states->woken_prio);
}

static int find_fields(struct states *states, uint32_t switch_event, uint32_t waking_event)
{
	const struct {
		uint32_t event;
		const char *name;
		struct lanetop_perf_field *field;
	} fields[] = {
		{ switch_event, "prev_pid", &states->prev_pid },
		{ switch_event, "prev_prio", &states->prev_prio },
		{ switch_event, "prev_state", &states->prev_state },
		{ waking_event, "pid", &states->woken_pid },
		{ waking_event, "prio", &states->woken_prio },
		{ waking_event, "common_flags", &states->irq_flags },
	};
	int err = 0;
	for (size_t i = 0; !err && i < sizeof(fields) / sizeof(fields[0]); i++) {
		fields[i].field->size = sizeof(*fields[i].field);
		err = states->perf->field(states->host, fields[i].event, fields[i].name,
					  fields[i].field);
	}
	return err;
}

int switches_open(struct states *states, bool with_tracepoints, const char **refusal)
{
	struct lanetop_perf_result switches = { .size = sizeof(switches) };
	struct lanetop_perf_result waking = { .size = sizeof(waking) };
	struct lanetop_perf_request request = {
		.size = sizeof(request),
		.flags = LANETOP_PERF_WANT_SWITCHES | LANETOP_PERF_WANT_RAW,
		.event = with_tracepoints ? "sched:sched_switch" : NULL,
		.period = 1,
		.callback = on_switch_record,
		.user = states
	};
	int err = states->perf->open(states->host, &request, &switches);
	*refusal = switches.message;
	if (err || !with_tracepoints)
		return err;

	/* On every CPU: an event on the target's threads would miss each waker outside it. */
	request.flags = LANETOP_PERF_WANT_RAW | LANETOP_PERF_WANT_ALL_TASKS;
	request.event = "sched:sched_waking";
	request.callback = on_waking;
	err = states->perf->open(states->host, &request, &waking);
	*refusal = waking.message;
	if (!err && (err = find_fields(states, switches.event, waking.event)))
		*refusal = "this kernel's scheduler tracepoints have other fields";
	if (err) {
		states->perf->close(states->host, switches.event);
		states->perf->close(states->host, waking.event);
	}
	return err;
}

static void look(struct states *states, struct thread *thread)
{
	thread->seen_ns =
		slices_look(states, thread, BOTH_PARTS) ? states->host->now(states->host) : 0;
}

/* /proc has one letter for running and for runnable; only a thread that runs gains CPU time. */
static void settle_unknown(struct states *states, struct thread *thread, int64_t time_ns, bool last)
{
	if (!thread->seen_ns)
		look(states, thread);
	if (!thread->seen_ns || (time_ns < thread->seen_ns && !last))
		return;
	if (is_asleep(thread->seen.state)) {
		thread->slice.state = thread->seen.state;
		return;
	}
	struct lanetop_task_status before = thread->seen;
	int64_t before_ns = thread->seen_ns;
	look(states, thread);
	if (thread->seen_ns &&
	    thread->seen.running_ns - before.running_ns > (thread->seen_ns - before_ns) / 2) {
		thread->slice.state = RUNNING;
		thread->slice.cpu = before.cpu;
	} else if (last && thread->seen_ns - before_ns > 20 * MS) {
		thread->slice.state = RUNNABLE;
	}
	thread->seen.state = RUNNABLE;
}

void switches_settle(struct states *states, int64_t time_ns, bool last)
{
	for (size_t i = 0; i < states->count && time_ns > states->blind_until_ns; i++) {
		struct thread *thread = states->threads[i];
		if (thread->slice.state == UNKNOWN)
			settle_unknown(states, thread, time_ns, last);
		sightings_catch_up(states, thread, time_ns);
		sightings_apply(states, thread, time_ns);
		slices_flush(states, thread);
	}
}

void switches_restart(struct states *states, int64_t time_ns)
{
	forget_states(states, time_ns, time_ns);
	for (size_t i = 0; i < states->count; i++)
		look(states, states->threads[i]);
}

void switches_on_task(struct states *states, struct thread *thread,
		      const struct lanetop_task_event *event)
{
	struct slice *slice = &thread->slice;
	bool sighted = event->time_ns >= states->blind_until_ns;
	if (event->type == LANETOP_TASK_BORN || event->type == LANETOP_TASK_FOUND) {
		slice->start_ns = MAX(slice->start_ns, states->blind_until_ns);
		/* For its priority: a tracepoint tells that only when the thread first stops. */
		slices_look(states, thread, LANETOP_STATUS_STATE);
	}
	if (event->type == LANETOP_TASK_BORN && sighted)
		*slice = (struct slice){ RUNNABLE, -1, event->by_tid, event->time_ns };
	/* To exec or to exit it must be running, and with no switch it has been all along. */
	if ((event->type == LANETOP_TASK_EXEC || event->type == LANETOP_TASK_END) && sighted &&
	    slice->state == UNKNOWN) {
		slice->state = RUNNING;
		slice->cpu = event->cpu;
	}
	if (event->type == LANETOP_TASK_END)
		slices_enter(states, thread,
			     (struct slice){ UNKNOWN, -1, .start_ns = event->time_ns });
}
