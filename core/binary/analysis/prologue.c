/* Runs a path from the function's start, and looks for where that has put the caller's registers.
 */
#include "binary/analysis/prologue.h"

#include "binary/analysis/paths.h"

/* In longer code, a missing frame more likely means that the start is wrong. */
#define LONGEST_TRAMPOLINE_BYTES 96

/*
 * A case of a switch cannot be reached from the start, because the targets of a computed jump are
 * not known. So two paths are run, one from the start and one from the position, to an instruction
 * where they meet. Usually that is the position itself.
 */
struct meeting {
	const struct arch *arch;
	struct machine from_start, from_position;
	bool may_use_fp;
};

/* Runs the instructions before a visit. */
static bool run_up_to(const struct paths *paths, size_t visit, struct machine *machine)
{
	size_t count;
	SCOPED_FREE uint64_t *path = paths_list(paths, visit, &count);
	for (size_t i = 0; path && i + 1 < count; i++) {
		const struct instruction *instruction = code_decode(paths->code, path[i]);
		if (!instruction->is_conditional || instruction->flow == FLOW_NEXT)
			machine_run(machine, instruction);
	}
	return path != NULL;
}

/*
 * If the paths never meet, the position is taken to be a case of the function's last computed
 * jump, and to have the frame that the jump had.
 */
static bool meet(struct code *code, uint64_t start, struct position position,
		 struct meeting *meeting)
{
	SCOPED(paths_free) struct paths first = paths_from(code, start);
	first.goal = position.address;
	size_t computed_jump = 0;
	for (const struct instruction *instruction; (instruction = paths_next(&first));) {
		/* What follows a call that never returns may be reached with another frame. */
		bool is_there = position.follows_call
					? instruction->flow == FLOW_CALL &&
						  instruction_next(instruction) == position.address
					: instruction->address == position.address;
		if (is_there) {
			bool ran = run_up_to(&first, first.visits.count - 1, &meeting->from_start);
			meeting->from_start.has_called |= position.follows_call;
			return ran;
		}
		if (instruction->flow == FLOW_COMPUTED && !computed_jump)
			computed_jump = first.visits.count;
	}
	if (!computed_jump)
		return false;
	SCOPED(paths_free) struct paths second = paths_from(code, position.address);
	for (const struct instruction *instruction; (instruction = paths_next(&second));) {
		size_t number = map_number(&first.numbers, instruction->address);
		if (number)
			return run_up_to(&first, number - 1, &meeting->from_start) &&
			       run_up_to(&second, second.visits.count - 1, &meeting->from_position);
	}
	return run_up_to(&first, computed_jump - 1, &meeting->from_start);
}

static bool find_in_register(const struct meeting *meeting, struct value wanted, int reg,
			     struct value *found)
{
	int64_t distance;
	bool is_near = value_distance(wanted, meeting->from_start.registers[reg], &distance);
	*found = value_plus(meeting->from_position.registers[reg], distance);
	return is_near && value_is_known(*found);
}

/* Whether the frame pointer register points into the stack, near where its old value was saved. */
static bool has_frame_pointer(struct meeting *meeting)
{
	struct machine *machine = &meeting->from_start;
	const struct arch *arch = meeting->arch;
	struct value fp = machine->registers[arch->fp];
	int64_t distance;
	/* On 32-bit ARM, compilers disagree about where in the frame it points. */
	if (arch->thumb_bit)
		return value_distance(fp, value_of_register(arch->sp), &distance);
	return value_equals(machine_load(machine, fp), value_of_register(arch->fp));
}

/* Looks in the registers that no call can have changed. */
static bool find_in_registers(struct meeting *meeting, struct value wanted, struct value *found)
{
	const struct arch *arch = meeting->arch;
	if (meeting->may_use_fp && has_frame_pointer(meeting) &&
	    find_in_register(meeting, wanted, arch->fp, found))
		return true;
	if (find_in_register(meeting, wanted, arch->sp, found))
		return true;
	for (int reg = 0; reg < arch->count; reg++)
		if ((!meeting->from_start.has_called ||
		     memchr(arch->saved, reg, arch->saved_count)) &&
		    find_in_register(meeting, wanted, reg, found))
			return true;
	return false;
}

static bool find_address(struct meeting *meeting, struct value wanted, int depth,
			 struct value *found);

static bool find_on_stack(struct meeting *meeting, struct value wanted, int depth,
			  struct value *found)
{
	const struct machine *machine = &meeting->from_start;
	for (size_t i = 0; depth < MOST_LOADS && i < machine->store_count; i++) {
		const struct stored_value *store = &machine->stores[i];
		struct value address;
		int64_t distance;
		if (value_distance(wanted, store->value, &distance) &&
		    !value_is_below(store->address, machine->registers[meeting->arch->sp]) &&
		    find_address(meeting, store->address, depth + 1, &address)) {
			*found = value_plus(machine_load(&meeting->from_position, address),
					    distance);
			return value_is_known(*found);
		}
	}
	return false;
}

/* Writes an address on the stack, given in terms of the start, in terms of the position. */
static bool find_address(struct meeting *meeting, struct value wanted, int depth,
			 struct value *found)
{
	return find_in_registers(meeting, wanted, found) ||
	       find_on_stack(meeting, wanted, depth, found);
}

/* Finds the value that a register had at the start. */
static struct value find_saved(struct meeting *meeting, int reg)
{
	struct value wanted = value_of_register(reg);
	struct value found;
	return find_on_stack(meeting, wanted, 0, &found) ||
			       find_in_register(meeting, wanted, reg, &found) ||
			       find_in_registers(meeting, wanted, &found)
		       ? found
		       : machine_unknown(&meeting->from_position);
}

enum outcome prologue_find(struct code *code, uint64_t start, struct position position,
			   bool may_use_fp, struct layout *layout)
{
	const struct arch *arch = code_image(code)->arch;
	struct meeting meeting = { arch, .may_use_fp = may_use_fp };
	struct value entry_sp = value_of_register(arch->sp);
	machine_reset(&meeting.from_start, arch);
	machine_start_at(&meeting.from_position, arch, position);
	if (!meet(code, start, position, &meeting))
		return LAYOUT_UNKNOWN;
	*layout = (struct layout){ 0 };
	bool has_sp = find_address(&meeting, entry_sp, 0, &layout->sp);
	bool has_frame = value_is_below(meeting.from_start.registers[arch->sp], entry_sp);
	if (position.follows_call && !has_frame && has_sp && layout->sp.origin == arch->sp &&
	    !layout->sp.loads)
		return position.address - start <= LONGEST_TRAMPOLINE_BYTES ? LAYOUT_NO_FRAME
									    : LAYOUT_UNKNOWN;
	if (arch->link == NO_REGISTER) {
		layout->pc = machine_load(&meeting.from_position, layout->sp);
		layout->sp = value_plus(layout->sp, arch->word_bytes);
	} else {
		layout->pc = find_saved(&meeting, arch->link);
	}
	for (int i = 0; i < arch->saved_count; i++)
		layout->saved[i] = find_saved(&meeting, arch->saved[i]);
	return has_sp && value_is_known(layout->pc) ? LAYOUT_FOUND : LAYOUT_UNKNOWN;
}
