#include "import/timeline/scheduling.h"

#define OFF_CPU_STATES (1U << STATE_RUNNABLE | 1U << STATE_SLEEPING | 1U << STATE_BLOCKED)

static bool has(const struct trace_scheduling *scheduling, enum event_type type)
{
	return scheduling->types >> type & 1;
}

void trace_scheduling_begin(struct trace_scheduling *scheduling)
{
	struct importer *importer = scheduling->tasks->importer;
	if (!has(scheduling, EVENT_SWITCH) && !has(scheduling, EVENT_STATE)) {
		importer_note(importer, LANETOP_ROLE_STATE,
			      "This file has no thread states; a trace gets them from the category "
			      "sched.");
		return;
	}
	if (has(scheduling, EVENT_SWITCH))
		journal_fact(importer->journal, FACT_SCOPE, "machine");
	if (has(scheduling, EVENT_SWITCH) && !has(scheduling, EVENT_WAKING) &&
	    !has(scheduling, EVENT_WAKE_UP)) {
		scheduling->estimated |= OFF_CPU_STATES;
		importer_note(importer, LANETOP_ROLE_STATE,
			      "This file lacks wake-ups, so a wait for a CPU after one counts as "
			      "sleep; record sched_waking too.");
	}
	importer->states = thread_state_new(importer->tracks, importer->source,
					    scheduling->estimated, (uint32_t)scheduling->cpus);
	importer->failed |= !importer->states;
}

void trace_scheduling_end(struct trace_scheduling *scheduling, int64_t time_ns)
{
	IMPORTER_SUBMIT(scheduling->tasks->importer, NULL, LOSS, .time_ns = time_ns,
			.until_ns = FOREVER);
}

static struct lanetop_thread_event event_with(uint32_t type, uint32_t state, int32_t cpu,
					      int16_t priority)
{
	return (struct lanetop_thread_event){ .type = type,
					      .state = state,
					      .cpu = cpu,
					      .priority = priority,
					      .flags = priority == NO_PRIORITY
							       ? 0
							       : LANETOP_THREAD_HAS_PRIORITY };
}

static void submit(struct trace_scheduling *scheduling, int32_t tid,
		   struct lanetop_thread_event event)
{
	struct importer *importer = scheduling->tasks->importer;
	struct thread *thread = known_tasks_find(scheduling->tasks, tid);
	if (!thread)
		return;
	thread->seen_ns = importer->now_ns;
	event.flags |= thread->exit_ns ? LANETOP_THREAD_EXITING : 0;
	importer_submit(importer, thread, &event);
}

/* The compact form of Perfetto does not say who leaves, since that is whoever came last. */
static void on_switch(struct trace_scheduling *scheduling, const struct event *event)
{
	while (scheduling->running.count <= (size_t)event->cpu)
		if (!VEC_PUSH(&scheduling->running, NO_TID)) {
			scheduling->tasks->importer->failed = true;
			return;
		}
	int32_t *running = &scheduling->running.items[event->cpu];
	int32_t leaving = event->other_tid == NO_TID ? *running : event->other_tid;
	/* If they differ, a switch is missing, and only what follows from now on is known. */
	bool was_seen = leaving == *running;
	if (!was_seen && *running != NO_TID)
		importer_note(scheduling->tasks->importer, LANETOP_ROLE_STATE,
			      "Some switches are missing from this file, so a thread may be shown "
			      "as running for too long.");
	if (!was_seen && *running > 0 &&
	    target_thread(scheduling->tasks->importer->target, *running))
		submit(scheduling, *running,
		       event_with(LANETOP_THREAD_POLLED, LANETOP_STATE_UNKNOWN, -1, NO_PRIORITY));
	submit(scheduling, leaving,
	       event_with(was_seen ? LANETOP_THREAD_SWITCH_OUT : LANETOP_THREAD_POLLED,
			  event->state, event->cpu, event->other_priority));
	*running = (int32_t)event->subject;
	submit(scheduling, *running,
	       event_with(LANETOP_THREAD_SWITCH_IN, LANETOP_STATE_UNKNOWN, event->cpu,
			  event->priority));
}

static void on_wake_up(struct trace_scheduling *scheduling, const struct event *event)
{
	struct lanetop_thread_event wake_up =
		event_with(LANETOP_THREAD_WAKE_UP, LANETOP_STATE_UNKNOWN, -1, event->priority);
	bool knows_cpu = event->cpu >= 0 && (size_t)event->cpu < scheduling->running.count;
	wake_up.by_tid =
		MAX(event->other_tid == NO_TID && knows_cpu ? scheduling->running.items[event->cpu]
							    : event->other_tid,
		    0);
	submit(scheduling, (int32_t)event->subject, wake_up);
}

void trace_scheduling_play(struct trace_scheduling *scheduling, const struct event *event)
{
	struct importer *importer = scheduling->tasks->importer;
	int32_t tid = (int32_t)event->subject;
	bool is_exact_run =
		event->state == STATE_RUNNING && !(scheduling->estimated >> STATE_RUNNING & 1);
	if (event->type == EVENT_SWITCH) {
		on_switch(scheduling, event);
	} else if (event->type == EVENT_WAKING || event->type == EVENT_FIRST_WAKE_UP ||
		   (event->type == EVENT_WAKE_UP && !has(scheduling, EVENT_WAKING))) {
		on_wake_up(scheduling, event);
	} else if (event->type == EVENT_BIRTH &&
		   (event->state != BIRTH_UNKNOWN || !scheduling->knows_births)) {
		known_tasks_create(scheduling->tasks, tid, event->other_tid, event->state);
	} else if (event->type == EVENT_EXIT) {
		importer_exit(importer, tid);
	} else if (event->type == EVENT_STATE) {
		submit(scheduling, tid,
		       event_with(is_exact_run ? LANETOP_THREAD_SWITCH_IN : LANETOP_THREAD_POLLED,
				  is_exact_run ? LANETOP_STATE_UNKNOWN : event->state, event->cpu,
				  NO_PRIORITY));
	} else if (event->type == EVENT_LOST_EVENTS || event->type == EVENT_LOST_SAMPLES) {
		importer_gap(importer,
			     event->type == EVENT_LOST_EVENTS ? GAP_LOST_EVENTS : GAP_LOST_SAMPLES,
			     event->time_ns, event->time_ns + event->length_ns, event->more);
	}
}
