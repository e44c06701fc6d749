/* Looks for a path that leaves the function, and runs it. */
#include "binary/analysis/epilogue.h"

#include "binary/analysis/paths.h"

#define MOST_TRIED_EXITS 24
#define MOST_CHECKED_CALLS 32
#define DEEPEST_CHECKED_CALL 3
#define MOST_WORK 60000

/* One question, including what it asks about the functions that are called. */
struct inquiry {
	struct code *code;
	uint64_t last_work; /* the value of code_work at which to give up */
	int depth;
};

struct passed_call {
	struct value sp;
	uint64_t target, next;
	bool leaves_module;
};

/* The result of running one path. */
struct run {
	struct machine machine;
	struct passed_call calls[MOST_CHECKED_CALLS];
	size_t call_count;
};

enum exit {
	EXIT_NOT,
	EXIT_LIKELY,
	EXIT_CERTAIN
};

static enum outcome search(struct inquiry inquiry, struct position position, struct layout *layout);

static void note_call(struct code *code, const struct instruction *call, struct run *run)
{
	const struct image *image = code_image(code);
	if (run->call_count < MOST_CHECKED_CALLS)
		run->calls[run->call_count++] =
			(struct passed_call){ run->machine.registers[image->arch->sp], call->target,
					      instruction_next(call),
					      call->calls_by_slot ||
						      image_is_stub(image, call->target) };
}

/* Decodes the call that a return address follows. */
static struct instruction call_before(struct code *code, uint64_t address)
{
	const struct image *image = code_image(code);
	uint8_t bytes[CALL_BYTES];
	int32_t distance;
	if (image_read(image, address - CALL_BYTES, bytes, CALL_BYTES) &&
	    image->arch->call_before(bytes, address, &distance) == CALL_DIRECT)
		return (struct instruction){ address,
					     .target = address + (uint64_t)(int64_t)distance };
	/* A call through a fixed slot is six bytes long. */
	const struct instruction *call = code_decode(code, address - 6);
	return (struct instruction){ address, .calls_by_slot = call->size_bytes == 6 &&
							       call->calls_by_slot };
}

static bool run_path(const struct paths *paths, struct position position, struct run *run)
{
	const struct arch *arch = code_image(paths->code)->arch;
	size_t count;
	SCOPED_FREE uint64_t *path = paths_list(paths, paths->visits.count - 1, &count);
	machine_start_at(&run->machine, arch, position);
	run->call_count = 0;
	if (position.follows_call && arch->link == NO_REGISTER) {
		struct instruction call = call_before(paths->code, position.address);
		note_call(paths->code, &call, run);
	}
	for (size_t i = 0; path && i < count; i++) {
		const struct instruction *instruction = code_decode(paths->code, path[i]);
		bool is_passed_over = instruction->is_conditional && i + 1 < count &&
				      instruction->flow != FLOW_NEXT;
		if (instruction->flow == FLOW_CALL && arch->link == NO_REGISTER)
			note_call(paths->code, instruction, run);
		if (!is_passed_over)
			machine_run(&run->machine, instruction);
	}
	return path != NULL;
}

/* Whether the jump that has just run goes to a return address. */
static bool jumps_back_to_caller(const struct machine *machine)
{
	const struct arch *arch = machine->arch;
	struct value target = machine->registers[REGISTER_PC];
	struct value slot;
	if (arch->link != NO_REGISTER && value_equals(target, value_of_register(arch->link)))
		return true;
	return value_address(target, &slot) && value_is_below(slot, machine->registers[arch->sp]);
}

/* After a tail call, the next function returns as this one would have. */
static void return_from_tail_call(struct machine *machine)
{
	const struct arch *arch = machine->arch;
	struct value *registers = machine->registers;
	if (arch->link != NO_REGISTER) {
		registers[REGISTER_PC] = registers[arch->link];
		return;
	}
	registers[REGISTER_PC] = machine_load(machine, registers[arch->sp]);
	registers[arch->sp] = value_plus(registers[arch->sp], arch->word_bytes);
}

static bool make_layout(const struct machine *machine, struct layout *layout)
{
	const struct arch *arch = machine->arch;
	const struct value *registers = machine->registers;
	struct value slot;
	*layout = (struct layout){ registers[REGISTER_PC], .sp = registers[arch->sp] };
	/* Whatever else a return removes from the stack, the caller pushed that itself. */
	if (arch->link == NO_REGISTER && value_address(layout->pc, &slot))
		layout->sp = value_plus(slot, arch->word_bytes);
	for (int i = 0; i < arch->saved_count; i++)
		layout->saved[i] = registers[arch->saved[i]];
	for (int reg = 0; reg < arch->count; reg++)
		if (value_equals(registers[reg], value_of_register(reg)))
			layout->unchanged |= BIT(reg);
	return value_is_known(layout->pc) && !layout->pc.offsets[layout->pc.loads] &&
	       !value_is_below(layout->sp, value_of_register(arch->sp));
}

static bool function_returns(struct inquiry inquiry, uint64_t start)
{
	struct layout layout;
	return ++inquiry.depth <= DEEPEST_CHECKED_CALL &&
	       search(inquiry, (struct position){ .address = start }, &layout) == LAYOUT_FOUND &&
	       layout_is_empty(code_image(inquiry.code)->arch, &layout);
}

/*
 * After a call that never returns, a path may run into the next function and leave through that
 * one's return. With a link register, the return address is then unknown. On x86 it appears to lie
 * right at the stack pointer of the call. That is true only of code that calls without making a
 * frame, which the ABI allows only for a function in the same module. That function must return,
 * and no padding may follow the call.
 */
static bool calls_return(struct inquiry inquiry, const struct run *run, const struct layout *layout)
{
	const struct arch *arch = run->machine.arch;
	struct value slot = value_plus(layout->sp, -arch->word_bytes);
	for (size_t i = 0; i < run->call_count; i++) {
		const struct passed_call *call = &run->calls[i];
		if (value_is_below(slot, call->sp))
			return false;
		if (value_equals(slot, call->sp) &&
		    (call->leaves_module || code_decode(inquiry.code, call->next)->is_padding ||
		     (call->target && !function_returns(inquiry, call->target))))
			return false;
	}
	return true;
}

/*
 * Runs the path to the latest visit, which may leave the function. A computed jump is likely to be
 * a tail call if the frame has just been removed. Otherwise it may as well be a switch.
 */
static enum exit try_exit(struct inquiry inquiry, const struct paths *paths,
			  struct position position, enum flow flow, struct layout *layout)
{
	struct run run;
	if (!run_path(paths, position, &run))
		return EXIT_NOT;
	bool returns = flow == FLOW_RETURN ||
		       (flow == FLOW_COMPUTED && jumps_back_to_caller(&run.machine));
	if (!returns && flow == FLOW_COMPUTED && !run.machine.has_popped)
		return EXIT_NOT;
	if (!returns)
		return_from_tail_call(&run.machine);
	if (!make_layout(&run.machine, layout) || !calls_return(inquiry, &run, layout))
		return EXIT_NOT;
	return returns || flow == FLOW_TAIL_CALL ? EXIT_CERTAIN : EXIT_LIKELY;
}

static enum outcome search(struct inquiry inquiry, struct position position, struct layout *layout)
{
	SCOPED(paths_free) struct paths paths = paths_from(inquiry.code, position.address);
	enum outcome result = LAYOUT_NEVER_RETURNS;
	int tried = 0;
	for (const struct instruction *instruction; (instruction = paths_next(&paths));) {
		enum flow flow = instruction->flow;
		if (flow != FLOW_RETURN && flow != FLOW_COMPUTED && flow != FLOW_TAIL_CALL)
			continue;
		if (++tried > MOST_TRIED_EXITS || code_work(inquiry.code) > inquiry.last_work)
			return MIN(result, LAYOUT_UNKNOWN);
		struct layout found;
		enum exit exit = try_exit(inquiry, &paths, position, flow, &found);
		if (exit == EXIT_CERTAIN || (exit == EXIT_LIKELY && result != LAYOUT_FOUND)) {
			*layout = found;
			result = LAYOUT_FOUND;
		}
		if (exit == EXIT_CERTAIN)
			return LAYOUT_FOUND;
		if (flow == FLOW_COMPUTED)
			result = MIN(result, LAYOUT_UNKNOWN);
	}
	return paths.has_given_up ? MIN(result, LAYOUT_UNKNOWN) : result;
}

enum outcome epilogue_find(struct code *code, struct position position, struct layout *layout)
{
	return search((struct inquiry){ code, .last_work = code_work(code) + MOST_WORK }, position,
		      layout);
}
