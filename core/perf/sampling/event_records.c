/* Turns the samples and switch records of events into the form that plugins get. */
#include <lanetop/thread_state.h>

#include "binary/x86.h"
#include "perf/decode/capture.h"
#include "perf/sampling/event_state.h"
#include "perf/sampling/sideband.h"

/* The rest of a struct decoded is needed for the switch that was reported. */
#define MOST_MISSING_RECORDS 2
/* A program's start often has deeper stacks than its work, as when Python imports modules. */
#define START_UP_STACKS 200

static void note_use(struct stack_use *use, const struct stack *stack,
		     const struct capture *capture)
{
	size_t copied_bytes = capture->memory.size_bytes;
	use->stacks++;
	use->deep_stacks +=
		stack->cut == CUT_BY_COPY && copied_bytes && copied_bytes >= capture->wanted_bytes;
	use->cut_go_stacks += stack->is_cut_in_go && capture->memory.bytes;
	use->most_bytes =
		use->stacks > START_UP_STACKS ? MAX(use->most_bytes, stack->used_bytes) : 0;
}

static uint32_t unwind(const struct events *events, const struct descriptors_options *source,
		       const struct thread *thread, const struct sample *sample,
		       const struct record_origin *origin)
{
	const struct perf_context *context = events->context;
	struct event *event = source->owner;
	bool is_leaf = event->request.stack == LANETOP_STACK_LEAF;
	struct capture capture = { .process = thread->process->id,
				   .time_ns = origin->time_ns,
				   .is_spare = event->request.stream == STREAM_SPARE };
	sample_capture(sample, &source->config.attr,
		       (struct sample_source){ &arch_native, .adds_kernel_leaf = is_leaf },
		       &capture);
	if (events->go_stacks)
		go_stacks_take(events->go_stacks, origin, &capture);
	SCOPED_FREE struct observation *observation =
		events->observing.observers ? observers_take(events->observing.observers, origin)
					    : NULL;
	capture.observation = observation;
	capture.tid = origin->tid;
	capture.may_still_wait = event_is_of_switches(event);
	capture.weight_ns = event_code_is_clock(&event->config.code) ? (int64_t)sample->weight : 0;
	const struct stack *stack = stacks_resolve(context->stacks, &capture);
	note_use(&event->use, stack, &capture);
	if (capture.memory.size_bytes)
		stack_tops_learn(drain_stack_tops(events->drain), &capture, stack);
	return context->intern_stack(context->user, stack);
}

/* Finds the system call that the thread is in. Returns false if its registers cannot be used. */
static bool describe_call(struct stacks *stacks, const struct perf_event_attr *attr,
			  const struct thread *thread, const struct sample *sample,
			  struct lanetop_call *call)
{
	struct registers registers = { 0 };
	const struct arch *arch = sample_registers(sample, attr, &arch_native, &registers);
	if (!sample->registers || !arch)
		return false;
	*call = (struct lanetop_call){ sizeof(*call), LANETOP_CALL_NONE, registers.pc,
				       .sp = registers.values[arch->sp] };
	for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
		call->arguments[i] = registers.values[arch->arguments[i]];
	if (arch->number != NO_REGISTER) {
		if (stacks_system_call(stacks, thread->process->id, call->pc) >= 0)
			call->number = (int32_t)(registers.values[arch->number] & INT32_MAX);
	} else if ((int32_t)registers.values[arch->result] == -ENOSYS) {
		int number = stacks_system_call(stacks, thread->process->id, call->pc);
		if (number < 0 && arch == &arch_x86 &&
		    sample->stack_bytes >= X86_VDSO_RETURN_AT + 4)
			number = stacks_system_call(stacks, thread->process->id,
						    code_word(sample->stack + X86_VDSO_RETURN_AT));
		if (number < 0 && arch == &arch_x86_64 && sample->stack_bytes)
			number = stacks_cancellable_call(stacks, thread->process->id, call->pc,
							 sample->stack, sample->stack_bytes);
		call->number = number < 0 ? LANETOP_CALL_UNKNOWN : number;
	}
	return true;
}

static void count_work(struct events *events, const struct descriptors_options *source,
		       const struct sample *sample, bool is_of_target)
{
	const struct event *event = source->owner;
	struct event_work *by_kind = is_of_target ? events->work.of_target : events->work.of_others;
	struct event_work *work = &by_kind[event_may_skip(event)        ? WORK_SKIPPABLE
					   : event_has_free_rate(event) ? WORK_OF_SAMPLES
									: WORK_OTHER];
	work->records++;
	if (!sample || source->tracer) /* The tracer's samples cost no more than other records. */
		return;
	work->samples++;
	work->interrupts += event->request.stream == STREAM_SAMPLES && !event_tracepoint(event);
	work->traps += event->is_uprobe;
	work->stacks += event->request.stack > LANETOP_STACK_LEAF;
	work->observed += source->is_observed;
	work->clock_ns += event_code_is_clock(&event->config.code) ? sample->weight : 0;
	work->copied_bytes += sample->stack_bytes;
}

static int32_t field_at(const struct sample *sample, uint32_t offset)
{
	int32_t value = 0;
	if (offset + sizeof(value) <= sample->raw.left)
		memcpy(&value, sample->raw.at + offset, sizeof(value));
	return value;
}

/* Whether an event had no descriptors at this time, and so has left its work to sched_switch. */
static bool relies_on_traced_switches(const struct event *event, int64_t time_ns)
{
	if (!event_repeats_switches(event) || descriptors_count_at(event->descriptors, time_ns))
		return false;
	VEC_EACH(retired, &event->retired)
		if (descriptors_count_at(*retired, time_ns))
			return false;
	return true;
}

static void add_record(struct decoded *out, const struct event *event, uint32_t type,
		       const struct thread *thread, const struct record_origin *origin)
{
	out->events[out->count] = event;
	out->records[out->count++] =
		(struct lanetop_perf_record){ sizeof(struct lanetop_perf_record),
					      type,
					      origin->time_ns,
					      .task = thread ? thread->id : 0,
					      .tid = thread ? thread->tid : MAX(origin->tid, 0),
					      .cpu = origin->cpu,
					      .pid = thread ? thread->process->pid
							    : MAX(origin->pid, 0) };
}

static struct lanetop_perf_record *add_fields(struct decoded *out, const struct event *event,
					      const struct thread *thread,
					      const struct sample *sample,
					      const struct record_origin *origin)
{
	struct lanetop_perf_record *record = &out->records[out->count];
	add_record(out, event, LANETOP_PERF_SAMPLE, thread, origin);
	record->weight = sample->weight;
	record->raw = sample->raw.left ? sample->raw.at : NULL;
	record->raw_bytes = (uint32_t)sample->raw.left;
	return record;
}

/*
 * If the switch to this thread was left out, its time is not known. The thread then gets a slice of
 * no length, so that its wait ends and its switches are all counted.
 */
static void add_missing_switch(struct events *events, const struct event *event,
			       const struct thread *thread, const struct sample *sample,
			       const struct record_origin *origin, struct decoded *out)
{
	struct reported_switch reported = { origin->time_ns, field_at(sample, event->prev_pid_at),
					    field_at(sample, event->next_pid_at), thread != NULL };
	if (!switch_order_add(&events->switch_order, origin->cpu, reported))
		return;
	VEC_EACH(other, &events->list)
		if (out->count < MOST_MISSING_RECORDS && (*other)->config.attr.context_switch &&
		    relies_on_traced_switches(*other, origin->time_ns))
			add_record(out, *other, LANETOP_PERF_SWITCH_IN, thread, origin);
}

/* Adds the switch records that a sample of sched_switch stands for. */
static void add_switches(struct events *events, const struct event *event,
			 const struct event *switches, const struct thread *thread,
			 const struct sample *sample, const struct record_origin *origin,
			 struct decoded *out)
{
	int32_t next_tid = field_at(sample, event->next_pid_at);
	uint32_t state =
		lanetop_state_after_switch((uint32_t)field_at(sample, event->prev_state_at));
	const struct thread *next = target_thread(events->context->target, next_tid);
	if (thread)
		add_record(out, switches,
			   state == LANETOP_STATE_RUNNABLE ? LANETOP_PERF_PREEMPTED
							   : LANETOP_PERF_SWITCH_OUT,
			   thread, origin);
	if (next)
		add_record(out, switches, LANETOP_PERF_SWITCH_IN, next, origin);
}

/* Adds the records of the events that have left their work to this sample of sched_switch. */
static void add_repeated(struct events *events, const struct event *event,
			 const struct thread *thread, const struct sample *sample,
			 const struct record_origin *origin, struct decoded *out)
{
	VEC_EACH(other, &events->list) {
		if (out->count + 2 > COUNT_OF(out->records) ||
		    !relies_on_traced_switches(*other, origin->time_ns))
			continue;
		if ((*other)->config.attr.context_switch)
			add_switches(events, event, *other, thread, sample, origin, out);
		else
			add_fields(out, *other, thread, sample, origin);
	}
}

static void add_sample(struct events *events, const struct descriptors_options *source,
		       const struct thread *thread, const struct sample *sample,
		       const struct record_origin *origin, struct decoded *out)
{
	const struct perf_context *context = events->context;
	struct event *event = source->owner;
	struct lanetop_perf_record *record = add_fields(out, event, thread, sample, origin);
	if (thread && event->request.stack != LANETOP_STACK_NONE &&
	    !(event->request.flags & LANETOP_PERF_WANT_ALL_TASKS))
		record->stack = unwind(events, source, thread, sample, origin);
	if (thread && event->users_of_calls &&
	    describe_call(context->stacks, &source->config.attr, thread, sample, &out->call))
		record->call = &out->call;
}

void events_decode(struct events *events, const struct perf_event_header *header,
		   const struct record_origin *origin, struct decoded *out)
{
	const struct perf_context *context = events->context;
	const struct descriptors_options *source = descriptors_find(&events->descriptors, origin);
	out->count = 0;
	if (!source && events->go_stacks)
		go_stacks_offer(events->go_stacks, header, origin);
	if (!source || origin->time_ns < context->from_ns || origin->time_ns >= context->to_ns)
		return;
	struct event *event = source->owner;
	struct thread *thread = source->is_on_whole_cpus
					? target_thread(context->target, origin->tid)
					: sideband_thread(context, origin);
	bool is_wanted = thread || !source->is_on_whole_cpus ||
			 event->request.flags & LANETOP_PERF_WANT_ALL_TASKS;
	struct sample sample;
	if (thread)
		thread->has_new_records = true;
	if (header->type != PERF_RECORD_SAMPLE) {
		if (is_wanted)
			add_record(out, event, record_switch_type(header), thread, origin);
		count_work(events, source, NULL, thread);
		return;
	}
	/* Other programs' samples use up the budget too, since they cost those programs time. */
	event->thinning.occurrences += (double)source->config.attr.sample_period;
	event->since_loss++;
	if (--event->budget <= 0 && event->request.most_per_second && context->running)
		event_keep_to_budget(event, event->budget_ns);
	if (!record_decode_sample(header, &source->config.attr, &sample) ||
	    (is_wanted && source->is_observed &&
	     observing_is_own_switch(&events->observing, &sample, origin,
				     event_is_of_switches(event))))
		return;
	bool has_all_switches = source->is_on_whole_cpus && event_traces_switches(event) &&
				switch_order_follows(&events->switch_order, event);
	if (has_all_switches)
		add_missing_switch(events, event, thread, &sample, origin, out);
	if (is_wanted)
		add_sample(events, source, thread, &sample, origin, out);
	if (has_all_switches)
		add_repeated(events, event, thread, &sample, origin, out);
	/* A thread also waits for the records of its wake-up and of the switch to it. */
	int32_t delayed_tid = event->delayed_pid_at ? field_at(&sample, event->delayed_pid_at) : 0;
	bool delays_target = delayed_tid && target_thread(context->target, delayed_tid);
	count_work(events, source, &sample, thread || delays_target);
	if (!delays_target && event_may_filter(event))
		wake_filter_count(&events->wake_filter, delayed_tid);
}

struct machine_work events_take_work(struct events *events)
{
	struct machine_work work = events->work;
	events->work = (struct machine_work){ 0 };
	return work;
}

bool events_have_thread_timer(const struct events *events)
{
	VEC_EACH(event, &events->list)
		if ((*event)->setup.placement == PLACED_ON_THREADS &&
		    event_code_is_clock(&(*event)->config.code))
			return true;
	return false;
}
