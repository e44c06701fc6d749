/*
 * Turns rounds of counter readings into tracks and records. It rejects impossible values, and
 * leaves a gap for a counter that a round lacks. [inside a call from the host]
 */
#pragma once

#include "base/map.h"
#include "common/host.h"

#define COUNTER_TEXT_BYTES 64
/*
 * A running total may step back for a moment. If it stays lower for this long, it has been reset.
 */
#define LONGEST_SETBACK_NS SECOND

/* Describes a counter. The role and the unit must be static strings. */
struct counter {
	const char *group; /* the headings above it, outermost first, separated by '/' */
	const char *unit, *role;
	uint32_t task;
	bool is_total;     /* it is a running total, not a level */
	bool is_backdated; /* its level describes the time since the previous round */
	bool is_main;      /* it gets a track even if its value is never known */
	bool has_cpu;
	uint32_t cpu;
	double limit; /* if not 0: a larger level, or a larger rate of a total, is impossible */
};

struct reading {
	struct counter counter;
	double value;
	char name[COUNTER_TEXT_BYTES], group[COUNTER_TEXT_BYTES];
};

struct polled_process {
	uint32_t id;
	int32_t pid;
};

typedef VEC(struct polled_process) process_list;

/* One reading of a source. */
struct round {
	int64_t time_ns; /* when the round began */

	/* These members are valid only while the source is being read. */
	const char *sysfs, *procfs;    /* the values of the plugin's options with these names */
	const process_list *processes; /* the target's, in the order in which they were found */
	bool follows_on; /* The last round's counters are still known, so this one may keep them. */
	struct map *shown_notes; /* the keys are the hashes of the source's earlier notes */

	/* What the source gave. */
	char note[512];
	VEC(struct reading) readings;
	struct map unchanged; /* The keys are the tasks whose counters all keep their values. */
};

/* The counters of one source. Set the first two members, and zero the others. */
struct counter_series {
	const struct lanetop_host *host;
	char suffix[16]; /* this is appended to each counter's name */
	struct map series;
	struct map kept_tasks; /* those that the previous round has left unchanged */
	uint64_t round_count;
	int64_t previous_ns; /* the time of the previous round, or 0 if that round was empty */
};

void round_free(struct round *round);
/* Emits a round. An empty round ends every series, and so frees all their memory. */
void counter_series_emit(struct counter_series *counters, const struct round *round);
/* Call when a task ends, since its tracks take no records afterwards. */
void counter_series_end_task(struct counter_series *counters, uint32_t task);
