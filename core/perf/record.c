#include "perf/record.h"

#include <string.h>

struct sample_head {
	struct perf_event_header header;
	uint64_t id, ip;
	int32_t pid, tid;
	int64_t time_ns;
	uint32_t cpu, reserved;
};

struct words {
	const uint64_t *at, *end;
	bool overrun;
};

struct record_origin record_origin(const struct perf_event_header *header)
{
	struct record_origin origin = { 0 };
	if (header->type == PERF_RECORD_SAMPLE && header->size >= sizeof(struct sample_head)) {
		const struct sample_head *head = (const struct sample_head *)header;
		origin = (struct record_origin){ head->pid, head->tid, head->time_ns, head->cpu,
						 .id = head->id };
	} else if (header->type != PERF_RECORD_SAMPLE &&
		   header->size >= sizeof(*header) + sizeof(origin)) {
		memcpy(&origin, (const char *)header + header->size - sizeof(origin),
		       sizeof(origin));
	}
	return origin;
}

static const uint64_t *take(struct words *words, uint64_t count)
{
	words->overrun |= count > (uint64_t)(words->end - words->at);
	if (words->overrun)
		return NULL;
	words->at += count;
	return words->at - count;
}

static uint64_t take_one(struct words *words)
{
	const uint64_t *word = take(words, 1);
	return word ? *word : 0;
}

/* Markers divide the chain into the kernel's part and the user's. */
static void take_chain(struct words *words, struct sample *sample)
{
	uint64_t count = take_one(words);
	const uint64_t *chain = take(words, count);
	size_t *counted = NULL;
	for (size_t i = 0; chain && i < count; i++) {
		if (chain[i] == (uint64_t)PERF_CONTEXT_KERNEL) {
			sample->kernel_chain = &chain[i + 1];
			*(counted = &sample->kernel_count) = 0;
		} else if (chain[i] == (uint64_t)PERF_CONTEXT_USER) {
			sample->user_chain = &chain[i + 1];
			*(counted = &sample->user_count) = 0;
		} else if (chain[i] >= (uint64_t)PERF_CONTEXT_MAX) {
			counted = NULL;
		} else if (counted) {
			++*counted;
		}
	}
}

static void take_raw(struct words *words, struct sample *sample)
{
	const uint64_t *start = take(words, 1);
	if (!start)
		return;
	memcpy(&sample->raw_bytes, start, sizeof(sample->raw_bytes));
	sample->raw = (const char *)start + sizeof(sample->raw_bytes);
	take(words, ((uint64_t)sample->raw_bytes + sizeof(sample->raw_bytes) - 1) / sizeof(*start));
}

static void take_stack(struct words *words, struct sample *sample)
{
	uint64_t reserved_bytes = take_one(words);
	if (!reserved_bytes)
		return;
	sample->stack = (const uint8_t *)take(words, reserved_bytes / sizeof(uint64_t));
	uint64_t used_bytes = take_one(words);
	sample->stack_bytes = MIN(used_bytes, reserved_bytes);
}

bool record_decode_sample(const struct perf_event_header *header, uint64_t sample_type,
			  const struct arch *arch, struct sample *sample)
{
	const struct sample_head *head = (const struct sample_head *)header;
	if (header->size < sizeof(*head))
		return false;
	struct words words = { (const uint64_t *)(head + 1),
			       (const uint64_t *)header + header->size / sizeof(uint64_t), false };
	*sample = (struct sample){ .ip = head->ip };
	if (sample_type & PERF_SAMPLE_PERIOD)
		sample->period = take_one(&words);
	if (sample_type & PERF_SAMPLE_CALLCHAIN)
		take_chain(&words, sample);
	if (sample_type & PERF_SAMPLE_RAW)
		take_raw(&words, sample);
	if (sample_type & PERF_SAMPLE_REGS_USER)
		sample->user_abi = take_one(&words);
	if (sample->user_abi)
		sample->registers = take(&words, arch->perf_count);
	if (sample_type & PERF_SAMPLE_STACK_USER)
		take_stack(&words, sample);
	return !words.overrun;
}

struct registers sample_registers(const struct sample *sample, const struct arch *arch)
{
	struct registers registers = { .pc = sample->registers[arch->perf_pc_index] };
	uint64_t mask = sample->user_abi == PERF_SAMPLE_REGS_ABI_32 ? UINT32_MAX : UINT64_MAX;
	for (int i = 0; i < arch->perf_count && arch->perf_order[i] != NO_REGISTER; i++) {
		registers.values[arch->perf_order[i]] = sample->registers[i] & mask;
		registers.known |= (uint64_t)1 << arch->perf_order[i];
	}
	return registers;
}
