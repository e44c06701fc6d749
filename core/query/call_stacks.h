/* TRANSITIONAL: this header is now query/stacks/stack_reader.h. */
#include "query/stacks/stack_reader.h"

#define frames stack_reader
#define frames_expand stack_read
#define frames_function function_of
#define frames_free stack_reader_free
#define frames_own_site(reader) (*stack_call_site(reader))

struct tempo {
	int64_t count, busy_ns, mean_ns, max_ns;
	double per_second;
};

static inline struct tempo track_tempo(const struct store *store, const struct track *track,
				       int64_t from_ns, int64_t to_ns)
{
	struct track_activity is = track_activity(store, track, from_ns, to_ns);
	return (struct tempo){ is.count, is.busy_ns, is.mean_ns, is.max_ns, is.per_second };
}
