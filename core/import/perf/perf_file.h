/* What a perf.data says apart from its samples: its events, its machine and its program files. */
#pragma once

#include <sys/stat.h>

#include "base/map.h"
#include "binary/jitdump/clock.h"
#include "binary/symbols.h"
#include "perf/decode/record.h"

#define LONGEST_BUILD_ID_BYTES 20

/* The types of the records that perf and Simpleperf write themselves. The kernel's are lower. */
enum {
	RECORD_ATTRIBUTES = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_END_OF_ROUND = 68,
	RECORD_TRACE_INFO = 70,
	RECORD_TRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_STAT = 76,
	RECORD_TIME_CONVERSION = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_ALIGNED = 83,
	RECORD_SIMPLEPERF_FIRST = 32768,
	RECORD_KERNEL_SYMBOLS = 32769,
	RECORD_SPLIT = 32772,
	RECORD_SPLIT_END = 32773,
	RECORD_EVENT_IDS = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777
};

/* The fields of the scheduler's tracepoints that the importer reads. */
enum sched_field {
	FIELD_COMMON_PID,
	FIELD_COMMON_FLAGS,
	FIELD_PREV_STATE,
	FIELD_PREV_PRIO,
	FIELD_NEXT_PID,
	FIELD_PID,
	FIELD_PRIO,
	FIELD_COUNT
};

struct file_event {
	struct perf_event_attr attr;
	char name[128];
	bool has_fields; /* it is one of the scheduler's tracepoints, and its format is known */
	uint32_t field_offsets[FIELD_COUNT], field_bytes[FIELD_COUNT];
};

/* One of the kernel's records, with what is needed to put it in time order. */
struct timed_record {
	struct record_origin origin;
	int32_t cpu;     /* -1 if the file does not say */
	uint64_t number; /* its position among the file's records */
	bool follows_damage;
	const struct file_event *event;
	struct perf_event_header *header;
};

/* The first five numbers are Simpleperf's. */
enum listed_kind {
	LISTED_KERNEL,
	LISTED_KERNEL_MODULE,
	LISTED_ELF,
	LISTED_DEX,
	LISTED_SYMBOL_MAP,
	/* The symbols of these two, which are hiperf's, are given at their addresses in memory. */
	LISTED_SCRIPT = 100,
	LISTED_SERVER
};

/* A program file for which the recording has a build id or symbols. */
struct listed_file {
	char id[IMAGE_ID_BYTES];
	bool has_symbols, has_offset;
	uint32_t kind;
	uint64_t lowest, lowest_offset; /* its lowest executable address, and its file offset */
	struct symbols symbols;
};

enum recorder {
	RECORDER_PERF,
	RECORDER_SIMPLEPERF,
	RECORDER_HIPERF
};

struct perf_file {
	int fd;
	struct stat status;
	int64_t data_from, data_to; /* the positions between which the records lie */
	int64_t features_to;        /* the position after the last feature, or 0 */
	bool is_cut;                /* the end of the file, which has the features, is missing */
	bool is_piped; /* the file was written to a pipe, so the features come as records */
	enum recorder recorder;
	bool has_scripts, has_bad_feature, is_system_wide, has_only_counts;
	bool is_kernel_settled; /* kernel_symbols is in use, and must not change any more */
	bool failed;            /* memory ran out */

	/* What has been found while reading the records. */
	int64_t read_bytes, first_damage;
	size_t damages;
	bool lost_rest; /* the compressed data are damaged, so nothing after them can be read */
	bool ends_in_record;

	VEC(struct file_event *) events;
	struct map events_by_id;
	struct map listed;       /* struct listed_file, by the hash of its path */
	struct map shared_nodes; /* hiperf's, by pid and index */
	struct symbols kernel_symbols;
	struct buffer host, kernel, version, architecture, processor, command;
	uint32_t cpus;
	int64_t date;
	int64_t last_sample_ns;   /* or 0 */
	struct jit_clock counter; /* relates the processor's counter to perf's own clock */
};

void perf_file_close(struct perf_file *file);
void perf_file_add_event(struct perf_file *file, struct bytes attributes, struct bytes ids);
/* Gives a name, made from its numbers, to each event that has none. */
void perf_file_name_events(struct perf_file *file);
/* Returns the event of one of the kernel's records, and sets *origin. NULL if it is damaged. */
struct file_event *perf_file_event_of(const struct perf_file *file,
				      const struct perf_event_header *header,
				      struct record_origin *origin);
/* Returns the entry for a path, which is added if it is new. Returns NULL if memory ran out. */
struct listed_file *perf_file_list(struct perf_file *file, const char *path);
void perf_file_add_symbol(struct perf_file *file, struct listed_file *listed, uint64_t address,
			  uint64_t size_bytes, const char *name);
/* Writes a build id in hexadecimal. An id of zeros means that there is none, and gives "". */
void perf_file_format_id(struct bytes id, char text[IMAGE_ID_BYTES]);

static inline const char *take_sized_text(struct bytes *bytes)
{
	struct bytes field = bytes_sized(bytes, 4);
	return bytes_text(&field);
}

static inline bool event_is_software(const struct file_event *event, uint64_t config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

/*
 * The time of such a record does not say how far the recording has come, because Simpleperf gives a
 * mapping of generated code the time at which the code was made.
 */
static inline bool record_is_mapping(uint32_t type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;
}
