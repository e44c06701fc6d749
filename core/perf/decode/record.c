#include "perf/decode/record.h"

#include <string.h>

/* Older headers lack these. */
#define BRANCH_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

#define ARM_PC 15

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

static void take_counts(struct words *words, uint64_t format, struct sample *sample)
{
	bool is_group = format & PERF_FORMAT_GROUP;
	size_t times = (size_t)__builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	uint64_t count = is_group ? take_one(words) : 1;
	take(words, is_group ? times : 0);
	sample->id_word = is_group ? 1 : 1 + times;
	sample->count_words =
		sample->id_word +
		(size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
	sample->counts = take(words, MIN(count, UINT16_MAX) * sample->count_words);
	sample->count_count = format & PERF_FORMAT_ID && sample->counts ? count : 0;
}

static void skip_branches(struct words *words, uint64_t type)
{
	uint64_t count = take_one(words);
	take(words,
	     MIN(count, UINT16_MAX) * (type & BRANCH_COUNTERS ? 4 : 3) + !!(type & BRANCH_INDEX));
}

static uint64_t take_if(struct words *words, uint64_t wanted)
{
	return wanted ? take_one(words) : 0;
}

/* A sample starts with these fields, and other records end with them in nearly the same order. */
static struct record_origin take_origin(struct words *words, uint64_t type, bool is_sample,
					uint64_t *ip)
{
	struct record_origin origin = { .id = take_if(words,
						      is_sample && type & PERF_SAMPLE_IDENTIFIER) };
	*ip = take_if(words, is_sample && type & PERF_SAMPLE_IP);
	uint64_t ids = take_if(words, type & PERF_SAMPLE_TID);
	origin.pid = (int32_t)ids;
	origin.tid = (int32_t)(ids >> 32);
	origin.time_ns = (int64_t)take_if(words, type & PERF_SAMPLE_TIME);
	take_if(words, is_sample && type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		origin.id = take_one(words);
	take_if(words, type & PERF_SAMPLE_STREAM_ID);
	origin.cpu = (uint32_t)take_if(words, type & PERF_SAMPLE_CPU);
	if (!is_sample && type & PERF_SAMPLE_IDENTIFIER)
		origin.id = take_one(words);
	return origin;
}

static struct words words_of(const struct perf_event_header *header)
{
	return (struct words){ (const uint64_t *)(header + 1),
			       (const uint64_t *)header + header->size / sizeof(uint64_t),
			       header->size < sizeof(*header) };
}

bool record_decode_origin(const struct perf_event_header *header, uint64_t sample_type,
			  struct record_origin *origin)
{
	const uint64_t ending = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	struct words words = words_of(header);
	if (!is_sample)
		take(&words,
		     (uint64_t)(words.end - words.at - __builtin_popcountll(sample_type & ending)));
	*origin = take_origin(&words, sample_type, is_sample, &(uint64_t){ 0 });
	return !words.overrun;
}

bool record_decode_sample(const struct perf_event_header *header, struct record_layout layout,
			  struct sample *sample)
{
	uint64_t type = layout.sample_type;
	struct words words = words_of(header);
	*sample = (struct sample){ .register_mask = layout.registers };
	sample->origin = take_origin(&words, type, true, &sample->ip);
	sample->period = take_if(&words, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		take_counts(&words, layout.read_format, sample);
	if (type & PERF_SAMPLE_CALLCHAIN)
		take_chain(&words, sample);
	if (type & PERF_SAMPLE_RAW)
		take_raw(&words, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&words, layout.branch_type);
	sample->user_abi = take_if(&words, type & PERF_SAMPLE_REGS_USER);
	if (sample->user_abi)
		sample->registers = take(&words, (uint64_t)__builtin_popcountll(layout.registers));
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(&words, sample);
	return !words.overrun;
}

struct registers sample_registers(const struct sample *sample, const struct arch *arch)
{
	struct registers registers = { 0 };
	uint64_t width = sample->user_abi == PERF_SAMPLE_REGS_ABI_32 ? UINT32_MAX : UINT64_MAX;
	const uint64_t *value = sample->registers;
	/* A 32-bit kernel has no room for the PC after the others. */
	int pc = arch == &arch_arm && !(sample->register_mask & BIT(arch->perf_pc)) ? ARM_PC
										    : arch->perf_pc;
	for (uint64_t left = sample->register_mask; left; left &= left - 1, value++) {
		int number = __builtin_ctzll(left);
		if (number == pc) {
			registers.pc = *value;
		} else if (arch->perf_mask & BIT(number)) {
			registers.values[arch->perf_order[number]] = *value & width;
			registers.known |= BIT(arch->perf_order[number]);
		}
	}
	return registers;
}
