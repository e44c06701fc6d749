/* What the plugin knows of each system call. It goes by names, which are the same everywhere. */
#pragma once

#include <lanetop/perf.h>

#include "base/map.h"

enum call_effect {
	PLAIN_CALL,
	CLOSES_FIRST,  /* the descriptor in its first argument */
	CLOSES_SECOND, /* as dup2 does */
	CLOSES_RANGE,
	NEVER_RETURNS,
	EXECUTES
};

struct call_kind {
	uint32_t label;
	bool has_descriptor; /* in its first argument */
	enum call_effect effect;
};

/* `kinds` keeps the answers. Free it with map_free_pointers. Returns NULL if memory ran out. */
const struct call_kind *call_kind_of(const struct lanetop_host *host, struct map *kinds,
				     int32_t number, bool is_32_bit);
