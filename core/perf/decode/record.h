/*
 * Decodes the kernel's perf records, from a live ring or from a file. These functions read only the
 * record that they are given, which must be aligned to 8 bytes, and their results point into it.
 * Those that return a bool return false if the record is too short. [any thread]
 */
#pragma once

#include <linux/perf_event.h>

#include "binary/bytes.h"

/* All of lanetop's own events ask for these fields, so a record's origin lies at a fixed place. */
#define RECORD_COMMON_FIELDS                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

/* PERF_FORMAT_LOST, which the headers have only since Linux 6.0. */
#define READ_FORMAT_LOST (1U << 4)

/*
 * Where and when a record was made. A field that the event did not ask for is 0. With
 * RECORD_COMMON_FIELDS, every record that is not a sample ends in exactly this struct.
 */
struct record_origin {
	int32_t pid, tid;
	int64_t time_ns;
	uint32_t cpu, reserved;
	uint64_t id; /* the kernel's id of the event's descriptor */
};

/* The start of a sample that has RECORD_COMMON_FIELDS. */
struct sample_head {
	struct perf_event_header header;
	uint64_t id, ip;
	int32_t pid, tid;
	int64_t time_ns;
	uint32_t cpu, reserved;
};

/* PERF_RECORD_SAMPLE */
struct sample {
	unsigned mode; /* PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL and so on */
	uint64_t ip;
	uint64_t weight; /* how many events, or nanoseconds, the sample stands for */
	/*
	 * The counts of the event's group. Each has `count_words` words, and starts with its value.
	 */
	const uint64_t *counts;
	size_t count_count, count_words;
	size_t id_word; /* which of those words is the id of the counted event */
	const uint64_t *kernel_chain, *user_chain;
	size_t kernel_count, user_count;
	const uint64_t *chain; /* both parts, with the special values that divide them */
	size_t chain_count;
	const uint64_t *servers; /* only hiperf's files have these pids */
	size_t server_count;
	struct bytes raw; /* a tracepoint's fields, or empty */
	bool is_32_bit;
	/* NULL, or a value for each bit of the event's sample_regs_user. */
	const uint64_t *registers;
	const uint8_t *stack; /* NULL if the record has no copy of the stack */
	size_t stack_bytes;   /* how much the kernel was able to copy */
	struct bytes rest;    /* whatever follows the fields that are known here */
};

/* PERF_RECORD_FORK, PERF_RECORD_EXIT and PERF_RECORD_COMM */
struct task_record {
	int32_t pid, tid;
	int32_t parent_tid; /* FORK and EXIT */
	const char *name;   /* COMM */
	bool is_exec;       /* COMM */
};

/* PERF_RECORD_MMAP and PERF_RECORD_MMAP2 */
struct mmap_record {
	int32_t pid, tid;
	uint64_t start, end, offset;
	/* MMAP2 identifies the file either by its device and inode, or by its build id. */
	uint32_t major, minor;
	uint64_t inode;
	struct bytes build_id;
	uint32_t protection;
	const char *path;
};

static inline struct bytes record_body(const struct perf_event_header *header)
{
	return (struct bytes){ (const char *)(header + 1), header->size - sizeof(*header),
			       header->size < sizeof(*header) };
}

/* The fast way, for a record with RECORD_COMMON_FIELDS. Gives zeros if the record is too short. */
struct record_origin record_origin(const struct perf_event_header *header);
bool record_decode_origin(const struct perf_event_header *header, uint64_t sample_type,
			  struct record_origin *origin);
bool record_decode_sample(const struct perf_event_header *header,
			  const struct perf_event_attr *attr, struct sample *sample);
bool record_decode_task(const struct perf_event_header *header, struct task_record *task);
bool record_decode_mmap(const struct perf_event_header *header, struct mmap_record *mmap);
/* For PERF_RECORD_LOST: returns how many records the kernel has dropped. */
uint64_t record_lost_count(const struct perf_event_header *header);
/* For a switch record: returns LANETOP_PERF_SWITCH_IN, _SWITCH_OUT or _PREEMPTED. */
uint32_t record_switch_type(const struct perf_event_header *header);
