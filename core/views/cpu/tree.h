/*
 * The view tree: the call tree, from the roots down or from the leaves up. Each row comes before
 * its children.
 */
#pragma once

#include "views/cpu/code_key.h"

struct tree_row {
	struct code_key code; /* Its symbol is what the row shows, even for a module or a thread. */
	const char *kind;
	int64_t depth;
	int64_t path; /* identifies the branch, and is the same in every range */
	int64_t samples, self, total, off_cpu;
	double self_pct, total_pct;
	struct frame_traits traits;
	bool is_placeholder; /* Its name is in brackets, as "[truncated]" and "[kernel]" are. */
	bool is_lock_wait;   /* It is the placeholder in which a wait for a lock ends. */
};
