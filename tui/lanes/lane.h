/*
 * One row of the timeline, such as a thread, a CPU or a counter. A lane points into the store, so
 * it is valid only while the store's lock is held.
 */
#pragma once

#include "store/store.h"

enum lane_kind {
	LANE_CPUS = 1, /* The group of all CPUs. */
	LANE_LOCKS,    /* The group of all locks. */
	LANE_PLUGIN,   /* The group of one plugin's tracks. */
	LANE_IDLE_PROCESSES,
	LANE_IDLE_THREADS,
	LANE_PROCESS,
	LANE_THREAD,
	LANE_TRACK,
	LANE_CHART_ROW /* One depth of a thread's flame chart. */
};

/* What the user has done to a lane. */
#define MARK_OPENED 1U
#define MARK_FOLDED 2U
#define MARK_PINNED 4U

/*
 * The lanes form a tree. They lie in one array, in which each lane is followed by its descendants.
 */
struct lane {
	enum lane_kind kind;
	int depth;
	const struct task *task;
	const struct track *track; /* For a thread, its states, or else its samples. */
	uint64_t key; /* From lane_key. It stays the same when the lanes are rebuilt. */
	size_t descendants;
	size_t members; /* The number of CPUs, processes, threads or tracks in a group. */
	unsigned marks;
	bool open, is_tagged;
	const struct chart *chart; /* For a lane of samples. It is NULL while the lane is hidden. */
	int chart_row;
	const char *
		language; /* "ArkTS" or "Native" if the chart has only such frames, or else NULL. */
};

static inline uint64_t lane_key(enum lane_kind kind, uint32_t id)
{
	return pair_key(kind, id);
}

/* Returns NULL for a lane at the top level. */
const struct lane *lane_parent(const struct lane *lane);
/* Returns the track whose events stand for a lane, or NULL. The lane may be NULL. */
const struct track *lane_events(const struct lane *lane);
void lane_add_name(const struct lane *lane, struct buffer *out);
/*
 * Returns whether a lane's name contains the text. A Callstack lane never matches, because every
 * thread has one.
 */
bool lane_matches(const struct lane *lane, const char *typed);
