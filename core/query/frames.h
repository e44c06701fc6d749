/* Turns the store's stacks into functions, for one query. [holds the read lock] */
#ifndef QUERY_FRAMES_H
#define QUERY_FRAMES_H

#include "query/query.h"

#define NAME_UNKNOWN "[unknown]"
#define NAME_TRUNCATED "[truncated]"
#define NAME_UNSAMPLED "[unsampled]"

/* Functions go by their names, so those of different builds and processes compare equal. */
struct function {
	const char *dso_path, *symbol;
	uint64_t dso_hash, symbol_hash;
	bool chosen; /* by the filters on code */
};

struct site {
	uint32_t function; /* an index */
};

/* Zero it, then set the first two. */
struct frames {
	const struct store *store;
	const struct query *query;
	VEC(struct function) functions;
	struct map by_location, by_name;
	VEC(struct site) stack; /* the latest, leaf first */
};

/* Fills `stack`, which is then never empty. False if memory ran out. */
bool frames_expand(struct frames *frames, uint32_t stack);
/* Whether the latest stack passes the filters on code: by its leaf, or by any frame. */
bool frames_are_chosen(const struct frames *frames, bool by_any);
void frames_free(struct frames *frames);

static inline const struct function *frames_function(const struct frames *frames, struct site site)
{
	return &frames->functions.items[site.function];
}

#endif
