/*
 * CPython keeps its frames in the heap, and changes them with every call. So all of a thread's
 * frames are read while it is observed.
 */
#include "base/system.h"
#include "runtimes/cpython/code.h"

#define MOST_INTERPRETERS 64
#define MOST_THREADS 16384
#define SEARCH_DUTY 100 /* Searches for a thread that runs no Python may take 1% of the time. */
#define LARGEST_STACK_BYTES (1024 * MIB)
#define FIRST_OWNER_OF_ENTRY_FRAMES 3
#define TAG_BITS ((uint64_t)3) /* from 3.14 on, a reference to an object has flags there */
/* The members of struct _gil_runtime_state. */
#define GIL_HOLDER_AT 8
#define GIL_LOCKED_AT 16
#define GIL_BYTES (32 + 2 * sizeof(pthread_cond_t) + 2 * sizeof(pthread_mutex_t))

struct known_thread {
	uint64_t state, id; /* the address of its PyThreadState, and the thread's id in that */
	int32_t tid;
	int64_t searched_ns, next_search_ns;
};

struct python {
	struct python_layout layout;
	struct python_codes codes;
	struct map threads; /* by tid */
};

static void close_python(void *state)
{
	struct python *python = state;
	if (!python)
		return;
	python_codes_free(&python->codes);
	map_free_pointers(&python->threads);
	free(python);
}

static int open_python(struct runtime *runtime, struct runtime_symbols symbols, struct error *why)
{
	struct python *python = runtime->state = calloc(1, sizeof(*python));
	if (!python)
		return -ENOMEM;
	runtime->interpreter = runtime_find_symbol(symbols, "_PyEval_EvalFrameDefault");
	int err = python_layout_read(runtime, symbols, &python->layout, why);
	runtime->shows_pauses = !python->layout.is_free_threaded;
	return err;
}

/*
 * Says how well a thread state fits a thread: the lower the better, and UINT64_MAX for not at all.
 * Before 3.11 a state has only the pthread_t, which is an address just above the thread's stack.
 */
static uint64_t misfit(struct runtime *runtime, const struct thread_copy *thread, uint64_t id)
{
	const struct python_layout *layout = &((struct python *)runtime->state)->layout;
	if (layout->minor >= 11)
		return id == (uint64_t)runtime_inner_tid(runtime, thread->tid) ? 0 : UINT64_MAX;
	bool is_main = id == remote_word(runtime->remote, layout->runtime + layout->at.main_thread);
	uint64_t distance = id - thread->memory.start;
	if (thread->tid == runtime->pid)
		return is_main ? 0 : UINT64_MAX;
	return distance < LARGEST_STACK_BYTES ? distance : UINT64_MAX;
}

/* Also sets *c_frame, for the versions that have one. */
static uint64_t innermost_frame(struct remote *remote, const struct python_layout *layout,
				uint64_t state, uint64_t *c_frame)
{
	*c_frame = remote_word(remote, state + layout->at.frame);
	bool has_c_frame = layout->minor == 11 || layout->minor == 12;
	return has_c_frame && *c_frame ? remote_word(remote, *c_frame + layout->at.c_frame)
				       : *c_frame;
}

/* A thread can have a state in each interpreter. The newest one that is running wins. */
static void search_states(struct runtime *runtime, const struct thread_copy *thread,
			  struct known_thread *known)
{
	const struct python_layout *layout = &((struct python *)runtime->state)->layout;
	const struct python_offsets *at = &layout->at;
	struct remote *remote = runtime->remote;
	uint64_t best = UINT64_MAX;
	size_t states = 0;
	*known = (struct known_thread){ .tid = thread->tid, .searched_ns = clock_now_ns() };
	uint64_t interpreter = remote_word(remote, layout->runtime + at->first_interpreter);
	for (int i = 0; best && interpreter && i < MOST_INTERPRETERS; i++) {
		for (uint64_t state = remote_word(remote, interpreter + at->first_thread);
		     best && state && states++ < MOST_THREADS;
		     state = remote_word(remote, state + at->next_thread)) {
			uint64_t id = remote_word(remote, state + at->thread_id);
			uint64_t distance = misfit(runtime, thread, id);
			if (distance == UINT64_MAX)
				continue;
			distance += !innermost_frame(remote, layout, state, &(uint64_t){ 0 });
			if (distance < best) {
				best = distance;
				known->state = state;
				known->id = id;
			}
		}
		interpreter = remote_word(remote, interpreter + at->next_interpreter);
	}
	known->next_search_ns =
		known->searched_ns + (clock_now_ns() - known->searched_ns) * SEARCH_DUTY;
}

/* Returns 0 if Python does not know the thread. */
static uint64_t find_state(struct runtime *runtime, const struct thread_copy *thread)
{
	struct python *python = runtime->state;
	const struct python_layout *layout = &python->layout;
	if (python->threads.count > MOST_THREADS)
		map_free_pointers(&python->threads);
	struct known_thread *known =
		map_find_or_allocate(&python->threads, (uint32_t)thread->tid, sizeof(*known));
	if (!known)
		return 0;
	bool still_fits =
		known->state &&
		remote_word(runtime->remote, known->state + layout->at.thread_id) == known->id &&
		misfit(runtime, thread, known->id) != UINT64_MAX;
	if (still_fits && innermost_frame(runtime->remote, layout, known->state, &(uint64_t){ 0 }))
		return known->state;
	if ((known->state && !still_fits) || clock_now_ns() > known->next_search_ns) {
		search_states(runtime, thread, known);
		remote_begin(runtime->remote, 0);
	}
	return known->state;
}

/* In a free-threaded build, each thread runs its own copy of the bytecode. */
static int64_t offset_in_bytecode(struct remote *remote, const struct python_layout *layout,
				  uint64_t frame, uint64_t code)
{
	const struct python_offsets *at = &layout->at;
	if (layout->minor <= 10)
		return (int64_t)remote_int(remote, frame + at->instruction) *
		       (layout->minor == 10 ? 2 : 1);
	uint32_t copy =
		at->bytecode_copies ? (uint32_t)remote_int(remote, frame + at->bytecode_index) : 0;
	uint64_t start =
		copy ? remote_word(remote, remote_word(remote, code + at->bytecode_copies) +
						   (copy + 1ULL) * sizeof(uint64_t))
		     : code + at->bytecode;
	return (int64_t)(remote_word(remote, frame + at->instruction) - start);
}

static void anchor_frames(struct observation *out, size_t *anchored, uint64_t anchor)
{
	while (*anchored < out->count)
		out->frames[(*anchored)++].anchor = anchor;
}

/*
 * From 3.11 on, one call of the interpreter runs many frames, and keeps a record on the native
 * stack: in 3.11 a _PyCFrame, and later an entry frame that is part of the chain.
 */
static bool read_frames(struct runtime *runtime, uint64_t state, struct observation *out)
{
	struct python *python = runtime->state;
	const struct python_layout *layout = &python->layout;
	const struct python_offsets *at = &layout->at;
	struct remote *remote = runtime->remote;
	uint64_t c_frame;
	size_t anchored = 0;
	uint64_t frame = innermost_frame(remote, layout, state, &c_frame);
	for (int steps = 0; frame && steps < 2 * MOST_MANAGED_FRAMES;
	     steps++, frame = remote_word(remote, frame + at->previous_frame)) {
		uint64_t owner = at->owner ? remote_number(remote, frame + at->owner, 1) : 0;
		if (layout->minor >= 12 && owner >= FIRST_OWNER_OF_ENTRY_FRAMES) {
			anchor_frames(out, &anchored, frame);
			continue;
		}
		uint64_t code = remote_word(remote, frame + at->code) & ~TAG_BITS;
		struct managed_frame described = { 0 };
		if (!python_code_describe(runtime, layout, &python->codes, code,
					  offset_in_bytecode(remote, layout, frame, code),
					  &described))
			return false;
		if (!observation_add(out, described))
			break;
		if (layout->minor == 11 && owner) {
			anchor_frames(out, &anchored, c_frame);
			c_frame = remote_word(remote, c_frame + at->previous_c_frame);
		}
	}
	if (frame)
		anchor_frames(out, &anchored, ANCHOR_BEYOND_STACK);
	return !remote_error(remote) && (layout->minor <= 10 || anchored == out->count);
}

static int32_t tid_of_state(struct runtime *runtime, uint64_t state)
{
	const struct python *python = runtime->state;
	if (python->layout.minor >= 11)
		return remote_int(runtime->remote, state + python->layout.at.thread_id);
	const struct known_thread *newest = NULL;
	MAP_EACH_POINTER(const struct known_thread, known, &python->threads)
		if (known->state == state && (!newest || known->searched_ns > newest->searched_ns))
			newest = known;
	return newest ? runtime_inner_tid(runtime, newest->tid) : 0;
}

static void observe_gil(struct runtime *runtime, const struct thread_copy *thread, uint64_t state,
			struct observation *out)
{
	const struct python_layout *layout = &((struct python *)runtime->state)->layout;
	const struct python_offsets *at = &layout->at;
	struct remote *remote = runtime->remote;
	uint64_t interpreter = remote_word(remote, state ? state + at->interpreter
							 : layout->runtime + at->first_interpreter);
	uint64_t gil = layout->minor <= 11 ? layout->runtime + at->gil
					   : remote_word(remote, interpreter + at->gil);
	uint64_t holder = remote_int(remote, gil + GIL_LOCKED_AT) > 0
				  ? remote_word(remote, gil + GIL_HOLDER_AT)
				  : 0;
	uint64_t gc = (layout->minor == 8 ? layout->runtime : interpreter) + at->gc;
	out->is_collecting =
		state && holder == state && remote_int(remote, gc + at->collecting) == 1;
	if (thread->may_wait && gil)
		out->lock = (struct runtime_lock){ RUNTIME_LOCK_GIL,
						   "GIL",
						   gil,
						   { gil, gil + GIL_BYTES },
						   holder && holder != state
							   ? tid_of_state(runtime, holder)
							   : 0 };
}

static void observe(struct runtime *runtime, const struct thread_copy *thread,
		    struct observation *out)
{
	const struct python *python = runtime->state;
	uint64_t state = find_state(runtime, thread);
	out->has_frames = state && read_frames(runtime, state, out);
	out->count = out->has_frames ? out->count : 0;
	if (!python->layout.is_free_threaded && (state || thread->may_wait))
		observe_gil(runtime, thread, state, out);
}

const struct runtime_type runtime_cpython = {
	"CPython",
	"Python",
	"functions with their files and lines, and the GIL with its holder",
	"a free-threaded build does not tell which thread collects",
	"_PyRuntime",
	"_PyRuntime Py_Version _PyEval_EvalFrameDefault Py_BytesMain PyCMethod_New PyIter_Send",
	.prompt = PROMPT_ALWAYS,
	.open = open_python,
	.close = close_python,
	.observe = observe
};
