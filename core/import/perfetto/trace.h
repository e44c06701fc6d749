/* What is known of a Perfetto trace so far, and the packet that is being read. */
#pragma once

#include "import/common/messages.h"
#include "import/perfetto/perfetto.pb-c.h"
#include "import/timeline/timeline.h"

#define FIRST_SEQUENCE_CLOCK 64
#define SEQUENCE_CLOCKS 4

/* The kinds of thing that a sequence can define once, and then refer to by an iid. */
enum interned_kind {
	INTERNED_EVENT_NAME,
	INTERNED_ARGUMENT_NAME,
	INTERNED_ARGUMENT_TEXT,
	INTERNED_FUNCTION,
	INTERNED_PATH_PART,
	INTERNED_PATH,
	INTERNED_GPU_NAME,
	INTERNED_GPU_QUEUE, /* older traces number these two instead */
	INTERNED_GPU_STAGE,
	/* These are numbers, and not texts. */
	INTERNED_FRAME,
	INTERNED_STACK,
	INTERNED_GPU_OF_LIST,
	INTERNED_LAST_COUNT /* by CPU */
};

/* The packets of one writer, which is usually a thread. They share this state. */
struct sequence {
	struct map interned;
	struct buffer texts;
	uint64_t generation; /* rises when the state is cleared */
	uint32_t default_clock;
	uint64_t default_track;
	int32_t pid, tid; /* from its last description of a thread, or 0 */
	uint64_t reference_us;
	struct sequence_clock {
		uint64_t unit_ns; /* 0 if it is not defined */
		uint64_t offset_ns, last;
		bool is_incremental;
	} clocks[SEQUENCE_CLOCKS];
	char event[64]; /* what its samples count */
	bool is_clock;
	double period; /* 0 if it varies */
};

struct clock_reading {
	uint64_t own_ns, boot_ns;
};

struct trace {
	struct timeline *timeline;
	struct map sequences;
	VEC(struct clock_reading) clocks[FIRST_SEQUENCE_CLOCK];
	struct map tracks, gpu_counters, open_frames; /* their values are from malloc */
	struct map cpus_last_ns;
	int64_t ftrace_first_ns,
		ftrace_whole_ns; /* the first event, and when no CPU lacks events */
	uint64_t lacking_state;  /* how many packets needed state that was lost */

	const Pf__Packet *packet;
	struct sequence *sequence;
	int64_t time_ns; /* INT64_MAX if the packet has none */
};

/* Sets `sequence` and `time_ns` for the packet, and applies its clocks and defaults. False skips
 * it. */
bool trace_begin_packet(struct trace *trace);
void trace_free(struct trace *trace);
/* Gives how far the monotonic clock was ahead at the start, which is negative; or 0 if unknown. */
int64_t trace_shift_to_monotonic(const struct trace *trace);
/* Converts a time of the monotonic clock, which older events have in microseconds. */
int64_t trace_time_of_monotonic(const struct trace *trace, uint64_t time_us);

void trace_intern_text(struct trace *trace, enum interned_kind kind, uint64_t iid,
		       const char *text);
void trace_intern_number(struct trace *trace, enum interned_kind kind, uint64_t iid,
			 uint64_t number);
/* These give "" or 0 for an unknown iid. A text is valid until the next one is interned. */
const char *trace_text(const struct trace *trace, enum interned_kind kind, uint64_t iid);
uint64_t trace_number(const struct trace *trace, enum interned_kind kind, uint64_t iid);
/* Finds or adds a zeroed value of a map. Gives NULL if memory ran out. */
void *trace_entry(struct trace *trace, struct map *map, uint64_t key, size_t size_bytes);

/* Each of these reads its own fields of the packet. */
void trace_read_system(struct trace *trace);
void trace_read_ftrace(struct trace *trace);
void trace_read_track_events(struct trace *trace);
void trace_read_samples(struct trace *trace);
void trace_read_graphics(struct trace *trace);
