/* Turns the store's stacks into functions, for one query. [holds the read lock] */
#ifndef QUERY_STACKS_STACK_READER_H
#define QUERY_STACKS_STACK_READER_H

#include "query/stacks/profile.h"
#include "symbols/functions.h"
#include "symbols/sources.h"

#define NAME_TRUNCATED "[truncated]"
#define NAME_UNSAMPLED "[unsampled]"

/* Functions go by their names, so those of different builds and processes compare equal. */
struct function {
	const char *dso_path, *symbol;
	uint64_t dso_hash, symbol_hash;
	bool chosen;                              /* by the filters on code */
	bool in_library, in_runtime, is_overhead; /* see stacks/runtime.h */
	uint32_t focused; /* a bit for each of the filter's frames that it is */
};

struct site {
	uint32_t function; /* an index */
	int line;
	const char *file; /* NULL if it is not known */
	bool inlined;     /* into the site that follows it */
};

/* Zero it, then set the first three. */
struct frames {
	const struct store *store;
	const struct query *query;
	enum effort effort;
	VEC(struct function) functions;
	VEC(struct site) sites;
	struct map by_location, by_name;
	struct map hot_modules; /* worth opening their debug information, whatever that costs */
	uint32_t all_focuses;
	bool has_jit;
	VEC(struct site) stack; /* the latest, leaf first */
};

/* Gathers a query's samples, and readies the frames for them. Free both in every case. */
int frames_gather(struct frames *frames, struct profile *profile, bool by_thread,
		  bool with_unsampled);
/* Fills `stack`, which is then never empty. False if memory ran out. */
bool frames_expand(struct frames *frames, uint32_t stack);
/* The same, and a wait ends in a frame for its kind, such as "[mutex]". */
bool frames_expand_weighed(struct frames *frames, const struct weighed_stack *weighed);
uint32_t stack_without_kernel(const struct store *store, uint32_t stack);
/* Whether the latest stack passes the filters on code: by its leaf, or by any frame. */
bool frames_are_chosen(const struct frames *frames, bool by_any);
bool frames_is_unnamed(const char *dso_path, const char *symbol);
/* call_site.c: more about the latest stack. */
/* Its innermost frame in the program's own code. */
struct site frames_own_site(const struct frames *frames);
/* The outermost frame that makes it overhead, or NULL. */
const struct site *frames_overhead(const struct frames *frames);
/* Appends it as "root;...;leaf". */
void frames_fold(const struct frames *frames, struct buffer *out);
/* frame_notes.c: notes what the profile and its names lack. */
void frames_add_notes(const struct frames *frames, const struct profile *profile,
		      struct table *table);
void frames_free(struct frames *frames);

static inline const struct function *frames_function(const struct frames *frames, struct site site)
{
	return &frames->functions.items[site.function];
}

#endif
