/* Declares each level's track when it is first needed. */
#include "common/nested_slices.h"

uint32_t nested_slices_push(struct nested_slices *slices, const struct lanetop_host *host,
			    uint32_t task, const char *name)
{
	uint64_t depth = slices->depth++;
	if (depth >= DEEPEST_SLICE)
		return 0;
	if (!slices->tracks[depth]) {
		char nested[16];
		snprintf(nested, sizeof(nested), "nested %d", (int)depth);
		slices->tracks[depth] =
			DECLARE_TRACK(host, LANETOP_TRACK_SLICES, depth ? nested : name,
				      .role = LANETOP_ROLE_MARKER, .task = task,
				      .parent = slices->tracks[0], .depth = (uint32_t)depth);
	}
	return slices->tracks[depth];
}

void nested_slices_pop(struct nested_slices *slices, const struct lanetop_host *host,
		       int64_t time_ns, uint32_t flags)
{
	if (--slices->depth < DEEPEST_SLICE)
		EMIT_RECORD(host, LANETOP_RECORD_END, slices->tracks[slices->depth], time_ns,
			    .flags = flags);
}
