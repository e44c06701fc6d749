/* Finds the program's own part in a stack, and writes a stack as one line. */
#include "query/stacks/stack_reader.h"

/* Without inlines, all of a thread's own code can lie inside a template of the library's. */
struct site frames_own_site(const struct frames *frames)
{
	const struct site *best = frames->stack.items;
	int best_rank = 0;
	VEC_EACH(site, &frames->stack) {
		const struct function *function = frames_function(frames, *site);
		int rank = function->symbol[0] == '[' || strcmp(function->dso_path, "[kernel]") == 0
				   ? 0
			   : function->in_library || strcmp(function->symbol, "_start") == 0 ? 1
			   : function->in_runtime                                            ? 2
											     : 3;
		best = rank > best_rank ? site : best;
		best_rank = MAX(best_rank, rank);
	}
	return *best;
}

/* Further out, a function that is named like a spin lock is one that has called real work. */
const struct site *frames_overhead(const struct frames *frames)
{
	const struct site *overhead = NULL;
	VEC_EACH(site, &frames->stack) {
		const struct function *function = frames_function(frames, *site);
		overhead = function->is_overhead ? site : overhead;
		if (!function->in_runtime && !site->inlined)
			break;
	}
	return overhead;
}

/* A semicolon separates the frames, so one in a name becomes a colon. */
void frames_fold(const struct frames *frames, struct buffer *out)
{
	for (size_t i = frames->stack.count; i--;) {
		size_t start = out->size;
		buffer_add_text(out, frames_function(frames, frames->stack.items[i])->symbol);
		for (size_t at = start; at < out->size; at++)
			out->data[at] = (char)(out->data[at] == ';' ? ':' : out->data[at]);
		buffer_add_text(out, i ? ";" : "");
	}
}
