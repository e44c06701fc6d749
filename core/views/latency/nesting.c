/* The outermost track is the parent of the others. */
#include "views/latency/nesting.h"

#include "query/tracks.h"
#include "store/annotation.h"

struct nesting nesting_of(const struct track *track)
{
	struct nesting nesting = { .depth = MIN(track_depth(track), DEEPEST_MARKER - 1) };
	uint32_t outermost = nesting.depth ? track->def.parent : track->def.id;
	if (!track->task)
		return nesting;
	VEC_EACH(other, &track->task->tracks)
		if ((track_depth(*other) ? (*other)->def.parent : (*other)->def.id) == outermost &&
		    track_depth(*other) < DEEPEST_MARKER)
			nesting.by_depth[track_depth(*other)] = *other;
	return nesting;
}

bool nesting_has_outer(const struct nesting *nesting, uint32_t label, int64_t time_ns)
{
	for (size_t depth = nesting->depth; depth--;) {
		const struct row *outer = track_step_at(nesting->by_depth[depth], time_ns).row;
		if (outer && outer->label == label)
			return true;
	}
	return false;
}
