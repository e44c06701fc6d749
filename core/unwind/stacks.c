#include "unwind/stacks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>

#include "base/procfs.h"
#include "base/system.h"
#include "unwind/libunwind_step.h"

#define RETRY_NS (100 * MS)
#define UNREPORTED_NS (20 * MS)
#define SWEEP_PERIOD_NS SECOND
#define MANY_MODULES 128
#define PAGE_BYTES 4096

int stacks_new(const struct symbol_paths *paths, struct stacks **out)
{
	struct stacks *stacks = calloc(1, sizeof(*stacks));
	if (!stacks)
		return -ENOMEM;
	stacks->data_names.finder.paths = *paths;
	int err = modules_init(&stacks->modules);
	if (!err)
		err = stepper_new(&arch_native, &stacks->unwinder.stepper);
	if (err) {
		stacks_free(stacks);
		return err;
	}
	*out = stacks;
	return 0;
}

static void free_space(struct space *space)
{
	if (space)
		VEC_FREE(&space->mappings);
	free(space);
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	MAP_EACH(slot, &stacks->spaces)
		free_space(slot->pointer);
	map_free(&stacks->spaces);
	names_free(&stacks->data_names);
	stepper_free(stacks->unwinder.stepper);
	modules_free(&stacks->modules);
	free(stacks);
}

/* A process that has gone leaves the file empty; what was known of it then stays. */
static void read_maps(struct space *space, bool replace)
{
	char path[64];
	struct buffer text = { 0 };
	if (!space->pid)
		return;
	snprintf(path, sizeof(path), "/proc/%d/maps", space->pid);
	file_read(AT_FDCWD, path, 256 * MIB, &text);
	/* A leader that has exited shows nothing, and its other threads do. */
	id_list tids = { 0 };
	if (!text.size && procfs_list_threads(space->pid, &tids) == 0 && tids.count > 1) {
		space->pid = *VEC_LAST(&tids);
		snprintf(path, sizeof(path), "/proc/%d/maps", space->pid);
		file_read(AT_FDCWD, path, 256 * MIB, &text);
	}
	VEC_FREE(&tids);
	if (text.size) {
		if (replace)
			space->mappings.count = 0;
		space_parse_maps(space, text.data);
	}
	buffer_free(&text);
}

void stacks_add_process(struct stacks *stacks, uint32_t process, int32_t pid, uint32_t parent)
{
	struct space *space = calloc(1, sizeof(*space));
	if (!space || !map_set_pointer(&stacks->spaces, process, space)) {
		free(space);
		return;
	}
	space->modules = &stacks->modules;
	space->pid = pid;
	const struct space *inherited = map_pointer(&stacks->spaces, parent);
	struct proc_stat stat;
	space->parent_pid = inherited                                       ? inherited->pid
			    : pid && procfs_read_stat(pid, pid, &stat) == 0 ? stat.parent_pid
									    : 0;
	space->unread = inherited ? inherited->unread : stacks->lazy;
	if (inherited)
		space_copy(space, inherited);
	else if (!stacks->lazy)
		read_maps(space, false);
}

void stacks_exec(struct stacks *stacks, uint32_t process)
{
	struct space *space = map_pointer(&stacks->spaces, process);
	if (!space)
		return;
	space->mappings.count = 0;
	space->jit = NULL;
	space->unread = false;
	space->in_exec = true;
}

void stacks_end_process(struct stacks *stacks, uint32_t process)
{
	free_space(map_pointer(&stacks->spaces, process));
	map_remove(&stacks->spaces, process);
}

void stacks_map(struct stacks *stacks, uint32_t process, struct mapped mapped, uint64_t offset)
{
	struct space *space = map_pointer(&stacks->spaces, process);
	if (!space)
		return;
	mapped.pid = space->pid;
	mapped.parent_pid = space->parent_pid;
	struct module *module = modules_find(&stacks->modules, &mapped, &offset);
	space_map(space, (struct mapping){ mapped.start, mapped.end, offset, module });
}

void stacks_place(struct stacks *stacks, uint32_t process, struct mapping mapping)
{
	struct space *space = map_pointer(&stacks->spaces, process);
	if (space)
		space_map(space, mapping);
}

void stacks_reload(struct stacks *stacks, uint32_t process)
{
	struct space *space = map_pointer(&stacks->spaces, process);
	if (space && !space->unread)
		read_maps(space, true);
}

void stacks_forget(struct stacks *stacks, uint32_t process)
{
	struct space *space = map_pointer(&stacks->spaces, process);
	if (space)
		space->unread = true;
}

void stacks_sweep(struct stacks *stacks, struct names *others, int64_t now_ns)
{
	struct modules *modules = &stacks->modules;
	if (modules->all.count - modules->retired_count < MANY_MODULES ||
	    now_ns - stacks->swept_ns < SWEEP_PERIOD_NS)
		return;
	stacks->swept_ns = now_ns;
	MAP_EACH(slot, &stacks->spaces)
		VEC_EACH(mapping, &((struct space *)slot->pointer)->mappings)
			mapping->module->in_use = true;
	VEC_EACH(module, &modules->all) {
		if ((*module)->kind == MODULE_FILE && !(*module)->in_use && !(*module)->retired)
			modules_retire(modules, *module);
		(*module)->in_use = false;
	}
	stacks->stack.count = 0;
	names_drop_retired(&stacks->data_names);
	names_drop_retired(others);
}

/*
 * The kernel's copy stops at the first page that was never touched, so one large unused buffer
 * would cut every stack. Reading such pages maps them, without changing what they hold.
 */
static void touch_stack(const struct space *space, const struct capture *capture)
{
	char bytes[32];
	struct iovec local = { bytes, 0 };
	struct iovec remote[sizeof(bytes)];
	uint64_t end = capture->memory.start + capture->wanted_bytes;
	for (uint64_t at = capture->memory.start + capture->memory.size_bytes;
	     at < end && local.iov_len < sizeof(bytes); at += PAGE_BYTES)
		remote[local.iov_len++] = (struct iovec){ (void *)(uintptr_t)at, 1 };
	process_vm_readv(space->pid, &local, 1, remote, local.iov_len, 0);
}

static void add_user_frames(struct stacks *stacks, struct space *space,
			    const struct capture *capture)
{
	struct stack *stack = &stacks->stack;
	stack->cut = CUT_NOT;
	stack->needs_mappings = false;
	if (capture->method == CAPTURE_LEAF)
		unwind_leaf(space, capture->registers.pc, stack);
	else if (capture->method == CAPTURE_UNWOUND)
		unwind_as_given(space, capture->user_chain, capture->user_count, stack);
	else if (capture->method == CAPTURE_COPY && !capture->arch) /* only the leaf can be known */
		unwind_chain(&arch_native, space, &capture->registers.pc, 1,
			     &(struct registers){ 0 }, stack);
	else if (capture->method == CAPTURE_CHAIN)
		unwind_chain(capture->arch, space, capture->user_chain, capture->user_count,
			     &capture->registers, stack);
	else
		unwind_stack(&stacks->unwinder, capture->arch, space, capture->registers,
			     &capture->memory, stack);
}

static void resolve_user(struct stacks *stacks, struct space *space, const struct capture *capture)
{
	struct stack *stack = &stacks->stack;
	size_t kernel_count = stack->count;
	if (space->unread)
		read_maps(space, true);
	space->unread = false;
	/* During an exec the registers are still those of the program that is gone. */
	space->in_exec &= kernel_count &&
			  !(capture->user_chain ? capture->user_count &&
							  space_find(space, capture->user_chain[0])
						: space_find(space, capture->registers.pc) != NULL);
	if (space->in_exec) {
		stack->cut = CUT_NOT;
		return;
	}
	if (stacks->unreported && capture->time_ns - space->reread_ns > UNREPORTED_NS) {
		space->reread_ns = capture->time_ns;
		read_maps(space, true);
	}
	add_user_frames(stacks, space, capture);
	/* A thread that is not followed, as with -t, can load a library without our hearing of it.
	 */
	if (stack->needs_mappings && !kernel_count &&
	    capture->time_ns - space->reread_ns > RETRY_NS) {
		space->reread_ns = capture->time_ns;
		read_maps(space, false);
		stack->count = 0;
		add_user_frames(stacks, space, capture);
	}
	if (space->pid && stack->cut == CUT_BY_COPY &&
	    capture->memory.size_bytes < capture->wanted_bytes &&
	    capture->time_ns - space->touched_ns > RETRY_NS) {
		space->touched_ns = capture->time_ns;
		touch_stack(space, capture);
	}
}

const struct stack *stacks_resolve(struct stacks *stacks, const struct capture *capture)
{
	struct stack *stack = &stacks->stack;
	stack->count = MIN(capture->kernel_count, MOST_FRAMES / 2);
	for (size_t i = 0; i < stack->count; i++)
		stack->frames[i] = (struct frame){ stacks->modules.kernel,
						   capture->kernel_chain[i] - (i > 0) };

	struct space *space = map_pointer(&stacks->spaces, capture->process);
	stack->cut = capture->has_user ? CUT_BY_CODE : CUT_NOT;
	if (capture->has_user && space)
		resolve_user(stacks, space, capture);
	if (!stack->count)
		stack->frames[stack->count++] = (struct frame){ stacks->modules.unknown, 0 };
	return stack;
}

/* Only code mappings are known, but a module's data lies at the same distance as in its file. */
bool names_of_variable(struct names *names, struct stacks *stacks, uint32_t process,
		       uint64_t address, struct buffer *out)
{
	const struct space *space = map_pointer(&stacks->spaces, process);
	if (!space)
		return false;
	VEC_EACH(mapping, &space->mappings) {
		struct module *module = mapping->module;
		module_open(module);
		if (!module->image)
			continue;
		uint64_t bias = 0;
		bool inside = false;
		VEC_EACH(segment, &module->image->segments)
			if (segment->executable)
				bias = mapping->start - mapping->offset + segment->offset -
				       segment->address;
		VEC_EACH(segment, &module->image->segments)
			inside |= address - bias - segment->address < segment->memory_bytes;
		if (inside)
			return names_of_data(names, module, address - bias, out);
	}
	return false;
}

bool stacks_name_data(struct stacks *stacks, uint32_t process, uint64_t address, struct buffer *out)
{
	return names_of_variable(&stacks->data_names, stacks, process, address, out);
}

int stacks_open(bool lazy, struct stacks **out)
{
	int err = stacks_new(&(struct symbol_paths){ "", "", false }, out);
	if (!err)
		(*out)->lazy = lazy;
	return err;
}

void stacks_close(struct stacks *stacks)
{
	stacks_free(stacks);
}

void stacks_poll_mappings(struct stacks *stacks)
{
	stacks->unreported = true;
}

struct modules *stacks_modules(struct stacks *stacks)
{
	return &stacks->modules;
}

bool stacks_retire_unused(struct stacks *stacks, int64_t now_ns)
{
	size_t before = stacks->modules.retired_count;
	stacks_sweep(stacks, &stacks->data_names, now_ns);
	return stacks->modules.retired_count != before;
}
