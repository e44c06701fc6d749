/* Keeps an address space for each process, and decides when to read it from /proc again. */
#include "unwind/stacks.h"

#include <sys/uio.h>

#include "base/procfs.h"
#include "base/text.h"
#include "runtimes/late_observation.h"
#include "unwind/interleave.h"
#include "unwind/libunwind_step.h"
#include "unwind/managed.h"

#define CANCELLABLE_WORDS 16
#define MOST_SYSTEM_CALLS 1024
#define RETRY_NS (100 * MS)
#define POLL_PERIOD_NS (20 * MS)
#define RETIRE_PERIOD_NS SECOND
#define MANY_MODULES 128
#define PAGE_BYTES 4096
#define TOUCHED_BYTES (64 * KIB)
#define MOST_TOUCHED 64
#define STACK_GAP_BYTES (128 * MIB) /* the kernel maps nothing this close below the main stack */

struct process_space {
	struct space space;
	bool is_unread; /* /proc has more mappings, and is read when a stack needs them */
	bool in_exec;   /* the new program has not run yet */
	int64_t reread_ns, touched_ns;
	struct map touched;  /* the blocks of stacks that have been touched since touched_ns */
	uint64_t main_stack; /* 0 until it is needed */
};

struct stacks {
	struct modules *modules;
	struct runtimes *runtimes; /* NULL unless they are to be read */
	struct map processes;      /* task id -> struct process_space */
	struct unw_addr_space *libunwind;
	bool is_lazy, polls_mappings;
	int64_t retired_ns;
	struct stack stack;
};

int stacks_open(bool lazy, struct stacks **out)
{
	struct stacks *stacks = calloc(1, sizeof(*stacks));
	if (!stacks || !(stacks->modules = modules_new()) ||
	    !(stacks->libunwind = libunwind_open())) {
		stacks_close(stacks);
		return -ENOMEM;
	}
	stacks->is_lazy = lazy;
	*out = stacks;
	return 0;
}

static void clear(struct process_space *known)
{
	space_clear(&known->space);
	map_free(&known->touched);
	known->main_stack = 0;
}

void stacks_close(struct stacks *stacks)
{
	if (!stacks)
		return;
	MAP_EACH_POINTER(struct process_space, known, &stacks->processes)
		clear(known);
	map_free_pointers(&stacks->processes);
	libunwind_close(stacks->libunwind);
	runtimes_free(stacks->runtimes);
	modules_free(stacks->modules);
	free(stacks);
}

void stacks_poll_mappings(struct stacks *stacks)
{
	stacks->polls_mappings = true;
}

int stacks_read_runtimes(struct stacks *stacks)
{
	stacks->runtimes = runtimes_new(modules_managed_functions(stacks->modules));
	return stacks->runtimes ? 0 : -ENOMEM;
}

struct runtimes *stacks_runtimes(const struct stacks *stacks)
{
	return stacks->runtimes;
}

struct modules *stacks_modules(struct stacks *stacks)
{
	return stacks->modules;
}

void stacks_add_process(struct stacks *stacks, uint32_t process, int32_t pid, uint32_t parent)
{
	struct process_space *added =
		map_find_or_allocate(&stacks->processes, process, sizeof(*added));
	const struct process_space *inherited = map_pointer(&stacks->processes, parent);
	struct proc_stat stat;
	if (!added)
		return;
	struct space *space = &added->space;
	space->modules = stacks->modules;
	space->pid = pid;
	space->runtimes = pid ? stacks->runtimes : NULL;
	if (inherited) {
		added->is_unread = !space_inherit(space, &inherited->space) || inherited->is_unread;
		return;
	}
	space->parent_pid = pid && procfs_read_stat(pid, pid, &stat) == 0 ? stat.parent_pid : 0;
	added->is_unread = stacks->is_lazy;
	if (!stacks->is_lazy)
		space_read_maps(space, false);
}

void stacks_exec(struct stacks *stacks, uint32_t process)
{
	struct process_space *known = map_pointer(&stacks->processes, process);
	if (!known)
		return;
	clear(known);
	known->is_unread = false;
	known->in_exec = true;
}

void stacks_end_process(struct stacks *stacks, uint32_t process)
{
	struct process_space *known = map_pointer(&stacks->processes, process);
	if (known)
		clear(known);
	free(known);
	map_remove(&stacks->processes, process);
}

void stacks_map(struct stacks *stacks, uint32_t process, struct mapped mapped, uint64_t offset)
{
	struct process_space *known = map_pointer(&stacks->processes, process);
	if (!known)
		return;
	mapped.pid = known->space.pid;
	mapped.parent_pid = known->space.parent_pid;
	struct module *module = modules_find(stacks->modules, &mapped, &offset);
	space_map(&known->space, (struct mapping){ mapped.start, mapped.end, offset, module });
}

void stacks_place(struct stacks *stacks, uint32_t process, struct mapping mapping)
{
	struct process_space *known = map_pointer(&stacks->processes, process);
	if (known)
		space_map(&known->space, mapping);
}

void stacks_reload(struct stacks *stacks, uint32_t process)
{
	struct process_space *known = map_pointer(&stacks->processes, process);
	if (known && !known->is_unread)
		space_read_maps(&known->space, true);
}

void stacks_forget(struct stacks *stacks, uint32_t process)
{
	struct process_space *known = map_pointer(&stacks->processes, process);
	if (known)
		known->is_unread = true;
}

/* Whether the period has passed since *last_ns. If so, the next period starts now. */
static bool is_due(int64_t *last_ns, int64_t now_ns, int64_t period_ns)
{
	bool due = now_ns - *last_ns >= period_ns;
	*last_ns = due ? now_ns : *last_ns;
	return due;
}

bool stacks_retire_unused(struct stacks *stacks, int64_t now_ns)
{
	if (modules_count(stacks->modules) < MANY_MODULES ||
	    !is_due(&stacks->retired_ns, now_ns, RETIRE_PERIOD_NS))
		return false;
	MAP_EACH_POINTER(struct process_space, known, &stacks->processes)
		space_mark_used(&known->space);
	modules_retire_unmarked(stacks->modules);
	return true;
}

/* Reads one byte of each page from `from` towards `to`, up to the first that is not mapped. */
static void touch_pages(int32_t pid, uint64_t from, uint64_t to)
{
	char bytes[2 * TOUCHED_BYTES / PAGE_BYTES];
	struct iovec remote[sizeof(bytes)];
	size_t count = MIN((MAX(from, to) - MIN(from, to)) / PAGE_BYTES, sizeof(bytes));
	for (size_t i = 0; i < count; i++) {
		uint64_t at = to > from ? from + i * PAGE_BYTES : from - (i + 1) * PAGE_BYTES;
		remote[i] = (struct iovec){ (void *)(uintptr_t)at, 1 };
	}
	process_vm_readv(pid, &(struct iovec){ bytes, count }, 1, remote, count, 0);
}

/* Gives the lowest address of the main thread's stack, or 1 if that cannot be read. */
static uint64_t find_main_stack(int32_t pid)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	procfs_read(pid, "maps", &text);
	const char *line = strstr(buffer_text(&text), " [stack]\n");
	while (line && line > text.data && line[-1] != '\n')
		line--;
	return line ? strtoull(line, NULL, 16) : 1;
}

/*
 * The kernel's copy of a stack stops at the first page that was never touched, so one large unused
 * buffer would cut every stack. Reading such pages makes the kernel map them, without changing
 * them. The pages below the stack pointer are read too, for the deeper calls that are to come.
 */
static void touch_stack(struct process_space *known, uint64_t sp, int64_t time_ns)
{
	int32_t pid = known->space.pid;
	if (is_due(&known->touched_ns, time_ns, RETRY_NS))
		map_free(&known->touched);
	struct map_slot *slot = known->touched.count < MOST_TOUCHED
					? map_insert(&known->touched, sp / TOUCHED_BYTES)
					: NULL;
	if (!slot || slot->number++)
		return;
	uint64_t page = sp - sp % PAGE_BYTES;
	uint64_t block = sp - sp % TOUCHED_BYTES;
	uint64_t lowest = block - MIN(block, TOUCHED_BYTES);
	/* A read below the main thread's stack would grow it, or put a warning in the kernel's log.
	 */
	known->main_stack = known->main_stack ? known->main_stack : find_main_stack(pid);
	if (sp + STACK_GAP_BYTES > known->main_stack)
		lowest = MIN(MAX(lowest, known->main_stack), page);
	touch_pages(pid, page, block + 2 * TOUCHED_BYTES);
	touch_pages(pid, page, lowest);
}

/* Appends the native frames, and those of a managed runtime. */
static void unwind_user(struct stacks *stacks, struct space *space, const struct capture *capture)
{
	struct stack *stack = &stacks->stack;
	size_t first = stack->count;
	bool may_be_managed =
		space->runtimes && capture->method == CAPTURE_COPY && capture->arch == &arch_native;
	if (!may_be_managed || !space->runtime) {
		unwind_capture(stacks->libunwind, space, NULL, capture, stack);
		if (!may_be_managed || !space->runtime)
			return;
		stack->count = first;
	}
	if ((stack->problem = managed_open(space))) {
		unwind_capture(stacks->libunwind, space, NULL, capture, stack);
		return;
	}
	struct thread_copy thread = { capture->tid, capture->arch, &capture->registers,
				      capture->memory, true };
	SCOPED_FREE struct observation *late =
		!capture->observation && capture->may_still_wait
			? late_observation(space->runtimes, runtime_of_entry(space->runtime)->pid,
					   &thread)
			: NULL;
	struct capture observed = *capture;
	observed.observation = late ? late : capture->observation;
	unwind_capture(stacks->libunwind, space, space->runtime, &observed, stack);
	interleave(space, observed.observation, first, stack);
	/* A Java lock that was seen a moment after a wait of the JVM's own is not that wait's. */
	if (observed.observation && (observed.observation->lock.kind == RUNTIME_LOCK_GIL ||
				     stack_has_managed_frames(stack)))
		stack->lock = observed.observation->lock;
	runtime_note_stack(space->runtime, capture->tid, stack->is_collecting, capture->time_ns,
			   capture->weight_ns);
}

static void resolve_user(struct stacks *stacks, struct process_space *known,
			 const struct capture *capture)
{
	struct space *space = &known->space;
	struct stack *stack = &stacks->stack;
	bool in_kernel = stack->count > 0;
	space_set_time(space, capture->time_ns);
	if (known->is_unread)
		space_read_maps(space, true);
	known->is_unread = false;
	/* During an exec, the registers still belong to the program that is gone. */
	const uint64_t *pc = capture->user_chain ? capture->user_chain : &capture->registers.pc;
	bool has_pc = !capture->user_chain || capture->user_count;
	known->in_exec = known->in_exec && in_kernel && !(has_pc && space_find(space, *pc));
	if (known->in_exec) {
		stack->cut = CUT_NOT;
		return;
	}
	if (stacks->polls_mappings && is_due(&known->reread_ns, capture->time_ns, POLL_PERIOD_NS))
		space_read_maps(space, true);
	unwind_user(stacks, space, capture);
	/*
	 * A thread that is not followed, as with -t, can load a library without any record of it.
	 */
	if (stack->needs_mappings && !in_kernel &&
	    is_due(&known->reread_ns, capture->time_ns, RETRY_NS)) {
		space_read_maps(space, false);
		stack->count = 0;
		unwind_user(stacks, space, capture);
	}
	if (space->pid && stack->cut == CUT_BY_COPY && capture->wanted_bytes)
		touch_stack(known, capture->memory.start, capture->time_ns);
}

const struct stack *stacks_resolve(struct stacks *stacks, const struct capture *capture)
{
	struct stack *stack = &stacks->stack;
	struct module *kernel = modules_special(stacks->modules, MODULE_KERNEL);
	stack->count = MIN(capture->kernel_count, MOST_FRAMES / 2);
	for (size_t i = 0; i < stack->count; i++)
		stack->frames[i] =
			(struct stack_frame){ kernel, capture->kernel_chain[i] - (i > 0) };

	struct process_space *known = map_pointer(&stacks->processes, capture->process);
	stack->tid = capture->tid;
	stack->problem = NULL;
	stack->is_collecting = false;
	stack->lock = (struct runtime_lock){ RUNTIME_LOCK_NONE };
	stack->cut = capture->has_user ? CUT_BY_CODE : CUT_NOT;
	if (capture->has_user && known)
		resolve_user(stacks, known, capture);
	if (!stack->count)
		stack->frames[stack->count++] =
			(struct stack_frame){ modules_special(stacks->modules, MODULE_UNKNOWN), 0 };
	return stack;
}

const struct stack *stacks_newest(const struct stacks *stacks)
{
	return &stacks->stack;
}

const struct runtime *stacks_find_runtime(struct stacks *stacks, uint32_t process,
					  const char **problem)
{
	struct process_space *known = map_pointer(&stacks->processes, process);
	if (known)
		managed_search(&known->space, false);
	if (!known || !known->space.runtime)
		return NULL;
	*problem = managed_open(&known->space);
	return runtime_of_entry(known->space.runtime);
}

const struct space *stacks_space(struct stacks *stacks, uint32_t process)
{
	const struct process_space *known = map_pointer(&stacks->processes, process);
	return known ? &known->space : NULL;
}

int stacks_system_call(struct stacks *stacks, uint32_t process, uint64_t pc)
{
	const struct space *space = stacks_space(stacks, process);
	const struct mapping *mapping = space ? space_find(space, pc - 1) : NULL;
	if (!mapping || !module_open(mapping->module))
		return -1;
	return module_system_call_at(mapping->module, mapping_offset(mapping, pc - 1));
}

/*
 * From glibc 2.41 on, one function makes all the calls at which a thread can be cancelled. The
 * number is its seventh argument, and so lies just above its return address.
 */
int stacks_cancellable_call(struct stacks *stacks, uint32_t process, uint64_t pc,
			    const uint8_t *stack, size_t stack_bytes)
{
	const struct space *space = stacks_space(stacks, process);
	const struct mapping *mapping = space ? space_find(space, pc - 1) : NULL;
	if (!mapping ||
	    strcmp(text_base_name(module_info(mapping->module)->path), "libc.so.6") != 0)
		return -1;
	uint64_t words[CANCELLABLE_WORDS] = { 0 };
	memcpy(words, stack, MIN(stack_bytes, sizeof(words)));
	for (size_t i = 0; i + 1 < MIN(stack_bytes / sizeof(*words), CANCELLABLE_WORDS); i++) {
		const struct mapping *caller = space_find(space, words[i] - 1);
		uint64_t linked;
		if (!caller || !space_find_image(space, words[i] - 1, &linked) ||
		    module_call_before(caller->module, linked + 1, &(int32_t){ 0 }) == CALL_NONE)
			continue;
		if (caller->module != mapping->module)
			break;
		if (words[i + 1] < MOST_SYSTEM_CALLS)
			return (int)words[i + 1];
	}
	return -1;
}
