/* Reads the kernel's events. A bundle holds some of one CPU's events, in order. */
#include "import/perfetto/trace.h"
#include "import/timeline/kernel_events.h"

#define TASK(message)                                                                       \
	((struct kernel_task){ (message)->tid,                                              \
			       (message)->has_priority ? (message)->priority : NO_PRIORITY, \
			       (message)->name })
#define KIND(name) PF__FTRACE_EVENT__KIND_##name

static bool is_interrupt(uint32_t flags)
{
	return !lanetop_waker(flags, 1);
}

static void read_event(struct kernel_origin at, const Pf__FtraceEvent *event)
{
	const Pf__FtraceEvent__Switch *change = event->sched_switch;
	switch (event->kind_case) {
	case KIND(PRINT):
		kernel_marker(at, text_or(event->print->text, ""));
		break;
	case KIND(SCHED_SWITCH):
		kernel_switch(at,
			      (struct kernel_task){ change->previous_tid, change->previous_priority,
						    change->previous_name },
			      (uint64_t)change->previous_state,
			      (struct kernel_task){ change->next_tid, change->next_priority,
						    change->next_name });
		break;
	case KIND(WAKING):
		kernel_wake_up(at, EVENT_WAKING, TASK(event->waking));
		break;
	case KIND(WAKE_UP):
		kernel_wake_up(at, EVENT_WAKE_UP, TASK(event->wake_up));
		break;
	case KIND(FIRST_WAKE_UP):
		kernel_wake_up(at, EVENT_FIRST_WAKE_UP, TASK(event->first_wake_up));
		break;
	case KIND(NEW_TASK):
		kernel_birth(
			at,
			(struct kernel_task){ event->new_task->tid, .name = event->new_task->name },
			(uint32_t)event->new_task->clone_flags);
		break;
	case KIND(FORK):
		kernel_birth(at,
			     (struct kernel_task){ event->fork->tid, .name = event->fork->name },
			     -1);
		break;
	case KIND(RENAME):
		known_tasks_name(&at.timeline->tasks, event->rename->tid, event->rename->name,
				 at.time_ns);
		break;
	case KIND(EXIT):
		kernel_exit(at, event->exit->tid);
		break;
	case KIND(CPU_FREQUENCY):
		kernel_cpu_frequency(at, event->cpu_frequency->second, event->cpu_frequency->first);
		break;
	case KIND(GPU_FREQUENCY):
		kernel_gpu_frequency(at, event->gpu_frequency->first, event->gpu_frequency->second);
		break;
	case KIND(KGSL_FREQUENCY):
		kernel_gpu_frequency(at, event->kgsl_frequency->second,
				     1000.0 * event->kgsl_frequency->first);
		break;
	case KIND(GPU_MEMORY):
		kernel_gpu_memory(at, event->gpu_memory->pid, (double)event->gpu_memory->size);
		break;
	default:
		break;
	}
}

/* The lists of one kind have the same length, unless the file is damaged. */
#define ITEM(compact, list, index, otherwise) \
	((index) < (compact)->n_##list ? (compact)->list[index] : (otherwise))

struct span {
	uint64_t first_ns, last_ns;
};

static void widen(struct span *span, uint64_t time_ns)
{
	*span = (struct span){ MIN(span->first_ns, time_ns), MAX(span->last_ns, time_ns) };
}

static void read_compact(struct kernel_origin at, const Pf__FtraceBundle__Compact *compact,
			 struct span *span)
{
	uint64_t time_ns = 0;
	for (size_t i = 0; i < MIN(compact->n_switch_times, compact->n_switch_tids); i++) {
		widen(span, time_ns += compact->switch_times[i]);
		at.time_ns = (int64_t)time_ns;
		size_t name = ITEM(compact, switch_names, i, SIZE_MAX);
		kernel_switch(
			at, (struct kernel_task){ .tid = NO_TID },
			(uint64_t)ITEM(compact, switch_states, i, 0),
			(struct kernel_task){ compact->switch_tids[i],
					      ITEM(compact, switch_priorities, i, NO_PRIORITY),
					      ITEM(compact, names, name, NULL) });
	}
	time_ns = 0;
	for (size_t i = 0; i < MIN(compact->n_waking_times, compact->n_waking_tids); i++) {
		widen(span, time_ns += compact->waking_times[i]);
		at.time_ns = (int64_t)time_ns;
		at.is_in_interrupt = is_interrupt(ITEM(compact, waking_flags, i, 0));
		size_t name = ITEM(compact, waking_names, i, SIZE_MAX);
		kernel_wake_up(
			at, EVENT_WAKING,
			(struct kernel_task){ compact->waking_tids[i],
					      ITEM(compact, waking_priorities, i, NO_PRIORITY),
					      ITEM(compact, names, name, NULL) });
	}
}

/*
 * A bundle says where the one before it ended. If that one is not in the file, a ring buffer has
 * overwritten it, and this CPU lacks the events before.
 */
static void check_for_loss(struct trace *trace, const Pf__FtraceBundle *bundle, struct span span)
{
	struct map_slot *last = span.last_ns < INT64_MAX && span.first_ns <= span.last_ns
					? map_insert(&trace->cpus_last_ns, bundle->cpu)
					: NULL;
	if (!last)
		return;
	uint64_t previous_ns =
		bundle->has_previous_end ? bundle->previous_end : bundle->older_previous_end;
	if (!last->number && (previous_ns || bundle->follows_loss))
		trace->ftrace_whole_ns =
			MAX(trace->ftrace_whole_ns,
			    (int64_t)(bundle->follows_loss ? span.first_ns
							   : MIN(previous_ns, span.first_ns)));
	else if (bundle->follows_loss)
		kernel_loss((struct kernel_origin){ trace->timeline,
						    .time_ns = (int64_t)span.first_ns },
			    (int64_t)last->number, 0);
	trace->ftrace_first_ns = MIN(trace->ftrace_first_ns, (int64_t)span.first_ns);
	last->number = span.last_ns;
}

void trace_read_ftrace(struct trace *trace)
{
	const Pf__FtraceBundle *bundle = trace->packet->ftrace;
	if (!bundle)
		return;
	struct kernel_origin at = { trace->timeline, .cpu = usable_cpu(bundle->cpu),
				    .tid = NO_TID };
	struct span span = { UINT64_MAX, 0 };
	if (bundle->compact)
		read_compact(at, bundle->compact, &span);
	for (size_t i = 0; i < bundle->n_events; i++) {
		const Pf__FtraceEvent *event = bundle->events[i];
		widen(&span, event->time);
		read_event((struct kernel_origin){ at.timeline, (int64_t)event->time, at.cpu,
						   MAX(event->tid, 0), is_interrupt(event->flags) },
			   event);
	}
	check_for_loss(trace, bundle, span);
	if (bundle->clock)
		importer_note(at.timeline->importer, NULL,
			      "The kernel's events in this trace are on another clock than the "
			      "rest, so the two may not line up.");
}
