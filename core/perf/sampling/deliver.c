/* Hands each record, decoded and with its stack unwound, to whoever it is for. */
#include "base/system.h"
#include "perf/sampling/merge.h"
#include "perf/sampling/source.h"

static const struct arch *arch_of_sample(const struct sample *sample)
{
	return sample->registers ? arch_of_process(sample->user_abi == PERF_SAMPLE_REGS_ABI_32)
				 : NULL;
}

static uint32_t stack_of(struct perf *perf, struct event *event, const struct thread *thread,
			 const struct perf_event_header *header, const struct sample *sample,
			 int64_t time_ns)
{
	struct capture capture = { .process = thread->process->id,
				   .time_ns = time_ns,
				   .kernel_chain = sample->kernel_chain,
				   .kernel_count = sample->kernel_count };
	if (sample->registers)
		capture.registers = sample_registers(sample, &arch_native);
	bool in_user = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	if (event->request.stack == LANETOP_STACK_LEAF) {
		capture.method = CAPTURE_LEAF;
		capture.has_user = in_user;
		capture.registers.pc = sample->ip;
		capture.kernel_chain = &sample->ip;
		capture.kernel_count = !in_user;
	} else if (event->request.stack == LANETOP_STACK_FP) {
		capture.method = CAPTURE_CHAIN;
		capture.arch = &arch_native;
		capture.has_user = sample->user_count > 0;
		capture.user_chain = sample->user_chain;
		capture.user_count = sample->user_count;
	} else if (sample->registers) {
		capture.method = CAPTURE_COPY;
		capture.has_user = true;
		capture.arch = arch_of_sample(sample);
		capture.memory = (struct memory){
			capture.registers.values[(capture.arch ? capture.arch : &arch_native)->sp],
			sample->stack, sample->stack_bytes
		};
		capture.wanted_bytes = event->attr.sample_stack_user;
	}
	const struct stack *stack = stacks_resolve(perf->options.stacks, &capture);
	event->stacks++;
	event->stacks_cut += stack->cut == CUT_BY_COPY && sample->stack_bytes &&
			     sample->stack_bytes >= capture.wanted_bytes;
	return perf->options.intern_stack(perf->options.user, stack);
}

static const struct lanetop_call *call_of(struct perf *perf, const struct thread *thread,
					  const struct sample *sample, struct lanetop_call *call)
{
	const struct arch *arch = arch_of_sample(sample);
	if (!thread || !arch)
		return NULL;
	struct registers registers = sample_registers(sample, arch);
	*call = (struct lanetop_call){ sizeof(*call), LANETOP_CALL_NONE, registers.pc,
				       .sp = registers.values[arch->sp] };
	for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
		call->arguments[i] = registers.values[arch->arguments[i]];
	if (arch->number != NO_REGISTER) {
		if (stacks_system_call(perf->options.stacks, thread->process->id, call->pc) >= 0)
			call->number = (int32_t)(registers.values[arch->number] & INT32_MAX);
	} else if (registers.values[arch->result] == (uint64_t)-ENOSYS) {
		int number =
			stacks_system_call(perf->options.stacks, thread->process->id, call->pc);
		call->number = number < 0 ? LANETOP_CALL_UNKNOWN : number;
	}
	return call;
}

static void describe_sample(struct perf *perf, struct event *event, const struct thread *thread,
			    const struct perf_event_header *header, const struct sample *sample,
			    struct lanetop_perf_record *record)
{
	record->type = LANETOP_PERF_SAMPLE;
	record->weight = event->attr.freq ? sample->period : event->attr.sample_period;
	record->raw = sample->raw;
	record->raw_bytes = sample->raw_bytes;
	if (--event->credit <= 0 && event->request.most_per_second && perf->running)
		event_keep_to_budget(event, event->credit_ns);
	if (thread && event->request.stack != LANETOP_STACK_NONE &&
	    !(event->request.flags & LANETOP_PERF_WANT_ALL_TASKS))
		record->stack = stack_of(perf, event, thread, header, sample, record->time_ns);
}

static uint32_t switch_type(const struct perf_event_header *header)
{
	if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return LANETOP_PERF_SWITCH_IN;
	return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? LANETOP_PERF_PREEMPTED
								  : LANETOP_PERF_SWITCH_OUT;
}

static void deliver_to_clients(struct perf *perf, const struct perf_event_header *header,
			       const struct record_origin *origin)
{
	struct descriptor *descriptor = map_pointer(&perf->descriptors, origin->id);
	if (!descriptor || origin->time_ns < perf->from_ns || origin->time_ns >= perf->to_ns)
		return;
	struct event *event = descriptor->event;
	const struct thread *thread = event->request.flags & LANETOP_PERF_WANT_ALL_TASKS
					      ? target_thread(perf->options.target, origin->tid)
					      : sideband_thread(perf, origin);
	struct sample sample = { 0 };
	if (!thread && perf->reach == REACH_CPUS &&
	    !(event->request.flags & LANETOP_PERF_WANT_ALL_TASKS))
		return;
	if (event_is_double(descriptor, thread ? thread->id : 0) ||
	    (header->type == PERF_RECORD_SAMPLE &&
	     !record_decode_sample(header, record_layout_of_ours(event->attr.sample_type),
				   &sample)))
		return;

	struct lanetop_perf_record record = { .size = sizeof(record),
					      .type = switch_type(header),
					      .time_ns = origin->time_ns,
					      .task = thread ? thread->id : 0,
					      .tid = MAX(origin->tid, 0),
					      .cpu = origin->cpu };
	if (header->type == PERF_RECORD_SAMPLE)
		describe_sample(perf, event, thread, header, &sample, &record);
	struct lanetop_call call;
	/* By index: a callback may open an event. */
	for (size_t i = 0; i < perf->clients.count; i++) {
		const struct client *client = &perf->clients.items[i];
		if (!client->request.callback ||
		    (client->sampled != event && client->switches != event))
			continue;
		if (!record.call && client->request.flags & LANETOP_PERF_WANT_CALL)
			record.call = call_of(perf, thread, &sample, &call);
		client->request.callback(client->request.user, &record);
	}
}

static void deliver(void *user, size_t slot, const struct perf_event_header *header,
		    const struct record_origin *origin)
{
	struct perf *perf = user;
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		deliver_to_clients(perf, header, origin);
		break;
	case RECORD_TRACED:
		traced_deliver(perf, slot - perf->slots, header, origin);
		return;
	case PERF_RECORD_LOST:
		loss_counted(perf, slot, ((const uint64_t *)(header + 1))[1], origin->time_ns);
		break;
	case RECORD_RING_FULL:
		loss_ring_full(perf, slot, (const struct full_record *)header);
		break;
	case PERF_RECORD_THROTTLE:
		perf_note(perf, LANETOP_ROLE_SAMPLE,
			  "The kernel slowed sampling down, so there are fewer samples "
			  "than asked for; lower -f.");
		break;
	default:
		sideband_apply(perf, header, origin);
	}
	perf->channels[slot].last_ns = origin->time_ns;
}

void perf_broadcast(struct perf *perf, const enum stream *stream, struct lanetop_perf_record record)
{
	record.size = sizeof(record);
	for (size_t i = 0; i < perf->clients.count; i++) {
		const struct client *client = &perf->clients.items[i];
		if (client->request.callback && (!stream || client_has_stream(client, *stream)))
			client->request.callback(client->request.user, &record);
	}
}

int64_t perf_deliver(struct perf *perf, bool now)
{
	now |= perf->tasks_stale; /* /proc shows the present, so the records must reach it first */
	bool recovers = perf->tasks_stale;
	perf->tasks_stale = false;
	perf->delivering = true;
	int64_t horizon_ns = drain_take(perf->drain, perf->records, now);
	size_t buffers = perf->slots + perf->cpus.count;
	traced_take(perf, horizon_ns);
	bool whole = merge_records(perf->records, buffers, deliver, perf) == 0;
	for (size_t i = 0; i < buffers; i++)
		whole &= !perf->records[i].failed;
	if (!whole)
		perf_note(perf, NULL,
			  "Memory ran out, and records are missing; free some, or lower -f.");
	if (now)
		loss_settle(perf);
	hotplug_check(perf, clock_now_ns());
	if (recovers)
		sideband_recover(perf, horizon_ns);
	if (perf->running && horizon_ns > perf->from_ns)
		perf_broadcast(perf, NULL,
			       (struct lanetop_perf_record){ .type = LANETOP_PERF_CAUGHT_UP,
							     .time_ns = horizon_ns });
	perf->delivering = false;
	clients_sweep(perf);
	VEC_EACH(event, &perf->events)
		if (perf->running) {
			event_grow_if_needed(perf, *event);
			event_keep_to_budget(*event, horizon_ns);
		}
	if (drain_stacks_dropped(perf->drain))
		perf_note(perf, LANETOP_ROLE_SAMPLE,
			  "Some stacks are [truncated] because unwinding fell behind; lower -f.");
	return horizon_ns;
}
