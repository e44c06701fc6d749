/*
 * Builds the tree of all lanes from the store, including those that are folded away.
 * [holds the read lock]
 */
#pragma once

#include "tui/lanes/lane.h"
#include "tui/lanes/ranking.h"
#include "tui/state/selection.h"

struct lane_tree {
	/* The input, which the caller sets. */
	const struct store *store;
	const struct selection *selection;
	struct map marks; /* Maps a lane's key to its MARK_ flags. */
	uint64_t current; /* The key of the current lane, or 0 if the user has not chosen one. */
	/* The groups above the lane with this key are open, without being marked as opened. */
	uint64_t revealed;
	int screen_height;
	struct ranking ranking;

	VEC(struct lane) all;
	VEC(struct chart *) charts;
};

/* Replaces the lanes. All pointers to the earlier ones become invalid. */
void lane_tree_build(struct lane_tree *tree);
void lane_tree_free(struct lane_tree *tree);
