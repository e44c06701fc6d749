/*
 * Compiled code keeps no frame pointer, but its frames have a fixed size. The interpreter keeps
 * one, with the method and the caller's stack pointer below it. Only an interrupted frame may be
 * half made, and there a word counts as the return address only if a call precedes its target.
 */
#include "runtimes/hotspot/frames.h"

#include "base/system.h"
#include "runtimes/hotspot/prologues.h"

#define WORD_BYTES ((uint64_t)8)
#define CALLER_SP_BELOW_FP 8
#define METHOD_BELOW_FP 24
#define LARGEST_STUB_FRAME_BYTES 4096
#define MOST_PUSHED_WORDS 4
/* DWARF's numbers of the registers that the interpreter uses. */
enum {
	RAX = 0,
	RBX = 3,
	R13 = 13,
	X22 = 22
};

static const struct blob *blob_at(struct vm_code *code, uint64_t address)
{
	return blobs_find(code->runtime, code->layout, &code->blobs, address, code->now_ns);
}

static const struct vm_method *method_at(struct vm_code *code, uint64_t address)
{
	return vm_method_find(code->runtime, code->layout, &code->methods, address, code->now_ns);
}

static uint64_t sp_of(const struct runtime_step *step)
{
	return step->registers.values[step->arch->sp];
}

/* Gives 0 for a register that is not known. */
static uint64_t value_of(const struct runtime_step *step, int reg)
{
	return step->registers.known & BIT(reg) ? step->registers.values[reg] : 0;
}

static void add_frame(struct runtime_step *step, struct managed_function *function, uint32_t line)
{
	step->frames[step->count++] = (struct managed_frame){ function, .line = line };
}

static int go_to(struct runtime_step *step, uint64_t pc, uint64_t sp, uint64_t fp)
{
	struct registers *registers = &step->registers;
	registers->pc = pc;
	registers->values[step->arch->sp] = sp;
	registers->values[step->arch->fp] = fp;
	registers->known = BIT(step->arch->sp) | BIT(step->arch->fp);
	return 0;
}

/* Leaves a frame whose return address lies at `place`. */
static int return_from(struct runtime_step *step, uint64_t place, bool has_saved_fp)
{
	uint64_t pc;
	if (place < sp_of(step))
		return -EINVAL;
	if (!memory_read(&step->memory, place, &pc, sizeof(pc)))
		return -ENODATA;
	return go_to(step, pc, place + WORD_BYTES,
		     has_saved_fp ? memory_word(&step->memory, place - WORD_BYTES)
				  : value_of(step, step->arch->fp));
}

static bool follows_call(struct remote *remote, const struct arch *arch, uint64_t word)
{
	uint8_t before[CALL_BYTES];
	remote_begin(remote, 0);
	return remote_read(remote, word - sizeof(before), before, sizeof(before)) &&
	       arch->call_before(before, word, &(int32_t){ 0 }) != CALL_NONE;
}

/*
 * The interpreter pushes its return addresses itself, so no call precedes them. The code of a
 * process that has ended cannot be checked any more.
 */
static bool is_return_address(struct vm_code *code, const struct arch *arch, uint64_t word)
{
	const struct blob *blob = blob_at(code, word);
	struct remote *remote = code->runtime->remote;
	return blob && word > blob->code &&
	       (blob->kind == BLOB_INTERPRETER || follows_call(remote, arch, word) ||
		remote_error(remote) == -ESRCH);
}

static bool try_return(struct vm_code *code, struct runtime_step *step, uint64_t pushed_bytes,
		       bool has_saved_fp)
{
	uint64_t place = sp_of(step) + pushed_bytes;
	return is_return_address(code, step->arch, memory_word(&step->memory, place)) &&
	       return_from(step, place, has_saved_fp) == 0;
}

/* A stub has no frame, or one with a frame pointer, or has pushed a few registers. */
static int leave_stub(struct vm_code *code, struct runtime_step *step)
{
	uint64_t fp = value_of(step, step->arch->fp);
	uint64_t to_fp = fp - sp_of(step);
	bool has_link = step->arch->link != NO_REGISTER;
	if (step->interrupted && has_link &&
	    is_return_address(code, step->arch, value_of(step, step->arch->link)) &&
	    fp != sp_of(step))
		return go_to(step, value_of(step, step->arch->link), sp_of(step), fp);
	if ((step->interrupted && !has_link && try_return(code, step, 0, false)) ||
	    (to_fp < LARGEST_STUB_FRAME_BYTES && try_return(code, step, to_fp + WORD_BYTES, true)))
		return 0;
	for (uint64_t words = 1; step->interrupted && words <= MOST_PUSHED_WORDS; words++)
		if (try_return(code, step, words * WORD_BYTES, false))
			return 0;
	/* The JVM's native code calls a few stubs too. */
	uint64_t top = memory_word(&step->memory, sp_of(step));
	if (!step->interrupted || has_link || !follows_call(code->runtime->remote, step->arch, top))
		return -EINVAL;
	step->registers.pc = top;
	step->registers.values[step->arch->sp] += WORD_BYTES;
	return 0;
}

/* The blob is a copy, since checking a return address may free the one in the cache. */
static int leave_sized_frame(struct vm_code *code, struct runtime_step *step, struct blob blob)
{
	uint64_t whole = blob.frame_bytes - WORD_BYTES;
	uint64_t pc = step->registers.pc;
	uint64_t word = 0;
	if (!step->interrupted &&
	    !memory_read(&step->memory, sp_of(step) + whole, &word, sizeof(word)))
		return -ENODATA;
	if (!step->interrupted && blobs_cover(&code->blobs, word))
		return return_from(step, sp_of(step) + whole, true);
	if (step->interrupted && step->arch != &arch_x86_64 && pc < blob.frame_complete)
		return -EINVAL;
	struct frame_state state = step->interrupted && step->arch == &arch_x86_64
					   ? vm_frame_state_at(code->runtime->remote, &blob, pc)
					   : (struct frame_state){ whole, true };
	if (try_return(code, step, state.pushed_bytes, state.has_saved_fp))
		return 0;
	/* Compiled code may push a few words more for a moment. */
	for (uint64_t words = 0; words <= MOST_PUSHED_WORDS; words++)
		if (try_return(code, step, whole + words * WORD_BYTES, true))
			return 0;
	if (!memory_read(&step->memory, sp_of(step) + whole, &word, sizeof(word)))
		return -ENODATA;
	return step->interrupted ? leave_stub(code, step) : -EINVAL;
}

static void name_compiled(struct vm_code *code, struct runtime_step *step, const struct blob *blob)
{
	uint64_t pc = step->registers.pc;
	if (!step->interrupted && pc >= blob->handlers &&
	    range_has(blob->range, memory_word(&step->memory, sp_of(step) + blob->original_pc)))
		pc = memory_word(&step->memory, sp_of(step) + blob->original_pc);
	struct scope scopes[MOST_INLINED_FRAMES];
	size_t count = pc < blob->frame_complete ? 0
						 : blob_scopes_at(blob, code->layout,
								  pc - !step->interrupted, scopes);
	if (!count)
		scopes[count++] = (struct scope){ blob->method, 0 };
	for (size_t i = 0; i < count; i++) {
		const struct vm_method *method = method_at(code, scopes[i].method);
		add_frame(step, method ? method->function : NULL,
			  method ? vm_method_line(method, scopes[i].index) : 0);
		step->frames[i].is_inlined = i + 1 < count;
	}
}

/*
 * On x86-64, while the interpreter enters a method, rbx holds the method and r13 the caller's stack
 * pointer. While it leaves one, r13 holds the return address and rbx that stack pointer.
 */
static bool leave_half_made_frame(struct vm_code *code, struct runtime_step *step)
{
	uint64_t sp = sp_of(step);
	uint64_t fp = value_of(step, step->arch->fp);
	uint64_t r13 = value_of(step, R13);
	uint64_t rbx = value_of(step, RBX);
	if (rbx - sp < step->memory.size_bytes && is_return_address(code, step->arch, r13))
		return go_to(step, r13, rbx, fp) == 0;
	const struct vm_method *method =
		r13 - sp < step->memory.size_bytes ? method_at(code, rbx) : NULL;
	if (!method)
		return false;
	struct managed_frame entered = { method->function, .line = vm_method_line(method, 0) };
	bool has_record = fp >= sp && fp < r13;
	const uint64_t candidates[] = {
		memory_word(&step->memory, has_record ? fp + WORD_BYTES : sp), value_of(step, RAX),
		memory_word(&step->memory, sp + WORD_BYTES)
	};
	for (size_t i = 0; i < COUNT_OF(candidates); i++)
		if (is_return_address(code, step->arch, candidates[i])) {
			step->frames[step->count++] = entered;
			return go_to(step, candidates[i], r13,
				     has_record ? memory_word(&step->memory, fp) : fp) == 0;
		}
	return false;
}

static uint64_t bytecode_below_fp(const struct vm_code *code, const struct arch *arch)
{
	return code->layout->version == 8 ? 56 : arch == &arch_x86_64 ? 64 : 72;
}

static int leave_interpreted(struct vm_code *code, struct runtime_step *step)
{
	uint64_t fp = value_of(step, step->arch->fp);
	bool has_pushed_method = fp - METHOD_BELOW_FP >= sp_of(step) || step->arch != &arch_x86_64;
	uint64_t address = has_pushed_method ? memory_word(&step->memory, fp - METHOD_BELOW_FP)
					     : value_of(step, RBX);
	uint64_t current = value_of(step, step->arch == &arch_x86_64 ? R13 : X22);
	const struct vm_method *method = method_at(code, address);
	bool is_current = step->interrupted && method && range_has(method->bytecode, current);
	if (step->interrupted && !is_current && step->arch == &arch_x86_64 &&
	    leave_half_made_frame(code, step))
		return 0;
	uint64_t pc;
	if (fp < sp_of(step))
		return -EINVAL;
	if (!memory_read(&step->memory, fp + WORD_BYTES, &pc, sizeof(pc)))
		return -ENODATA;
	uint64_t caller_sp = memory_word(&step->memory, fp - CALLER_SP_BELOW_FP);
	method = method_at(code, address);
	if (!method || !blobs_cover(&code->blobs, pc) || caller_sp <= fp)
		return -EINVAL;
	if (!is_current)
		current = memory_word(&step->memory, fp - bytecode_below_fp(code, step->arch));
	add_frame(step, method->function,
		  range_has(method->bytecode, current)
			  ? vm_method_line(method, (uint32_t)(current - method->bytecode.start))
			  : 0);
	return go_to(step, pc, caller_sp, memory_word(&step->memory, fp));
}

int vm_step(struct vm_code *code, struct runtime_step *step)
{
	uint64_t pc = step->registers.pc;
	if (!blobs_cover(&code->blobs, pc))
		return -ENOENT;
	code->now_ns = clock_now_ns();
	const struct blob *blob = blob_at(code, pc - !step->interrupted);
	if (!blob)
		return -EINVAL;
	if (blob->kind == BLOB_INTERPRETER)
		return leave_interpreted(code, step);
	if (blob->kind == BLOB_METHOD)
		name_compiled(code, step, blob);
	else
		add_frame(step, blob->stub, 0);
	if (pc == code->call_stub_return)
		return return_from(step, value_of(step, step->arch->fp) + WORD_BYTES, true);
	return blob->frame_bytes >= 2 * WORD_BYTES ? leave_sized_frame(code, step, *blob)
						   : leave_stub(code, step);
}
