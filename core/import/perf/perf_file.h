/* What a perf.data says besides its records: its events, its machine and its files. */
#ifndef IMPORT_PERF_PERF_FILE_H
#define IMPORT_PERF_PERF_FILE_H

#include <sys/stat.h>

#include "base/map.h"
#include "import/perf/bytes.h"
#include "perf/decode/record.h"
#include "perf/decode/tracepoint.h"
#include "symbols/symbols.h"

/* The recorders' own records, after the kernel's. */
enum {
	RECORD_ATTRIBUTES = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_END_OF_ROUND = 68,
	RECORD_TRACE_INFO = 70,
	RECORD_TRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_STAT = 76,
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

struct file_event {
	struct perf_event_attr attr;
	char name[128];
	struct tracepoint *tracepoint; /* only of the scheduler's */
};

enum listed_kind {
	LISTED_KERNEL,
	LISTED_KERNEL_MODULE,
	LISTED_ELF,
	LISTED_DEX,
	LISTED_SYMBOL_MAP
};

/* A file of code that the recording has a build id or symbols for. */
struct listed_file {
	char id[IMAGE_ID_BYTES];
	bool has_symbols, has_offset;
	uint32_t kind;
	uint64_t lowest, lowest_offset; /* its lowest executable address, and where that lies */
	struct symbols symbols;
};

struct perf_file {
	int fd;
	struct stat status;
	int64_t data_from, data_to;
	bool is_cut;          /* its end, which describes the events and the machine, is missing */
	bool is_piped;        /* so those descriptions come as records */
	bool has_bad_feature; /* one of them is damaged */
	bool is_simpleperf, is_wide, has_only_counts, failed;

	VEC(struct file_event *) events;
	struct map events_by_id;
	struct map listed; /* by the hash of the path */
	struct symbols kernel_symbols;
	struct buffer host, kernel, version, architecture, processor, command;
	uint32_t cpus;
	int64_t date;
	int64_t first_sample_ns, last_sample_ns; /* or 0 */
};

/* The descriptor stays the caller's. Close it in every case. */
int perf_file_open(struct perf_file *file, int fd, const char *path, struct error *error);
void perf_file_close(struct perf_file *file);
void perf_file_add_event(struct perf_file *file, struct bytes attributes, struct bytes ids);
/* Names each event that has no name yet by its numbers. */
void perf_file_name_events(struct perf_file *file);
/* The event of one of the kernel's records, and where that came from. NULL if it is damaged. */
struct file_event *perf_file_event_of(const struct perf_file *file,
				      const struct perf_event_header *header,
				      struct record_origin *origin);
/* Finds it, or adds it. NULL if memory ran out. */
struct listed_file *perf_file_list(struct perf_file *file, const char *path);

/* features.c */
void features_read(struct perf_file *file, unsigned feature, struct bytes bytes);
/* Takes one of the recorder's own records, without its header. */
void features_read_record(struct perf_file *file, const struct perf_event_header *header,
			  struct bytes body);
void features_spell_id(struct bytes id, char *text);

/* simpleperf.c: these return false for what is damaged. */
bool simpleperf_read_files(struct perf_file *file, struct bytes bytes);
bool simpleperf_read_file_messages(struct perf_file *file, struct bytes bytes);
bool simpleperf_read_settings(struct perf_file *file, struct bytes bytes);

#endif
