/*
 * V8, the JavaScript engine of node. Its generated code keeps frame pointers, and a JavaScript
 * frame has its context and its function just below the pointer. The garbage collector moves
 * functions, so they are named while the thread is observed, and each step looks its frame up in
 * that list.
 */
#include "runtimes/v8/optimised.h"

#define CONTEXT_BELOW_FP 8 /* any other kind of frame has an even number there */
#define FUNCTION_BELOW_FP 16
#define FUNCTION_TYPES \
	17 /* Classes and built-in constructors have types after that of functions. */
#define MOST_CACHED_BYTES (32 * MIB)
#define MOST_WORDS_TO_RETURN 16

struct v8 {
	struct v8_heap heap;
	struct v8_scripts scripts;
	struct v8_codes codes;
};

static void forget_all(struct v8 *v8)
{
	v8_codes_free(&v8->codes);
	v8_scripts_free(&v8->scripts);
}

static void close_v8(void *state)
{
	if (state)
		forget_all(state);
	free(state);
}

static int open_v8(struct runtime *runtime, struct runtime_symbols symbols, struct error *why)
{
	struct v8 *v8 = runtime->state = calloc(1, sizeof(*v8));
	runtime->collector = runtime_find_symbol(symbols, "*4Heap24PerformGarbageCollectionE*");
	runtime->shows_pauses = runtime->collector.end != 0;
	return v8 ? v8_heap_open(runtime, symbols, &v8->heap, why) : -ENOMEM;
}

static bool may_be_javascript(const struct memory *stack, uint64_t fp)
{
	return v8_is_pointer(memory_word(stack, fp - CONTEXT_BELOW_FP)) &&
	       v8_is_pointer(memory_word(stack, fp - FUNCTION_BELOW_FP));
}

/* While the collector is moving an object, its first word is the new address. */
static struct v8_function function_of_frame(struct runtime *runtime, const struct memory *stack,
					    uint64_t fp)
{
	struct v8 *v8 = runtime->state;
	const struct v8_heap *heap = &v8->heap;
	uint64_t function = memory_word(stack, fp - FUNCTION_BELOW_FP);
	uint64_t first_word = v8_member(heap, function, 0);
	function = first_word && !v8_is_pointer(first_word) ? first_word + 1 : function;
	if (v8_type_of(heap, function) - heap->function_type >= FUNCTION_TYPES)
		return (struct v8_function){ 0 };
	return v8_function_of(runtime, heap, &v8->scripts,
			      v8_member(heap, function, heap->shared_in_function));
}

/*
 * The innermost frame may have called code that made no frame of its own. Its true place is then
 * the return address, which is on top of the stack or in the link register.
 */
static size_t describe_leaf(struct runtime *runtime, const struct thread_copy *thread,
			    const struct managed_function *outer, struct managed_frame *frames)
{
	struct v8 *v8 = runtime->state;
	uint64_t fp = thread->registers->values[thread->arch->fp];
	size_t count = 0;
	for (uint64_t i = 0; !count && i < MOST_WORDS_TO_RETURN; i++) {
		uint64_t place = thread->memory.start + i * V8_WORD_BYTES;
		uint64_t word = thread->arch->link != NO_REGISTER && !i
					? thread->registers->values[thread->arch->link]
					: memory_word(&thread->memory, place < fp ? place : 0);
		count = word ? v8_frames_at(runtime, &v8->heap, &v8->scripts, &v8->codes, word - 1,
					    outer, false, frames)
			     : 0;
	}
	return count;
}

static void add_frame(struct runtime *runtime, const struct thread_copy *thread, uint64_t fp,
		      uint64_t pc, struct observation *out)
{
	struct v8 *v8 = runtime->state;
	struct v8_function found = function_of_frame(runtime, &thread->memory, fp);
	struct managed_frame frames[MOST_INLINED_FRAMES];
	if (!found.function)
		return;
	size_t count = pc ? v8_frames_at(runtime, &v8->heap, &v8->scripts, &v8->codes, pc,
					 found.function, true, frames)
			  : 0;
	if (!count && pc == thread->registers->pc)
		count = describe_leaf(runtime, thread, found.function, frames);
	if (!count)
		frames[count++] =
			(struct managed_frame){ found.function, .line = found.first_line };
	for (size_t i = 0; out->count + count - i <= MOST_MANAGED_FRAMES && i < count; i++) {
		frames[i].anchor = fp;
		observation_add(out, frames[i]);
	}
}

/* Follows frame pointers as far as they rise within the copy. `pc` may be 0. */
static void follow_chain(struct runtime *runtime, const struct thread_copy *thread, uint64_t fp,
			 uint64_t pc, struct observation *out)
{
	const struct memory *stack = &thread->memory;
	for (uint64_t below = 0; fp > below && fp - stack->start < stack->size_bytes;) {
		if (may_be_javascript(stack, fp))
			add_frame(runtime, thread, fp, pc, out);
		pc = memory_word(stack, fp + V8_WORD_BYTES) - 1;
		below = fp;
		fp = memory_word(stack, fp);
	}
}

/*
 * Native code may use the frame pointer for something else. Every place that looks like a frame is
 * then named. Some of them are stale, but the unwinder asks only for the true ones.
 */
static void search_frames(struct runtime *runtime, const struct thread_copy *thread,
			  struct observation *out)
{
	const struct memory *stack = &thread->memory;
	for (uint64_t at = 0; at < stack->size_bytes && out->count < MOST_MANAGED_FRAMES;
	     at += V8_WORD_BYTES) {
		uint64_t fp = stack->start + at;
		if (memory_word(stack, fp) - fp < MIB && may_be_javascript(stack, fp))
			add_frame(runtime, thread, fp, 0, out);
	}
}

static void observe(struct runtime *runtime, const struct thread_copy *thread,
		    struct observation *out)
{
	struct v8 *v8 = runtime->state;
	if (v8->scripts.bytes + v8->codes.bytes > MOST_CACHED_BYTES)
		forget_all(v8);
	if (thread->registers->known & BIT(thread->arch->fp))
		follow_chain(runtime, thread, thread->registers->values[thread->arch->fp],
			     thread->registers->pc, out);
	if (!out->count)
		search_frames(runtime, thread, out);
	out->has_frames = true;
}

static void name_frame(struct runtime_step *step, uint64_t fp)
{
	const struct observation *seen = step->observation;
	size_t at = seen ? BISECT(i, seen->count, seen->frames[i].anchor < fp) : 0;
	for (; seen && at < seen->count && seen->frames[at].anchor == fp &&
	       step->count < MOST_INLINED_FRAMES;
	     at++)
		step->frames[step->count++] = seen->frames[at];
	/* A regular expression, or a frame that is half made, may only look like JavaScript. */
	if (!step->count && may_be_javascript(&step->memory, fp) && !(seen && step->interrupted))
		step->frames[step->count++] = (struct managed_frame){ NULL };
}

static int step(struct runtime *runtime, struct runtime_step *frame)
{
	(void)runtime;
	const struct arch *arch = frame->arch;
	struct registers *registers = &frame->registers;
	uint64_t fp = registers->values[arch->fp];
	uint64_t record[2];
	if (!(registers->known & BIT(arch->fp)) || fp < registers->values[arch->sp] ||
	    fp % V8_WORD_BYTES || fp - registers->values[arch->sp] > MIB)
		return -ENOENT;
	name_frame(frame, fp);
	/* Such code is a regular expression or WebAssembly, unless it is making its frame. */
	frame->keeps_native_frame =
		!frame->count &&
		(!frame->is_generated || fp - FUNCTION_BELOW_FP >= registers->values[arch->sp]);
	if (!memory_read(&frame->memory, fp, record, sizeof(record)))
		return -ENODATA;
	registers->pc = record[1];
	registers->values[arch->fp] = record[0];
	registers->values[arch->sp] = fp + sizeof(record);
	registers->known = BIT(arch->fp) | (arch->link == NO_REGISTER ? BIT(arch->sp) : 0);
	return 0;
}

const struct runtime_type runtime_v8 = {
	"V8",
	"JavaScript",
	"functions with their files and lines, also where they are inlined",
	"this build of V8 has no symbol for its collector",
	"v8dbg_off_fp_function",
	"v8dbg_* _ZN2v88internal7Version6major_E _ZN2v88internal4Heap24PerformGarbageCollectionE*",
	.wants_private_symbols = true,
	.prompt = PROMPT_ALWAYS,
	.open = open_v8,
	.close = close_v8,
	.observe = observe,
	.step = step
};
