/* Finds the line, and the inlined functions, of an address in V8's optimised code. */
#pragma once

#include "runtimes/v8/scripts.h"

/* A zeroed cache is empty. It points into the scripts, and must be freed whenever they are. */
struct v8_codes {
	struct map by_start;
	struct map starts;      /* by an address divided by the alignment of code */
	struct map empty_pages; /* where no code object was found lately */
	int64_t empty_since_ns;
	uint64_t map; /* the first word of every object that holds instructions, once it is known */
	size_t bytes;
};

/*
 * If `address` lies in optimised code of the function `outer`, fills in its frames, the innermost
 * first, and returns their count. Otherwise returns 0. Without `may_search`, it knows only the code
 * that it has met before.
 */
size_t v8_frames_at(struct runtime *runtime, const struct v8_heap *heap, struct v8_scripts *scripts,
		    struct v8_codes *codes, uint64_t address, const struct managed_function *outer,
		    bool may_search, struct managed_frame frames[MOST_INLINED_FRAMES]);
void v8_codes_free(struct v8_codes *codes);
