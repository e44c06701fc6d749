/* Adds up the samples that have no function name by module, and asks the sources for advice. */
#include "query/stacks/stripped_note.h"

#include "query/stacks/code_ref.h"

#define HOT_PERCENT 10

/* The samples of one module whose functions have only offsets for names. */
struct unnamed_share {
	struct location location;
	int64_t samples;
};

static int by_samples(const void *a, const void *b)
{
	return ORDER(((const struct unnamed_share *)b)->samples,
		     ((const struct unnamed_share *)a)->samples);
}

const char *stripped_note_find(const struct store *store, const struct query *query,
			       const struct profile *profile)
{
	SCOPED_GROUPS GROUPS(struct unnamed_share) shares = { 0 };
	VEC_EACH(weighed, &profile->stacks) {
		struct location leaf =
			store_location(store, store_node(store, weighed->stack).location);
		/* If the file could not be read, the name is "[unknown]", and a note says why. */
		bool has_file = !module_role_has_lines(store_module(store, leaf.module).role);
		const char *name = leaf.traits.is_unnamed && has_file
					   ? store_function_name(store, leaf.name)
					   : "";
		struct unnamed_share *share =
			*name && strcmp(name, NAME_UNKNOWN) != 0
				? GROUP_FOR(&shares, leaf.module, (struct unnamed_share){ leaf, 0 })
				: NULL;
		if (share)
			share->samples += weighed->samples;
	}
	VEC_SORT(&shares, by_samples);
	VEC_EACH(share, &shares) {
		if (share->samples * 100 <= profile->samples * HOT_PERCENT)
			break;
		struct code_ref code = code_ref_at(
			code_ref_of_module(store, share->location.module), share->location);
		const char *advice = sources_find_advice(query->sources, &code, query->misses);
		if (advice)
			return advice;
	}
	return NULL;
}
