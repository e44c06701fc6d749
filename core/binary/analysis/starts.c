/*
 * First finds an anchor: the nearest earlier address that certainly starts a function, since it is
 * called, or follows padding or a known function. Functions that are called only through pointers
 * may lie between that and the address. A sweep through the instructions finds those.
 */
#include "binary/analysis/starts.h"

#include "binary/analysis/epilogue.h"
#include "binary/analysis/padding.h"

#define LONGEST_FUNCTION_BYTES (256 * KIB)
#define LONGEST_LOOP_BYTES 128
#define PROLOGUE_INSTRUCTIONS 12
#define MOST_WORK 300000

/* The progress of a sweep from an anchor. It goes on when a later address is asked about. */
struct sweep {
	uint64_t address;     /* of the next instruction */
	bool are_aligned;     /* padding precedes the anchor, so the functions here are aligned */
	VEC(uint64_t) starts; /* rising */
	struct map constants; /* the addresses of words that ARM code loads from amid the code */
	/* These describe the function that starts last. */
	uint64_t reach;         /* it extends at least to here, since it branches there */
	VEC(uint64_t) jumps;    /* the targets of its other forward jumps */
	bool has_frame;         /* it has lowered the stack pointer */
	bool has_computed_jump; /* so it may have blocks that nothing is seen to lead to */
	uint8_t last_flow;      /* of the last instruction that was not padding */
	bool was_lone;          /* the instruction before that did not lead to it */
	bool is_padded;         /* padding has followed that instruction */
};

static uint64_t plain(const struct code *code, uint64_t address)
{
	return address & ~(uint64_t)code_image(code)->arch->thumb_bit;
}

/* Raises a lower bound to the start of the section, and past any earlier unwind entry or stub. */
static uint64_t lowest_start(struct code *code, uint64_t lowest, uint64_t address)
{
	const struct image *image = code_image(code);
	const struct eh_frame *table = &image->eh_frame;
	size_t count = eh_frame_count_up_to(table, address);
	uint64_t entry =
		count ? table->index_base + (uint64_t)table->index.items[count - 1].start : 0;
	struct fde fde = eh_frame_find(table, entry);
	lowest = MAX(lowest, fde.end <= address ? fde.end : fde.start);
	for (size_t i = 0; i < STUB_SECTIONS; i++)
		lowest = MAX(lowest, image->stubs[i].end <= address ? image->stubs[i].end : 0);
	GElf_Shdr text;
	if (image_find_section(image, ".text", &text) && text.sh_addr <= address)
		lowest = MAX(lowest, text.sh_addr);
	return MAX(lowest, code_segment(code, address)->address);
}

static bool ends_flow(const struct instruction *instruction)
{
	return instruction->flow != FLOW_NEXT && !instruction->is_conditional;
}

/* Whether some instruction that ends at the address could be the last one before a function. */
static bool may_follow_function(struct code *code, uint64_t address)
{
	const struct arch *arch = code_image(code)->arch;
	/* On 32-bit ARM, constants lie between the functions. */
	if (arch->thumb_bit)
		return true;
	for (uint64_t back = arch->instruction_alignment; back < LONGEST_INSTRUCTION_BYTES;
	     back += arch->instruction_alignment) {
		const struct instruction *before = code_decode(code, address - back);
		if (before->size_bytes == back && (ends_flow(before) || before->is_padding))
			return true;
	}
	return false;
}

static bool lowers_sp(const struct code *code, const struct instruction *instruction)
{
	const struct arch *arch = code_image(code)->arch;
	struct machine machine;
	bool writes_sp = false;
	for (int i = 0; i < instruction->effect_count; i++)
		writes_sp |= instruction->effects[i].reg == arch->sp;
	if (!writes_sp)
		return false;
	machine_reset(&machine, arch);
	machine_run(&machine, instruction);
	return value_is_below(machine.registers[arch->sp], value_of_register(arch->sp));
}

/* Whether the first few instructions make a stack frame. */
static bool has_prologue(struct code *code, uint64_t address)
{
	for (int i = 0; i < PROLOGUE_INSTRUCTIONS; i++) {
		const struct instruction *instruction = code_decode(code, address);
		if (ends_flow(instruction) || lowers_sp(code, instruction))
			return !ends_flow(instruction);
		address = instruction_next(instruction);
	}
	return false;
}

/* Whether the code runs with no frame on the stack, or `otherwise` if its return is not found. */
static bool is_outside_frame(struct code *code, uint64_t address, bool otherwise)
{
	struct layout layout;
	if (epilogue_find(code, (struct position){ .address = address }, &layout) != LAYOUT_FOUND)
		return otherwise;
	return layout_is_empty(code_image(code)->arch, &layout);
}

static uint64_t called_anchor(struct starts *starts, struct code *code, uint64_t lowest,
			      uint64_t address, uint64_t last_work)
{
	for (uint64_t target; code_work(code) < last_work; address = target - 1) {
		target = call_targets_before(&starts->targets, code_image(code), lowest, address);
		struct map_slot *verdict = target ? map_insert(&starts->verdicts, target) : NULL;
		if (!verdict)
			break;
		if (!verdict->number)
			verdict->number =
				1 + (may_follow_function(code, target) &&
				     is_outside_frame(code, code_guess_mode(code, target), true));
		if (verdict->number > 1)
			return target;
	}
	return 0;
}

/* Whether a new function starts at the sweep's next instruction. */
static bool starts_function(struct code *code, const struct sweep *sweep)
{
	uint64_t address = sweep->address;
	if (!sweep->starts.count)
		return true;
	if (sweep->last_flow == FLOW_NEXT || address <= sweep->reach ||
	    (sweep->are_aligned && address % FUNCTION_ALIGNMENT))
		return false;
	/* A loop may be entered by a short jump over its body. */
	bool may_be_loop = sweep->last_flow == FLOW_JUMP && !sweep->is_padded &&
			   address % FUNCTION_ALIGNMENT > 1;
	VEC_EACH(target, &sweep->jumps)
		if (*target - address <= (may_be_loop ? LONGEST_LOOP_BYTES : 0))
			return false;
	/* A function can end in a call that never returns, often alone, as to __stack_chk_fail. */
	if (sweep->last_flow == FLOW_CALL)
		return sweep->has_frame &&
		       (sweep->is_padded ||
			(address % FUNCTION_ALIGNMENT <= 1 && !sweep->are_aligned) ||
			has_prologue(code, address)) &&
		       is_outside_frame(code, address,
					sweep->is_padded &&
						(sweep->was_lone || has_prologue(code, address)));
	if (sweep->has_computed_jump && !sweep->is_padded && !has_prologue(code, address))
		return false;
	return is_outside_frame(code, address,
				!sweep->has_computed_jump || has_prologue(code, address));
}

static void note_jump(struct sweep *sweep, const struct instruction *jump)
{
	uint64_t distance = jump->target - jump->address;
	/* An unconditional jump may be a tail call, which can pass over other functions. */
	if (distance < LONGEST_FUNCTION_BYTES / 8 && jump->is_conditional)
		sweep->reach = MAX(sweep->reach, jump->target);
	else if (distance < LONGEST_FUNCTION_BYTES)
		(void)VEC_PUSH(&sweep->jumps, jump->target);
}

static void sweep_one(struct code *code, struct sweep *sweep)
{
	if (map_number(&sweep->constants, plain(code, sweep->address))) {
		sweep->address += 4;
		sweep->is_padded = true;
		return;
	}
	struct instruction instruction = *code_decode(code, sweep->address);
	for (int at = 0; at < instruction.constant_bytes; at += 4)
		map_set_number(&sweep->constants, instruction.target + (uint64_t)at, 1);
	bool is_filler = instruction.is_padding || instruction.flow == FLOW_STOP;
	if (!is_filler && starts_function(code, sweep) &&
	    VEC_PUSH(&sweep->starts, sweep->address)) {
		sweep->reach = sweep->jumps.count = 0;
		sweep->has_frame = sweep->has_computed_jump = false;
	}
	if (instruction.flow == FLOW_JUMP)
		note_jump(sweep, &instruction);
	sweep->has_frame = sweep->has_frame || lowers_sp(code, &instruction);
	sweep->has_computed_jump |= instruction.flow == FLOW_COMPUTED;
	if (!instruction.is_padding || instruction.flow == FLOW_STOP) {
		sweep->was_lone = sweep->last_flow != FLOW_NEXT && sweep->last_flow != FLOW_CALL;
		sweep->last_flow = ends_flow(&instruction) ? instruction.flow : FLOW_NEXT;
	}
	sweep->is_padded = instruction.is_padding;
	sweep->address = instruction_next(&instruction);
}

uint64_t starts_find(struct starts *starts, struct code *code, uint64_t lowest, uint64_t address)
{
	uint64_t last_work = code_work(code) + MOST_WORK;
	address = plain(code, address);
	if (!code_segment(code, address))
		return 0;
	lowest = lowest_start(code, lowest, address);
	uint64_t nearest = MAX(lowest, address - MIN(address, LONGEST_FUNCTION_BYTES));
	struct padded_start padded = padding_find_start(code_image(code), nearest, address);
	if (padded.is_own_with_frame_pointer)
		return padded.address;
	uint64_t anchor = padded.address ? padded.address
					 : called_anchor(starts, code, nearest, address, last_work);
	if (!anchor && (nearest > lowest || lowest > address))
		return 0;
	anchor = anchor ? anchor : lowest;
	struct sweep *sweep = map_find_or_allocate(&starts->sweeps, anchor, sizeof(*sweep));
	if (!sweep)
		return 0;
	if (!sweep->address)
		*sweep = (struct sweep){ code_guess_mode(code, anchor),
					 .are_aligned = padded.address };
	while (plain(code, sweep->address) <= address && code_work(code) < last_work)
		sweep_one(code, sweep);
	size_t count =
		BISECT(i, sweep->starts.count, plain(code, sweep->starts.items[i]) <= address);
	return count && plain(code, sweep->address) > address ? sweep->starts.items[count - 1] : 0;
}

void starts_free(struct starts *starts)
{
	MAP_EACH_POINTER(struct sweep, sweep, &starts->sweeps) {
		VEC_FREE(&sweep->starts);
		VEC_FREE(&sweep->jumps);
		map_free(&sweep->constants);
	}
	map_free_pointers(&starts->sweeps);
	map_free(&starts->verdicts);
	call_targets_free(&starts->targets);
}
