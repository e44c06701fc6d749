/* The layouts of the kernel's perf records, as perf_event_open(2) describes them. */
#include "perf/decode/record.h"

#include <lanetop/perf.h>

/* Older headers lack these. */
#define BRANCH_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)
#define MMAP_HAS_BUILD_ID (1U << 14)
#define SAMPLE_SERVER_PIDS (1U << 31) /* HarmonyOS has added this one. */

#define WORD sizeof(uint64_t)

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

static inline size_t count_bits(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits);
}

/* No record has as many as UINT16_MAX items, so the limit only keeps the product from wrapping. */
static inline const uint64_t *take_array(struct bytes *body, uint64_t count, size_t item_words)
{
	struct bytes array = bytes_take(body, MIN(count, UINT16_MAX) * item_words * WORD);
	return array.overrun ? NULL : (const uint64_t *)array.at;
}

static inline uint64_t take_word_if(struct bytes *body, uint64_t is_present)
{
	return is_present ? bytes_number(body, WORD) : 0;
}

/* Special values divide the chain into the kernel's part and the program's. */
static void take_chain(struct bytes *body, struct sample *sample)
{
	uint64_t count = bytes_number(body, WORD);
	const uint64_t *chain = take_array(body, count, 1);
	size_t *counted = NULL;
	sample->chain = chain;
	sample->chain_count = chain ? count : 0;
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

static void take_counts(struct bytes *body, uint64_t format, struct sample *sample)
{
	bool is_group = format & PERF_FORMAT_GROUP;
	size_t times = count_bits(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	uint64_t count = is_group ? bytes_number(body, WORD) : 1;
	take_array(body, is_group, times);
	sample->id_word = is_group ? 1 : 1 + times;
	sample->count_words =
		sample->id_word + count_bits(format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
	sample->counts = take_array(body, count, sample->count_words);
	sample->count_count = format & PERF_FORMAT_ID && sample->counts ? count : 0;
}

bool record_decode_origin(const struct perf_event_header *header, uint64_t type,
			  struct record_origin *origin)
{
	/* A sample starts with these fields. Other records end with them, in a similar order. */
	const uint64_t ending = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	struct bytes body = record_body(header);
	if (!is_sample)
		bytes_take(&body, body.left - WORD * count_bits(type & ending));
	origin->id = take_word_if(&body, is_sample && type & PERF_SAMPLE_IDENTIFIER);
	take_word_if(&body, is_sample && type & PERF_SAMPLE_IP);
	uint64_t ids = take_word_if(&body, type & PERF_SAMPLE_TID);
	origin->pid = (int32_t)ids;
	origin->tid = (int32_t)(ids >> 32);
	origin->time_ns = (int64_t)take_word_if(&body, type & PERF_SAMPLE_TIME);
	take_word_if(&body, is_sample && type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		origin->id = bytes_number(&body, WORD);
	take_word_if(&body, type & PERF_SAMPLE_STREAM_ID);
	origin->cpu = (uint32_t)take_word_if(&body, type & PERF_SAMPLE_CPU);
	if (!is_sample && type & PERF_SAMPLE_IDENTIFIER)
		origin->id = bytes_number(&body, WORD);
	return !body.overrun;
}

bool record_decode_sample(const struct perf_event_header *header,
			  const struct perf_event_attr *attr, struct sample *sample)
{
	const uint64_t origin = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
				PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	uint64_t type = attr->sample_type;
	struct bytes body = record_body(header);
	*sample = (struct sample){ .mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK,
				   .weight = attr->freq ? 1 : attr->sample_period,
				   .raw.at = "" };
	take_word_if(&body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_word_if(&body, type & PERF_SAMPLE_IP);
	take_array(&body, count_bits(type & origin), 1);
	if (type & PERF_SAMPLE_PERIOD)
		sample->weight = bytes_number(&body, WORD);
	if (type & PERF_SAMPLE_READ)
		take_counts(&body, attr->read_format, sample);
	if (type & PERF_SAMPLE_CALLCHAIN)
		take_chain(&body, sample);
	if (type & PERF_SAMPLE_RAW) {
		sample->raw = bytes_sized(&body, 4);
		bytes_take(&body, body.left % WORD); /* the padding */
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t count = bytes_number(&body, WORD);
		take_word_if(&body, attr->branch_sample_type & BRANCH_INDEX);
		take_array(&body, count, attr->branch_sample_type & BRANCH_COUNTERS ? 4 : 3);
	}
	uint64_t abi = take_word_if(&body, type & PERF_SAMPLE_REGS_USER);
	sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	if (abi)
		sample->registers = take_array(&body, count_bits(attr->sample_regs_user), 1);
	sample->server_count = take_word_if(&body, type & SAMPLE_SERVER_PIDS);
	sample->servers = take_array(&body, sample->server_count, 1);
	uint64_t reserved_bytes = take_word_if(&body, type & PERF_SAMPLE_STACK_USER) / WORD * WORD;
	if (reserved_bytes) {
		sample->stack = (const uint8_t *)bytes_take(&body, reserved_bytes).at;
		uint64_t used_bytes = bytes_number(&body, WORD);
		sample->stack_bytes = MIN(used_bytes, reserved_bytes);
	}
	sample->rest = body;
	return !body.overrun;
}

bool record_decode_task(const struct perf_event_header *header, struct task_record *task)
{
	struct bytes body = record_body(header);
	bool is_comm = header->type == PERF_RECORD_COMM;
	bool is_exec = is_comm && header->misc & PERF_RECORD_MISC_COMM_EXEC;
	*task = (struct task_record){ (int32_t)bytes_number(&body, 4), .is_exec = is_exec };
	bytes_take(&body, is_comm ? 0 : 4); /* the parent's pid */
	task->tid = (int32_t)bytes_number(&body, 4);
	if (is_comm)
		task->name = bytes_text(&body);
	else
		task->parent_tid = (int32_t)bytes_number(&body, 4);
	return !body.overrun;
}

bool record_decode_mmap(const struct perf_event_header *header, struct mmap_record *mmap)
{
	struct bytes body = record_body(header);
	*mmap = (struct mmap_record){ .pid = (int32_t)bytes_number(&body, 4), .build_id.at = "" };
	mmap->tid = (int32_t)bytes_number(&body, 4);
	mmap->start = bytes_number(&body, 8);
	mmap->end = mmap->start + bytes_number(&body, 8);
	mmap->offset = bytes_number(&body, 8);
	if (header->type == PERF_RECORD_MMAP2) {
		struct bytes identity = bytes_take(&body, 24);
		if (header->misc & MMAP_HAS_BUILD_ID) {
			mmap->build_id = bytes_take(&identity, (uint8_t)bytes_number(&identity, 4));
		} else {
			mmap->major = (uint32_t)bytes_number(&identity, 4);
			mmap->minor = (uint32_t)bytes_number(&identity, 4);
			mmap->inode = bytes_number(&identity, 8);
		}
		mmap->protection = (uint32_t)bytes_number(&body, 8); /* the flags are not needed */
	}
	mmap->path = bytes_text(&body);
	return !body.overrun;
}

uint64_t record_lost_count(const struct perf_event_header *header)
{
	struct bytes body = record_body(header);
	bytes_take(&body, WORD); /* the event's id */
	return bytes_number(&body, WORD);
}

uint32_t record_switch_type(const struct perf_event_header *header)
{
	if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return LANETOP_PERF_SWITCH_IN;
	return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? LANETOP_PERF_PREEMPTED
								  : LANETOP_PERF_SWITCH_OUT;
}
