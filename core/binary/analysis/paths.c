/* A depth-first search that puts off the code after each call. */
#include "binary/analysis/paths.h"

#define MOST_VISITS 12000

struct paths paths_from(struct code *code, uint64_t address)
{
	struct paths paths = { .code = code };
	paths.has_given_up = !VEC_PUSH(&paths.pending, (struct visit){ address, 0 });
	return paths;
}

void paths_free(struct paths *paths)
{
	VEC_FREE(&paths->visits);
	VEC_FREE(&paths->pending);
	VEC_FREE(&paths->after_calls);
	map_free(&paths->numbers);
}

static void add_pending(struct paths *paths, uint64_t address)
{
	struct visit visit = { address, (uint32_t)paths->visits.count - 1 };
	paths->has_given_up |= !VEC_PUSH(&paths->pending, visit);
}

/* A call that ends just where an unwind entry begins is the end of its function. */
static bool begins_unwind_entry(const struct image *image, uint64_t address)
{
	return eh_frame_count_up_to(&image->eh_frame, address) !=
	       eh_frame_count_up_to(&image->eh_frame, address - 1);
}

/* What is added last is visited first. That is the higher address, which is nearer the return. */
static void add_successors(struct paths *paths, const struct instruction *instruction)
{
	uint64_t next = instruction_next(instruction);
	bool jumps = instruction->flow == FLOW_JUMP;
	if (jumps && instruction->target < next)
		add_pending(paths, instruction->target);
	if (instruction->flow == FLOW_NEXT || instruction->is_conditional) {
		add_pending(paths, next);
	} else if (instruction->flow == FLOW_CALL &&
		   !begins_unwind_entry(code_image(paths->code), next)) {
		struct visit visit = { next, (uint32_t)paths->visits.count - 1 };
		paths->has_given_up |= !VEC_PUSH(&paths->after_calls, visit);
	}
	if (jumps && instruction->target >= next)
		add_pending(paths, instruction->target);
}

const struct instruction *paths_next(struct paths *paths)
{
	while (paths->pending.count || paths->after_calls.count) {
		if (!paths->pending.count) {
			__typeof__(paths->pending) *pending = &paths->pending;
			paths->has_given_up |= !VEC_APPEND(pending, paths->after_calls.items,
							   paths->after_calls.count);
			paths->after_calls.count = 0;
			continue;
		}
		struct visit visit = paths->pending.items[--paths->pending.count];
		if (visit.address == MAP_NO_KEY || map_number(&paths->numbers, visit.address))
			continue;
		if (paths->visits.count == MOST_VISITS || !VEC_PUSH(&paths->visits, visit) ||
		    !map_set_number(&paths->numbers, visit.address, paths->visits.count)) {
			paths->has_given_up = true;
			return NULL;
		}
		const struct instruction *instruction = code_decode(paths->code, visit.address);
		add_successors(paths, instruction);
		return instruction;
	}
	return NULL;
}

uint64_t *paths_list(const struct paths *paths, size_t visit, size_t *count)
{
	*count = 1;
	for (size_t at = visit; at; at = paths->visits.items[at].previous)
		++*count;
	uint64_t *list = array_new(*count, sizeof(*list));
	for (size_t i = *count; list && i--; visit = paths->visits.items[visit].previous)
		list[i] = paths->visits.items[visit].address;
	return list;
}
