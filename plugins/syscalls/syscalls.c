/*
 * The syscalls plugin records every system call as a slice. Within a budget, the kernel also takes
 * the stack at a call's entry. Any other call borrows the last stack of a call with the same
 * number, program counter and stack pointer, and if possible with the same first two arguments.
 */
#include <lanetop/stacks.h>

#include "common/task_table.h"
#include "common/tracepoint.h"
#include "descriptors.h"
#include "kinds.h"

#define CACHED_STACKS 4096
#define LARGEST_ERRNO 4095
/* The two samples of one entry are at most this far apart, unless the thread was preempted. */
#define SAME_ENTRY_NS (100 * US)

struct process {
	struct task task;
	descriptor_table descriptors;
	bool has_pending_names;
};

/* Two keys for the cache of stacks. Only the first depends on the arguments. */
struct places {
	uint64_t exact, similar;
};

struct thread {
	struct task task;
	uint32_t track;
	/* The call that the thread is in, or NULL. It is held back, since its stack may follow. */
	const struct call_kind *kind;
	int64_t start_ns;
	struct places places;
	uint64_t descriptor;
	bool is_emitted, has_own_stack;
	int64_t exec_ns;
};

struct cached_stack {
	uint64_t place;
	uint32_t stack;
};

struct syscalls {
	const struct lanetop_host *host;
	const struct lanetop_stacks *stacks;
	struct task_table tasks;
	struct map kinds;
	struct descriptor_names names;
	int64_t blind_until_ns;
	struct lanetop_perf_field number, exit_number, result;
	struct cached_stack cache[CACHED_STACKS];
};

static struct descriptor_owner owner_of(struct syscalls *plugin, struct process *process)
{
	return (struct descriptor_owner){ &plugin->names, &process->descriptors, process->task.id,
					  process->task.tid };
}

static uint32_t stack_at(const struct syscalls *plugin, uint64_t place)
{
	const struct cached_stack *cached = &plugin->cache[place % CACHED_STACKS];
	return cached->place == place ? cached->stack : 0;
}

static void keep_stack(struct syscalls *plugin, uint64_t place, uint32_t stack)
{
	struct cached_stack *cached = &plugin->cache[place % CACHED_STACKS];
	plugin->stacks->keep(plugin->host, stack);
	plugin->stacks->release(plugin->host, cached->stack);
	*cached = (struct cached_stack){ place, stack };
}

/* With an `error` above 0, the call has failed. */
static void emit_call(struct syscalls *plugin, struct thread *thread, int64_t time_ns,
		      int64_t error)
{
	uint32_t stack = stack_at(plugin, thread->places.exact);
	if (!thread->track)
		thread->track =
			DECLARE_TRACK(plugin->host, LANETOP_TRACK_SLICES, "Syscalls",
				      .role = LANETOP_ROLE_SYSCALL, .task = thread->task.id);
	EMIT_RECORD(plugin->host, LANETOP_RECORD_SWITCH, thread->track, time_ns,
		    .value = (double)error,
		    .flags = (error ? LANETOP_HAS_VALUE : 0) |
			     (thread->is_emitted ? LANETOP_CONTINUES : 0) |
			     (thread->has_own_stack ? 0 : LANETOP_BORROWED),
		    .label = thread->kind->label,
		    .stack = stack ? stack : stack_at(plugin, thread->places.similar),
		    .address = thread->descriptor);
	thread->is_emitted = true;
}

/* A row that lasts no time would be dropped, so a late error gets the call's last nanosecond. */
static void end_call(struct syscalls *plugin, struct thread *thread, int64_t time_ns, int64_t error,
		     uint32_t flags)
{
	if (!thread->kind)
		return;
	if (!thread->is_emitted || error)
		emit_call(plugin, thread, thread->is_emitted ? time_ns - 1 : thread->start_ns,
			  error);
	EMIT_RECORD(plugin->host, LANETOP_RECORD_END, thread->track, time_ns, .flags = flags);
	thread->kind = NULL;
	thread->has_own_stack = false;
}

static void forget_all(struct syscalls *plugin, int64_t time_ns)
{
	MAP_EACH_POINTER(struct thread, thread, &plugin->tasks.threads)
		end_call(plugin, thread, time_ns, 0, LANETOP_UNFINISHED);
	MAP_EACH_POINTER(struct process, process, &plugin->tasks.processes)
		descriptors_close(owner_of(plugin, process), 0, UINT32_MAX, time_ns);
}

static void catch_up(struct syscalls *plugin, int64_t time_ns)
{
	MAP_EACH_POINTER(struct thread, thread, &plugin->tasks.threads)
		if (thread->kind && !thread->is_emitted &&
		    time_ns - thread->start_ns > SAME_ENTRY_NS)
			emit_call(plugin, thread, thread->start_ns, 0);
	MAP_EACH_POINTER(struct process, process, &plugin->tasks.processes)
		if (process->has_pending_names)
			process->has_pending_names =
				descriptors_catch_up(owner_of(plugin, process), time_ns);
}

static struct thread *thread_of(const struct syscalls *plugin,
				const struct lanetop_perf_record *record)
{
	bool counts = record->type == LANETOP_PERF_SAMPLE && record->task &&
		      record->time_ns >= plugin->blind_until_ns;
	return counts ? task_table_thread(&plugin->tasks, record->tid) : NULL;
}

static struct places places_of(const struct syscalls *plugin, const struct thread *thread,
			       const struct lanetop_perf_record *record)
{
	uint64_t number = (uint64_t)tracepoint_read_field(record, &plugin->number);
	const uint64_t *arguments = record->call->arguments;
	uint64_t similar = hash_number(
		hash_number(hash_number(thread->task.id, record->call->pc), record->call->sp),
		number);
	return (struct places){ hash_number(hash_number(similar, arguments[0]), arguments[1]),
				similar };
}

static void follow_descriptors(struct syscalls *plugin, struct thread *thread,
			       const uint64_t *arguments)
{
	struct process *process = thread->task.process;
	enum call_effect effect = thread->kind->effect;
	int32_t fd = thread->kind->has_descriptor ? (int32_t)arguments[0] : -1;
	thread->descriptor = fd < 0 ? 0 : 1 + (uint64_t)fd;
	process->has_pending_names |= descriptors_use(&process->descriptors, fd, thread->start_ns);
	if (effect == CLOSES_FIRST || effect == CLOSES_SECOND || effect == CLOSES_RANGE)
		descriptors_close(owner_of(plugin, process),
				  (uint32_t)arguments[effect == CLOSES_SECOND],
				  (uint32_t)arguments[effect != CLOSES_FIRST], thread->start_ns);
}

static void on_entry(void *user, const struct lanetop_perf_record *record)
{
	struct syscalls *plugin = user;
	struct thread *thread = record->call ? thread_of(plugin, record) : NULL;
	if (record->type == LANETOP_PERF_CAUGHT_UP) {
		catch_up(plugin, record->time_ns);
	} else if (record->type == LANETOP_PERF_BLIND) {
		forget_all(plugin, record->time_ns);
		plugin->blind_until_ns = MAX(plugin->blind_until_ns, record->until_ns);
	}
	if (!thread)
		return;
	end_call(plugin, thread, record->time_ns, 0, LANETOP_UNFINISHED);
	const struct call_kind *kind =
		call_kind_of(plugin->host, &plugin->kinds,
			     (int32_t)tracepoint_read_field(record, &plugin->number),
			     (record->call->pc | record->call->sp) <= UINT32_MAX);
	if (!kind || kind->effect == NEVER_RETURNS)
		return;
	thread->kind = kind;
	thread->start_ns = record->time_ns;
	thread->places = places_of(plugin, thread, record);
	thread->is_emitted = false;
	follow_descriptors(plugin, thread, record->call->arguments);
}

/*
 * The sample with the stack may come just before the other sample of the entry, or just after it.
 */
static void on_entry_stack(void *user, const struct lanetop_perf_record *record)
{
	struct syscalls *plugin = user;
	struct thread *thread = record->call ? thread_of(plugin, record) : NULL;
	if (!thread)
		return;
	struct places places = places_of(plugin, thread, record);
	keep_stack(plugin, places.exact, record->stack);
	keep_stack(plugin, places.similar, record->stack);
	thread->has_own_stack = true;
}

/* Collection starts inside a launched command's execve, so that call is timed from its middle. */
static void begin_first_exec(struct syscalls *plugin, struct thread *thread,
			     const struct lanetop_perf_record *record)
{
	const struct call_kind *kind =
		call_kind_of(plugin->host, &plugin->kinds,
			     (int32_t)tracepoint_read_field(record, &plugin->exit_number), false);
	if (kind && kind->effect == EXECUTES)
		*thread = (struct thread){ thread->task, thread->track, kind,
					   .start_ns = thread->exec_ns };
}

static void on_exit_record(void *user, const struct lanetop_perf_record *record)
{
	struct syscalls *plugin = user;
	struct thread *thread = thread_of(plugin, record);
	if (!thread)
		return;
	if (!thread->kind && thread->exec_ns)
		begin_first_exec(plugin, thread, record);
	thread->exec_ns = 0;
	int64_t result = tracepoint_read_field(record, &plugin->result);
	end_call(plugin, thread, record->time_ns,
		 result < 0 && result >= -LARGEST_ERRNO ? -result : 0, 0);
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct syscalls *plugin = user;
	struct thread *thread = task_table_thread(&plugin->tasks, event->tid);
	struct process *process = thread ? thread->task.process : NULL;
	bool ends_process =
		process && event->type == LANETOP_TASK_END && process->task.thread_count == 1;
	if (thread && event->type == LANETOP_TASK_END)
		end_call(plugin, thread, event->time_ns, 0, LANETOP_UNFINISHED);
	if (thread && event->type == LANETOP_TASK_EXEC)
		thread->exec_ns = event->time_ns;
	if (ends_process || (process && event->type == LANETOP_TASK_EXEC))
		descriptors_close(owner_of(plugin, process), 0, UINT32_MAX, event->time_ns);
	if (ends_process)
		VEC_FREE(&process->descriptors);
	task_table_update(&plugin->tasks, event);
}

/* Android's kernels have only raw_syscalls, and not a tracepoint for each call. */
static int open_events(struct syscalls *plugin, const char **refusal)
{
	const struct wanted_field entry_fields[] = { { "id", &plugin->number }, { 0 } };
	const struct wanted_field exit_fields[] = { { "id", &plugin->exit_number },
						    { "ret", &plugin->result },
						    { 0 } };
	struct lanetop_perf_request entry = { .flags = LANETOP_PERF_WANT_RAW |
						       LANETOP_PERF_WANT_CALL,
					      .event = "raw_syscalls:sys_enter",
					      .period = 1,
					      .callback = on_entry,
					      .user = plugin };
	struct lanetop_perf_request exit = entry;
	exit.flags = LANETOP_PERF_WANT_RAW;
	exit.event = "raw_syscalls:sys_exit";
	exit.callback = on_exit_record;
	struct lanetop_perf_request stack = entry;
	stack.flags |= LANETOP_PERF_NO_KERNEL_FRAMES;
	stack.stream = LANETOP_STREAM_SPARE;
	stack.stack = LANETOP_STACK_DWARF;
	stack.most_per_second = (uint32_t)plugin->host->option_number(plugin->host, "stacks");
	stack.callback = on_entry_stack;
	int64_t id = tracepoint_open(plugin->host, entry, entry_fields, refusal);
	if (id >= 0)
		id = tracepoint_open(plugin->host, exit, exit_fields, refusal);
	if (id >= 0 && stack.most_per_second)
		id = tracepoint_open(plugin->host, stack, NULL, refusal);
	return (int)MIN(id, 0);
}

static void syscalls_close(void *state)
{
	struct syscalls *plugin = state;
	MAP_EACH_POINTER(struct process, process, &plugin->tasks.processes)
		VEC_FREE(&process->descriptors);
	task_table_free(&plugin->tasks);
	map_free_pointers(&plugin->kinds);
	map_free(&plugin->names.labels);
	free(plugin);
}

static int32_t syscalls_open(const struct lanetop_host *host, void **state)
{
	struct syscalls *plugin = calloc(1, sizeof(*plugin));
	if (!plugin)
		return -ENOMEM;
	plugin->host = plugin->names.host = host;
	plugin->stacks = host->extension(host, LANETOP_EXTENSION_STACKS);
	plugin->tasks = TASK_TABLE(struct thread, struct process);
	const char *refusal;
	int err = open_events(plugin, &refusal);
	if (err) {
		syscalls_close(plugin);
		/* A name that the kernel lacks is no mistake in the user's options. */
		return err == -EDOM ? host_fail(host, -ENOENT,
						"this kernel has no tracepoints for system calls")
				    : host_fail(host, err, "%s", refusal);
	}
	/* A track without a thread tells the views that calls are recorded, even if none occurs. */
	DECLARE_TRACK(host, LANETOP_TRACK_SLICES, "system calls", .role = LANETOP_ROLE_SYSCALL);
	host_watch_tasks(host, on_task, plugin);
	*state = plugin;
	return 0;
}

static void syscalls_control(void *state, uint32_t command, int64_t time_ns)
{
	if (command == LANETOP_CONTROL_PAUSE)
		forget_all(state, time_ns);
}

static const struct lanetop_option options[] = {
	INTEGER_OPTION("stacks", "1000", 0, 100000,
		       "The most calls in a second that get a stack of their own"),
	{ 0 },
};

DEFINE_PLUGIN("syscalls", "Every system call, with its time, its error, its file and its call site",
	      .options = options, .open = syscalls_open, .close = syscalls_close,
	      .control = syscalls_control);
