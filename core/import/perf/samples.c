/* Turns a perf.data's samples into rows, with their stacks unwound. */
#include "import/perf/replay.h"

static bool is_software(const struct file_event *event, uint64_t config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

static uint32_t declare(struct replay *replay, const struct file_event *event, uint32_t task)
{
	bool is_clock = is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
			is_software(event, PERF_COUNT_SW_TASK_CLOCK);
	return replay_declare(replay, (struct lanetop_track){ .kind = LANETOP_TRACK_SAMPLES,
							      .name = event->name,
							      .role = LANETOP_ROLE_SAMPLE,
							      .unit = is_clock ? "ns" : "events",
							      .task = task });
}

/* The views show the first event unless they are told otherwise, so tracepoints come last. */
void samples_declare(struct replay *replay)
{
	for (int tracepoints = 0; tracepoints < 2; tracepoints++)
		VEC_EACH(event, &replay->file.events)
			if (((*event)->attr.type == PERF_TYPE_TRACEPOINT) == tracepoints &&
			    !is_software(*event, PERF_COUNT_SW_DUMMY) &&
			    !is_software(*event, PERF_COUNT_SW_BPF_OUTPUT))
				declare(replay, *event, 0);
}

static const struct arch *arch_of(const struct replay *replay, const struct sample *sample)
{
	if (sample->user_abi != PERF_SAMPLE_REGS_ABI_32)
		return replay->arch;
	return replay->arch == &arch_arm64 || replay->arch == &arch_arm ? &arch_arm : NULL;
}

static void capture_user(const struct replay *replay, const struct sample *sample,
			 struct capture *capture)
{
	capture->arch = arch_of(replay, sample);
	if (sample->registers && replay->arch)
		capture->registers =
			sample_registers(sample, capture->arch ? capture->arch : replay->arch);
	if (sample->user_count) {
		capture->method = replay->file.is_simpleperf || !capture->arch ? CAPTURE_UNWOUND
									       : CAPTURE_CHAIN;
		capture->user_chain = sample->user_chain;
		capture->user_count = sample->user_count;
	} else if (sample->registers && sample->stack && replay->arch) {
		capture->method = CAPTURE_COPY;
		capture->memory = (struct memory){
			capture->arch ? capture->registers.values[capture->arch->sp] : 0,
			sample->stack, sample->stack_bytes
		};
	}
	capture->has_user = capture->method != CAPTURE_LEAF;
}

static uint32_t stack_of(struct replay *replay, const struct timed_record *record,
			 const struct thread *thread, const struct sample *sample)
{
	unsigned mode = record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct capture capture = { .process = thread->process->id,
				   .kernel_chain = sample->kernel_chain,
				   .kernel_count = sample->kernel_count };
	capture_user(replay, sample, &capture);
	if (mode == PERF_RECORD_MISC_USER && !capture.has_user) {
		capture.has_user = true;
		capture.registers.pc = sample->ip;
		/* With no copy to unwind from, the stack ends at once and is marked. */
		if (record->event->attr.sample_type & PERF_SAMPLE_STACK_USER &&
		    !replay->file.is_simpleperf)
			capture = (struct capture){ capture.process, .method = CAPTURE_COPY,
						    .has_user = true, .registers.pc = sample->ip };
	} else if (mode == PERF_RECORD_MISC_KERNEL && !capture.kernel_count) {
		capture.kernel_chain = &sample->ip;
		capture.kernel_count = 1;
	}
	if (capture.kernel_count)
		code_find_kernel(replay);
	return journal_stack(&replay->journal, stacks_resolve(replay->stacks, &capture));
}

static void emit(struct replay *replay, const struct file_event *event, const struct thread *thread,
		 struct lanetop_record row)
{
	struct map_slot *slot = map_insert(
		&replay->sample_tracks, hash_bytes(thread->id, event->name, strlen(event->name)));
	if (slot && !slot->number)
		slot->number = declare(replay, event, thread->id);
	row.track = slot ? (uint32_t)slot->number : 0;
	tracks_emit(&replay->tracks, replay->source, &row);
}

/* With `perf record -e '{a,b}:S'` one event's sample brings the counts of all. */
static void emit_group(struct replay *replay, const struct sample *sample,
		       const struct thread *thread, struct lanetop_record row)
{
	for (size_t i = 0; i < sample->count_count; i++) {
		const uint64_t *count = sample->counts + i * sample->count_words;
		const struct file_event *event =
			map_pointer(&replay->file.events_by_id, count[sample->id_word]);
		struct map_slot *last =
			event ? map_insert(&replay->counts, count[sample->id_word]) : NULL;
		if (!last)
			continue;
		row.value = (double)(*count - last->number);
		if (thread && *count > last->number)
			emit(replay, event, thread, row);
		last->number = *count;
	}
}

bool samples_add(struct replay *replay, const struct timed_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct record_layout layout = { attr->sample_type, attr->read_format,
					attr->branch_sample_type, attr->sample_regs_user };
	struct sample sample;
	if (!record_decode_sample(record->header, layout, &sample))
		return false;
	struct thread *thread = tasks_thread(replay, sample.origin.pid, sample.origin.tid);
	struct lanetop_record row = {
		.type = LANETOP_RECORD_SAMPLE,
		.time_ns = replay->now_ns,
		.value = (double)(attr->sample_type & PERF_SAMPLE_PERIOD ? sample.period
				  : attr->freq                           ? 1
									 : attr->sample_period),
		.flags = record_cpu(record) < 0 ? 0 : LANETOP_HAS_CPU,
		.stack = thread ? stack_of(replay, record, thread, &sample) : 0,
		.cpu = sample.origin.cpu
	};
	replay->taskless += !thread && attr->type != PERF_TYPE_TRACEPOINT;
	if (sample.count_count)
		emit_group(replay, &sample, thread, row);
	else if (thread)
		emit(replay, record->event, thread, row);
	states_on_sample(replay, record, thread, &sample,
			 attr->sample_type & PERF_SAMPLE_CALLCHAIN ? row.stack : 0);
	return true;
}
