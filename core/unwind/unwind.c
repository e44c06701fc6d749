/* Walks up a stack, one step at a time. */
#include "unwind/unwind.h"

#include "unwind/analysis_step.h"
#include "unwind/arch_steps.h"
#include "unwind/callers.h"
#include "unwind/go.h"
#include "unwind/libunwind_step.h"
#include "unwind/managed.h"
#include "unwind/outer_frames.h"

/* For each frame these are tried in order, from the most exact to the least. */
static step_method *const methods[] = { table_step, signal_step, libunwind_step, analysis_step,
					arm_step,   x86_64_step, arm64_step };

#define FEW_FRAMES 4

/* Adds the frame at an address. If nothing is mapped there, cuts the stack and returns NULL. */
static struct stack_frame *push_frame(struct space *space, uint64_t address, struct stack *stack)
{
	uint64_t offset;
	struct module *module = space_locate(space, address, &offset);
	if (!module || stack->count == MOST_FRAMES) {
		stack->cut = module ? CUT_BY_COPY : CUT_BY_CODE;
		stack->needs_mappings = !module;
		return NULL;
	}
	stack->frames[stack->count] = (struct stack_frame){ module, offset };
	stack->places[stack->count] = (struct frame_place){ .address = address };
	return &stack->frames[stack->count++];
}

/* Adds a frame even if nothing is mapped at its address. The stack must have room for it. */
static void push_any_frame(struct space *space, uint64_t address, struct stack *stack)
{
	if (address && space_find(space, address))
		push_frame(space, address, stack);
	else
		stack->frames[stack->count++] =
			(struct stack_frame){ modules_special(space->modules, MODULE_UNKNOWN), 0 };
}

static int any_step(struct step *step)
{
	int err = -EINVAL;
	for (size_t i = 0; err == -EINVAL && i < COUNT_OF(methods); i++)
		err = methods[i](step);
	return err;
}

static bool is_from_table(const struct step *step)
{
	enum rule_kind kind = step->rule->kind;
	return (kind == RULE_SIMPLE || kind == RULE_COMPLEX || kind == RULE_EXIDX) &&
	       !step->rule->signal_frame && !step->rule->go_role;
}

/*
 * Takes a step without trusting the table. Hand-written tables are often wrong, and most often they
 * say that a function makes no frame at all. A table also cannot know that its function is the
 * first of a fiber, whose return address was made up.
 */
static int checked_step(struct step *step)
{
	if (!is_from_table(step))
		return any_step(step);
	bool says_no_frame = rule_is_empty(step->arch, step->rule);
	struct step by_table = *step;
	int err = any_step(&by_table);
	step->analysis_work = by_table.analysis_work;
	enum return_kind kind = err ? RETURN_NOWHERE
				: by_table.is_signal_frame
					? RETURN_TO_SIGNAL
					: callers_classify(step, by_table.registers.pc);
	int by_analysis = -EINVAL;
	if (kind == RETURN_NOWHERE || says_no_frame)
		by_analysis = analysis_step_despite_table(step);
	if (by_analysis != -EINVAL)
		return by_analysis;
	if (kind != RETURN_NOWHERE) {
		*step = by_table;
		step->returns_to_entry = kind == RETURN_TO_ENTRY;
		return 0;
	}
	/* Some libraries mark the end of a fiber's stack with a return address of 0. */
	return err ? err : !by_table.registers.pc && !says_no_frame ? STEP_AT_ROOT : -EINVAL;
}

static void set_cut(struct stack *stack, int err)
{
	stack->cut = err == STEP_AT_ROOT ? CUT_NOT : err == -ENODATA ? CUT_BY_COPY : CUT_BY_CODE;
}

/*
 * Offers the newest frame to the runtime, which replaces it with its own. Returns -ENOENT if the
 * step is still to be taken, by the rule, which the runtime may have replaced too. Otherwise it
 * returns what a step_method returns.
 */
static int managed_step(struct step *step, struct space *space, struct rule *rule,
			struct stack *stack)
{
	struct module *module = stack->frames[stack->count - 1].module;
	bool is_generated = module_info(module)->kind == MODULE_JIT;
	bool interprets = rule->bytecode_register && step_knows(step, rule->bytecode_register - 1);
	if (!is_generated &&
	    (module != space->runtime_module || (rule->kind != RULE_NO_TABLE && !interprets)))
		return -ENOENT;
	struct runtime_step frame = { step->arch,
				      step->memory,
				      step->observation,
				      step->interrupted,
				      is_generated,
				      step->address,
				      interprets
					      ? step->registers.values[rule->bytecode_register - 1]
					      : 0,
				      space->now_ns,
				      .registers = step->registers };
	int err = runtime_take_step(step->runtime, &frame);
	if (err == -ENOENT)
		return err;
	stack->count -= !frame.keeps_native_frame && (frame.count || !err);
	for (size_t i = 0; i < frame.count && stack->count < MOST_FRAMES; i++) {
		stack->places[stack->count] = (struct frame_place){ 0 };
		stack->frames[stack->count++] =
			managed_stack_frame(space->modules, frame.frames[i]);
	}
	if (err == RUNTIME_STEP_BY_TABLE) {
		rule_from_table(step->arch, frame.table, step->address, rule);
		return -ENOENT;
	}
	step->registers = frame.registers;
	step->is_signal_frame = false;
	return err;
}

/* Call after a step from a frame that a call has left, with what the step returned. */
static void note_if_plain(const struct step *step, int err, struct frame_place *place)
{
	const struct arch *arch = step->arch;
	const struct rule *rule = step->rule;
	uint64_t base = rule->cfa_register == arch->sp   ? place->sp
			: rule->cfa_register == arch->fp ? place->fp
							 : 0;
	uint64_t cfa = base + (uint64_t)rule->cfa_offset;
	if (rule->kind != RULE_SIMPLE || rule->go_role || rule->signal_frame ||
	    rule->return_is_linked || !base || cfa + (uint64_t)rule->return_slot < place->sp ||
	    (err ? err != -ENODATA : cfa != step->registers.values[arch->sp]))
		return;
	place->is_plain = true;
	place->return_at = err ? 0 : cfa + (uint64_t)rule->return_slot;
	for (int i = 0; !err && i < arch->saved_count; i++)
		if (arch->saved[i] == arch->fp && rule->slots[i] != SLOT_UNCHANGED)
			place->fp_at = cfa + (uint64_t)rule->slots[i];
}

/* Returns whether a table has taken any of the steps. */
static inline __attribute__((always_inline)) bool walk(struct step *step, step_method *method,
						       struct space *space, bool prefers_libunwind,
						       struct outer_match *match,
						       struct stack *stack)
{
	static const struct rule by_libunwind = { RULE_COMPLEX, .in_eh_frame = true };
	bool has_used_table = false;
	/* The first PC, and one that a signal interrupted, is not a return address. */
	for (step->interrupted = true;; step->interrupted = step->is_signal_frame) {
		step->address = callers_plain_address(step, step->registers.pc) -
				!(step->interrupted || step->returns_to_entry);
		bool is_at_call = !step->interrupted && !step->returns_to_entry;
		if (is_at_call && outer_frames_reuse(match, step, stack))
			break;
		struct stack_frame *frame = push_frame(space, step->address, stack);
		if (!frame)
			break;
		struct frame_place *place = &stack->places[stack->count - 1];
		place->sp = step->registers.values[step->arch->sp];
		place->fp = step_fp(step);
		if (step->returns_to_entry || managed_find(space, step->arch, frame->module))
			break;
		/* A method may look up other rules, which moves the module's list of them. */
		struct rule rule = *module_find_rule(frame->module, step->arch, frame->offset);
		place->is_plain = rule.kind == RULE_ROOT;
		if (rule.kind == RULE_ROOT)
			break;
		step->module = frame->module;
		int err = step->runtime ? managed_step(step, space, &rule, stack) : -ENOENT;
		if (!err)
			continue;
		if (err != -ENOENT) {
			set_cut(stack, err);
			break;
		}
		if (prefers_libunwind && rule.kind == RULE_SIMPLE && rule.in_eh_frame)
			rule = by_libunwind;
		step->rule = &rule;
		step->is_signal_frame = rule.signal_frame;
		step->skipped_caller = false;
		has_used_table = has_used_table || is_from_table(step);
		err = rule.go_role ? go_step(step) : method(step);
		if (is_at_call && method == any_step)
			note_if_plain(step, err, place);
		if (err) {
			set_cut(stack, err);
			stack->lacks_table = rule.kind == RULE_NO_TABLE;
			stack->is_cut_in_go = rule.go_role && stack->cut;
			break;
		}
		/* No call precedes the signal trampoline: a handler returns to its first byte. */
		frame->offset += step->is_signal_frame && !step->interrupted;
		if (step->skipped_caller && stack->count < MOST_FRAMES) {
			stack->places[stack->count] = *place;
			push_any_frame(space, step->skipped_address, stack);
			stack->places[stack->count - 1].sp = place->sp;
		}
	}
	step->rule = NULL;
	return has_used_table;
}

/*
 * Tables are trusted at first, since checking each of their steps would slow every stack down. A
 * wrong table soon leads nowhere, and the stack is then walked again with checks.
 */
static void unwind_copy(struct step *step, struct space *space, const struct capture *capture,
			struct stack *stack)
{
	size_t kernel_count = stack->count;
	struct outer_match match = outer_frames_check(space, capture->tid, step);
	bool has_used_table =
		walk(step, any_step, space, capture->prefers_libunwind, &match, stack);
	if (!has_used_table || stack->cut == CUT_NOT ||
	    (stack->cut == CUT_BY_COPY && stack->count - kernel_count > FEW_FRAMES)) {
		outer_frames_keep(space, capture->tid, &match, step, stack, kernel_count);
		return;
	}
	bool needs_mappings = stack->needs_mappings;
	stack->count = kernel_count;
	stack->cut = CUT_NOT;
	step->registers = capture->registers;
	step->memory = capture->memory;
	step->go = capture->go;
	walk(step, checked_step, space, capture->prefers_libunwind, &(struct outer_match){ 0 },
	     stack);
	stack->needs_mappings = needs_mappings && stack->cut;
}

/*
 * The unwind table says whether a caller keeps a frame pointer, and therefore whether the next
 * address in the chain means anything. The C library starts threads without a frame pointer, so a
 * chain that gets that far is whole.
 */
static void unwind_chain(const struct step *step, struct space *space, const uint64_t *chain,
			 size_t count, struct stack *stack)
{
	const struct arch *arch = step->arch;
	for (size_t i = 0; i < count; i++) {
		const struct stack_frame *frame = push_frame(space, chain[i] - (i > 0), stack);
		if (!frame) {
			stack->needs_mappings = i == 0;
			break;
		}
		/* A chain comes without registers, so only the code shows that it is 32-bit x86. */
		const struct image *leaf = i == 0 ? module_open(frame->module) : NULL;
		arch = leaf && leaf->arch == &arch_x86 ? leaf->arch : arch;
		const struct rule *rule = module_find_rule(frame->module, arch, frame->offset);
		const struct module_info *module = module_info(frame->module);
		if (rule->kind == RULE_ROOT)
			return;
		/*
		 * The chain cannot be trusted in code of another architecture, which never has a
		 * rule.
		 */
		const struct image *image =
			rule->kind == RULE_NONE ? module_open(frame->module) : NULL;
		if (image && image->arch != arch)
			break;
		if (rule->kind != RULE_SIMPLE)
			continue;
		/* If the leaf has saved no frame record, the chain lacks its caller. */
		if (!i && rule->return_is_linked && step_knows(step, arch->link)) {
			uint64_t link =
				callers_plain_address(step, step->registers.values[arch->link]);
			if (!push_frame(space, link - 1, stack))
				return;
		}
		if (i > 0 && !rule_has_frame_record(arch, rule) && rule->cfa_register != arch->fp &&
		    !module->is_go) {
			stack->cut = module->is_c_library ? CUT_NOT : CUT_BY_CHAIN;
			return;
		}
	}
	stack->cut = CUT_BY_CHAIN;
}

void unwind_capture(struct unw_addr_space *libunwind, struct space *space,
		    struct runtime_entry *runtime, const struct capture *capture,
		    struct stack *stack)
{
	stack->cut = CUT_NOT;
	stack->needs_mappings = stack->lacks_table = stack->is_cut_in_go = false;
	stack->used_bytes = 0;
	stack->is_spare = capture->is_spare;
	stack->copied_bytes = capture->memory.size_bytes;
	stack->wanted_bytes = capture->wanted_bytes;
	if (capture->method == CAPTURE_LEAF) {
		push_frame(space, capture->registers.pc, stack);
		stack->cut = CUT_NOT;
	} else if (capture->method == CAPTURE_UNWOUND) {
		size_t room = MOST_FRAMES - stack->count;
		for (size_t i = 0; i < MIN(capture->user_count, room); i++)
			push_any_frame(space, capture->user_chain[i], stack);
		stack->cut = capture->user_count > room ? CUT_BY_CHAIN : CUT_NOT;
	} else if (capture->method == CAPTURE_COPY && !capture->arch) {
		/* For an unknown architecture only the leaf can be found. */
		unwind_chain(&(struct step){ &arch_native, .space = space }, space,
			     &capture->registers.pc, 1, stack);
	} else {
		struct step step = { capture->arch,
				     space,
				     capture->memory,
				     libunwind,
				     runtime && runtime_of_entry(runtime)->type->step ? runtime
										      : NULL,
				     capture->observation,
				     .registers = capture->registers,
				     .go = capture->go };
		if (capture->method == CAPTURE_CHAIN)
			unwind_chain(&step, space, capture->user_chain, capture->user_count, stack);
		else
			unwind_copy(&step, space, capture, stack);
		/* A stack that was cut, or that led to another stack, may need all of its copy. */
		uint64_t depth = step.registers.values[step.arch->sp] - capture->memory.start;
		stack->used_bytes =
			stack->cut ? stack->copied_bytes : MIN(depth, stack->copied_bytes);
	}
}
