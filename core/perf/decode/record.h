/* Decodes the kernel's perf records. It reads only the bytes that it is given. */
#ifndef PERF_DECODE_RECORD_H
#define PERF_DECODE_RECORD_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/util.h"
#include "binary/arch.h"

/* Every event of ours asks for these, so any record's time and id lie at a fixed place. */
#define RECORD_COMMON_FIELDS                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

/* Since Linux 6.0; older headers lack it. */
#define READ_FORMAT_LOST (1U << 4)

/* Our own record type: the ring was full from the record before until `until_ns`. */
#define RECORD_RING_FULL 0x10000
/* And one for a tracepoint that came through the trace buffer. */
#define RECORD_TRACED 0x10001

/* What ends every record that is not a sample. */
struct record_origin {
	int32_t pid, tid;
	int64_t time_ns;
	uint32_t cpu, reserved;
	uint64_t id;
};

struct full_record {
	struct perf_event_header header;
	int64_t until_ns;
	struct record_origin origin;
};

/* The parts of an event's attributes that say what its records hold. */
struct record_layout {
	uint64_t sample_type, read_format, branch_type;
	uint64_t registers; /* a bit for each, by perf's numbers */
};

struct sample {
	struct record_origin origin; /* zero where the layout lacks a field */
	uint64_t ip;
	uint64_t period;
	const uint64_t *counts; /* of its group: each a value, and its id `id_word` words on */
	size_t count_count, count_words, id_word;
	const uint64_t *kernel_chain, *user_chain;
	size_t kernel_count, user_count;
	const void *raw;
	uint32_t raw_bytes;
	uint64_t user_abi; /* PERF_SAMPLE_REGS_ABI_ */
	const uint64_t *registers;
	uint64_t register_mask;
	const uint8_t *stack; /* NULL if the record has none */
	size_t stack_bytes;   /* what the kernel could copy */
};

static inline struct record_layout record_layout_of_ours(uint64_t sample_type)
{
	return (struct record_layout){ sample_type, .registers = arch_native.perf_mask };
}

/* Of a record of ours. Zeroed if it is too short. */
struct record_origin record_origin(const struct perf_event_header *header);
/* Of any record. False if it is too short. */
bool record_decode_origin(const struct perf_event_header *header, uint64_t sample_type,
			  struct record_origin *origin);
bool record_decode_sample(const struct perf_event_header *header, struct record_layout layout,
			  struct sample *sample);
struct registers sample_registers(const struct sample *sample, const struct arch *arch);

#endif
