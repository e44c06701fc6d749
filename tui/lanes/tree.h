/*
 * Builds the tree of all lanes from the store, including those that are folded away.
 * [holds the read lock]
 */
#pragma once

#include "tui/lanes/lane.h"
#include "tui/state/selection.h"

struct lane_tree {
	/* The input, which the caller sets. */
	const struct store *store;
	const struct selection *selection;
	struct map marks; /* Maps a lane's key to its MARK_ flags. */
	uint64_t current; /* The key of the current lane, or 0 if the user has not chosen one. */
	int screen_height;

	VEC(struct lane) all;
	VEC(struct chart *) charts;
	/* On a whole machine, the busiest processes and threads come first. */
	struct map ranks; /* Maps a task's id to its rank. A higher rank comes first. */
	/* The time that the ranks describe. It is empty before the first ranking. */
	struct span ranked;
};

/* Replaces the lanes. All pointers to the earlier ones become invalid. */
void lane_tree_build(struct lane_tree *tree);
void lane_tree_free(struct lane_tree *tree);
