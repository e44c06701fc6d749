/*
 * One thread's slices of the role "marker", which have a track for each level of nesting.
 * [inside a call from the host]
 */
#pragma once

#include "common/host.h"

#define DEEPEST_SLICE 32

/* A zeroed one has no open slice. */
struct nested_slices {
	uint32_t tracks[DEEPEST_SLICE];
	uint64_t depth;
};

/*
 * Opens a slice inside those that are open, and returns its track for the caller's SWITCH record.
 * `name` is that of the outermost track. Returns 0 if the slice is nested too deeply to have one.
 */
uint32_t nested_slices_push(struct nested_slices *slices, const struct lanetop_host *host,
			    uint32_t task, const char *name);
/* Ends the innermost slice, of which there must be one. `flags` are those of the END record. */
void nested_slices_pop(struct nested_slices *slices, const struct lanetop_host *host,
		       int64_t time_ns, uint32_t flags);
