/* A depth-first search that puts off the code after each call. */
#include "binary/analysis/paths.h"

#define MOST_VISITS 12000
#define FAR_BYTES (16 * KIB)

static void add_pending(struct paths *paths, enum priority priority, uint64_t address)
{
	struct visit visit = { address, (uint32_t)MAX(paths->visits.count, 1) - 1 };
	paths->has_given_up |= !VEC_PUSH(&paths->pending[priority], visit);
}

struct paths paths_from(struct code *code, uint64_t address)
{
	struct paths paths = { .code = code };
	add_pending(&paths, PRIORITY_NOW, address);
	return paths;
}

void paths_free(struct paths *paths)
{
	VEC_FREE(&paths->visits);
	for (int i = 0; i < PRIORITIES; i++)
		VEC_FREE(&paths->pending[i]);
	map_free(&paths->numbers);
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
	uint64_t target = instruction->target;
	bool jumps = instruction->flow == FLOW_JUMP;
	bool passes_goal = next <= paths->goal && target > paths->goal;
	bool is_far = instruction->is_conditional &&
		      (passes_goal || target - next + FAR_BYTES > 2 * FAR_BYTES);
	if (jumps && (target < next || is_far))
		add_pending(paths, is_far ? PRIORITY_LAST : PRIORITY_NOW, target);
	if (instruction->flow == FLOW_NEXT || instruction->is_conditional)
		add_pending(paths, PRIORITY_NOW, next);
	else if (instruction->flow == FLOW_CALL &&
		 !begins_unwind_entry(code_image(paths->code), next))
		add_pending(paths,
			    code_decode(paths->code, next)->is_padding ? PRIORITY_LAST
								       : PRIORITY_AFTER_CALL,
			    next);
	if (jumps && target >= next && !is_far)
		add_pending(paths, PRIORITY_NOW, target);
}

/* If nothing is pending now, moves up the first list that is not empty. */
static bool has_pending(struct paths *paths)
{
	for (int i = PRIORITY_NOW + 1; i < PRIORITIES && !paths->pending[PRIORITY_NOW].count; i++) {
		__typeof__(*paths->pending) empty = paths->pending[PRIORITY_NOW];
		paths->pending[PRIORITY_NOW] = paths->pending[i];
		paths->pending[i] = empty;
	}
	return paths->pending[PRIORITY_NOW].count > 0;
}

const struct instruction *paths_next(struct paths *paths)
{
	while (has_pending(paths)) {
		struct visit visit = *VEC_LAST(&paths->pending[PRIORITY_NOW]);
		paths->pending[PRIORITY_NOW].count--;
		if (visit.address == MAP_NO_KEY || map_number(&paths->numbers, visit.address))
			continue;
		if (paths->visits.count == MOST_VISITS || !VEC_PUSH(&paths->visits, visit) ||
		    !map_set_number(&paths->numbers, visit.address, paths->visits.count)) {
			paths->has_given_up = true;
			return NULL;
		}
		const struct instruction *instruction = code_decode(paths->code, visit.address);
		bool calls = instruction->flow == FLOW_CALL;
		add_successors(paths, instruction);
		/* Looking at what follows a call has decoded another instruction. */
		return calls ? code_decode(paths->code, visit.address) : instruction;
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
