/* Adapts the core's tasks, perf events, counters and stacks to the extensions' tables. */
#include "scheduler/extensions.h"

#include <lanetop/android.h>
#include <lanetop/launch.h>
#include <lanetop/stacks.h>

#include "base/formula.h"
#include "base/system.h"
#include "base/text.h"
#include "ingest/sized.h"
#include "ingest/thread_state.h"
#include "perf/counting/counting.h"
#include "perf/events/event_glob.h"
#include "perf/events/probe.h"
#include "perf/sampling/clients.h"
#include "probes/probes.h"
#include "symbols/call_names.h"
#include "symbols/site.h"
#include "target/shell_files.h"
#include "target/status.h"

/* What the extensions keep for one plugin. */
struct extensions {
	void (*task_callback)(void *user, const struct lanetop_task_event *event);
	void *task_user;
	struct map task_data;
	/*
	 * The plugin has pointers to these, which are valid until its next call of the same kind.
	 */
	struct error perf_message;
	struct buffer site_function, site_calls, surface_text;
};

static struct extensions *state_of(const struct lanetop_host *host)
{
	return host_of(host)->extensions;
}

static struct thread *thread_of(const struct lanetop_host *host, uint32_t task)
{
	return map_pointer(&run_of(host)->target->threads_by_id, task);
}

static struct stack_ids *stack_ids_of(const struct lanetop_host *host)
{
	return journal_stack_ids(run_of(host)->journal);
}

int extensions_open(struct host *host)
{
	host->extensions = calloc(1, sizeof(*host->extensions));
	return host->extensions ? 0 : -ENOMEM;
}

void extensions_close(struct host *host)
{
	struct extensions *state = host->extensions;
	if (!state)
		return;
	if (host->run->perf)
		perf_close(host->run->perf, host->source, 0);
	stack_ids_release_all(stack_ids_of(&host->table), host->source);
	map_free(&state->task_data);
	buffer_free(&state->site_function);
	buffer_free(&state->site_calls);
	buffer_free(&state->surface_text);
	free(state);
	host->extensions = NULL;
}

void extensions_on_task(struct host *host, const struct target_event *event)
{
	const struct run *run = host->run;
	const struct thread *thread = event->thread;
	bool is_whole =
		thread->process->whole && run->target->inherit && !run->options.sampled_cpus;
	struct lanetop_task_event converted = { .size = sizeof(converted),
						.type = event->type,
						.time_ns = event->time_ns,
						.task = thread->id,
						.process = thread->process->id,
						.pid = thread->process->pid,
						.tid = thread->tid,
						.by_tid = event->by_tid,
						.cpu = event->cpu,
						.name = thread->name,
						.flags = is_whole ? 0 : LANETOP_TASK_PARTIAL };
	if (host->extensions->task_callback)
		host->extensions->task_callback(host->extensions->task_user, &converted);
	if (event->type == LANETOP_TASK_END)
		map_remove(&host->extensions->task_data, thread->id);
}

static void tasks_watch(const struct lanetop_host *host,
			void (*callback)(void *user, const struct lanetop_task_event *event),
			void *user)
{
	state_of(host)->task_callback = callback;
	state_of(host)->task_user = user;
}

static int32_t tasks_set_data(const struct lanetop_host *host, uint32_t task, void *data)
{
	if (!thread_of(host, task))
		return -ESRCH;
	return map_set_pointer(&state_of(host)->task_data, task, data) ? 0 : -ENOMEM;
}

static void *tasks_data(const struct lanetop_host *host, uint32_t task)
{
	return map_pointer(&state_of(host)->task_data, task);
}

static int32_t tasks_status(const struct lanetop_host *host, uint32_t task, uint32_t parts,
			    struct lanetop_task_status *theirs)
{
	struct thread *thread = thread_of(host, task);
	struct lanetop_task_status status = { 0 };
	int err = thread ? target_status(run_of(host)->target, thread, parts, &status) : -ESRCH;
	sized_write(theirs, &status, sizeof(status));
	return err;
}

static void tasks_pair(const struct lanetop_host *host, uint32_t task, int32_t kernel_tid)
{
	struct thread *thread = thread_of(host, task);
	if (thread)
		target_pair(run_of(host)->target, thread, kernel_tid);
}

static uint32_t tasks_find(const struct lanetop_host *host, int32_t kernel_tid)
{
	const struct thread *thread =
		map_pointer(&run_of(host)->target->threads_by_kernel_tid, (uint32_t)kernel_tid);
	return thread ? thread->id : 0;
}

/* Answers a request for an event where there are no perf events. A wrong name is reported first. */
static int refuse_event(const struct lanetop_host *host, const char *name, struct error *error)
{
	if (perf_probe(name, &(bool){ false }, error) == -EUSAGE)
		return -EUSAGE;
	*error = run_of(host)->perf_refusal;
	return -EACCES;
}

static int32_t open_event(const struct lanetop_host *host,
			  const struct lanetop_perf_request *their_request,
			  struct lanetop_perf_result *their_result)
{
	struct perf *perf = run_of(host)->perf;
	struct error *message = &state_of(host)->perf_message;
	struct lanetop_perf_request request;
	struct lanetop_perf_result result = { .message = message->text };
	sized_read(&request, sizeof(request), their_request);
	message->text[0] = '\0';
	int err = perf ? perf_open(perf, host_of(host)->source, &request, &result, message)
		       : refuse_event(host, request.event, message);
	sized_write(their_result, &result, sizeof(result));
	return err;
}

static void close_event(const struct lanetop_host *host, uint32_t event)
{
	if (event && run_of(host)->perf)
		perf_close(run_of(host)->perf, host_of(host)->source, event);
}

static int32_t find_field(const struct lanetop_host *host, uint32_t event, const char *name,
			  struct lanetop_perf_field *theirs)
{
	struct perf *perf = run_of(host)->perf;
	struct lanetop_perf_field field = { 0 };
	int err = perf ? clients_field(perf_clients(perf), event, name, &field) : -EINVAL;
	sized_write(theirs, &field, sizeof(field));
	return err;
}

static int32_t read_count(const struct lanetop_host *host, uint32_t event, uint64_t *count)
{
	struct perf *perf = run_of(host)->perf;
	return perf ? clients_count(perf_clients(perf), event, count) : -EINVAL;
}

static int32_t set_rate(const struct lanetop_host *host, uint32_t event, uint32_t most_per_second)
{
	struct perf *perf = run_of(host)->perf;
	return perf ? clients_set_rate(perf_clients(perf), event, most_per_second) : -EINVAL;
}

static void name_call(const struct lanetop_host *host, int32_t number, uint32_t is_32_bit,
		      char *name, uint32_t name_bytes)
{
	(void)host;
	call_name_of(number, is_32_bit, name, name_bytes);
}

static int32_t match_events(const struct lanetop_host *host, const char *pattern,
			    void (*visit)(void *user, const char *name), void *user)
{
	return event_glob_visit(pattern, visit, user, &host_of(host)->reason);
}

static int32_t define_probes(const struct lanetop_host *host, const char *name,
			     void (*visit)(void *user, const struct lanetop_probe *probe),
			     void *user)
{
	struct run *run = run_of(host);
	struct probe_request request = { &run->uprobes,
					 { .finder.paths = run->options.symbol_paths },
					 visit,
					 user,
					 .error = &host_of(host)->reason };
	return probes_define(&request, run->target, name);
}

static int32_t counts_add(const struct lanetop_host *host, const char *event, uint32_t flags,
			  struct lanetop_counted *theirs)
{
	struct perf *perf = run_of(host)->perf;
	struct error *message = &state_of(host)->perf_message;
	struct lanetop_counted result = { .unit = "events", .message = message->text };
	message->text[0] = '\0';
	int err = perf ? counting_add(perf_counting(perf), host_of(host)->source, event, flags,
				      &result, message)
		       : refuse_event(host, event, message);
	sized_write(theirs, &result, sizeof(result));
	return err;
}

static int32_t counts_start(const struct lanetop_host *host, uint32_t flags)
{
	struct perf *perf = run_of(host)->perf;
	struct error *reason = &host_of(host)->reason;
	return perf ? counting_start(perf_counting(perf), host_of(host)->source, flags, reason)
		    : refuse_event(host, NULL, reason);
}

static void counts_read(const struct lanetop_host *host, uint32_t task, int64_t time_ns,
			void (*callback)(void *user, const struct lanetop_reading *reading),
			void *user)
{
	if (run_of(host)->perf && (!task || thread_of(host, task)))
		counting_read(perf_counting(run_of(host)->perf), host_of(host)->source,
			      thread_of(host, task),
			      (struct count_delivery){ time_ns, callback, user });
}

static struct capture capture_of(const struct lanetop_unwind_input *input, int32_t tid)
{
	const struct arch *arch = arch_on(&arch_native, (input->pc | input->sp) <= UINT32_MAX);
	struct capture capture = {
		.arch = arch,
		.time_ns = clock_now_ns(),
		.method = CAPTURE_COPY,
		.has_user = true,
		.registers = { .pc = input->pc, .known = input->known | BIT(arch->sp) },
		.memory = { input->sp, input->memory, input->memory ? input->memory_bytes : 0 },
		.tid = tid,
		.observation = input->observation,
		.may_still_wait = true
	};
	memcpy(capture.registers.values, input->registers, sizeof(input->registers));
	capture.registers.values[arch->sp] = input->sp;
	return capture;
}

static uint32_t unwind(const struct lanetop_host *host, const struct lanetop_unwind_input *theirs)
{
	struct lanetop_unwind_input input;
	sized_read(&input, sizeof(input), theirs);
	const struct thread *thread = thread_of(host, input.task);
	if (!thread)
		return 0;
	struct capture capture = capture_of(&input, thread->tid);
	capture.process = thread->process->id;
	return (input.flags & LANETOP_UNWIND_KNOWN ? stack_ids_find : stack_ids_add)(
		stack_ids_of(host), stacks_resolve(run_of(host)->stacks, &capture));
}

static void *observe(const struct lanetop_host *host, int32_t pid, int32_t tid,
		     const struct lanetop_unwind_input *theirs)
{
	struct runtimes *runtimes = stacks_runtimes(run_of(host)->stacks);
	struct lanetop_unwind_input input;
	sized_read(&input, sizeof(input), theirs);
	struct capture capture = capture_of(&input, tid);
	struct thread_copy thread = { tid, capture.arch, &capture.registers, capture.memory, true };
	return runtimes ? runtimes_observe(runtimes, pid, &thread) : NULL;
}

static int32_t describe_runtime_lock(const struct lanetop_host *host,
				     struct lanetop_runtime_lock *theirs)
{
	const struct runtime_lock *lock = &stacks_newest(run_of(host)->stacks)->lock;
	struct lanetop_runtime_lock described = { .kind = lock->kind,
						  .name = lock->name,
						  .address = lock->address,
						  .futexes_from = lock->futexes.start,
						  .futexes_to = lock->futexes.end,
						  .holder = lock->holder };
	sized_write(theirs, &described, sizeof(described));
	return lock->kind ? 0 : -ENOENT;
}

static int32_t name_data(const struct lanetop_host *host, uint32_t task, uint64_t address,
			 char *name, uint32_t name_bytes)
{
	const struct thread *thread = thread_of(host, task);
	if (!thread || !name_bytes)
		return thread ? -EINVAL : -ESRCH;
	SCOPED(buffer_free) struct buffer text = { 0 };
	bool found = names_of_variable(run_of(host)->names, run_of(host)->stacks,
				       thread->process->id, address, &text);
	text_copy(name, name_bytes, buffer_text(&text));
	return found ? 0 : -ENOENT;
}

static int32_t describe_site(const struct lanetop_host *host, uint32_t id,
			     struct lanetop_site *theirs)
{
	const struct stack *stack =
		stack_ids_look_up(stack_ids_of(host), host_of(host)->source, id);
	if (!stack)
		return -ESTALE;
	struct buffer *function = &state_of(host)->site_function;
	struct buffer *calls = &state_of(host)->site_calls;
	buffer_truncate(function, 0);
	buffer_truncate(calls, 0);
	struct lanetop_site site = { 0 };
	site.library = site_describe(run_of(host)->names, stack, function, calls);
	site.function = buffer_text(function);
	site.calls = buffer_text(calls);
	sized_write(theirs, &site, sizeof(site));
	return 0;
}

static int32_t keep_stack(const struct lanetop_host *host, uint32_t stack)
{
	return stack_ids_keep(stack_ids_of(host), host_of(host)->source, stack);
}

static void release_stack(const struct lanetop_host *host, uint32_t stack)
{
	stack_ids_release(stack_ids_of(host), host_of(host)->source, stack);
}

static const char *variable(const struct lanetop_host *host, const char *name)
{
	return launch_variable(&run_of(host)->target->launch, name);
}

static int32_t set_variable(const struct lanetop_host *host, const char *name, const char *value)
{
	return launch_set_variable(&run_of(host)->target->launch, name, value);
}

static int32_t surface_flinger(const struct lanetop_host *host, const char *layer,
			       const char **text)
{
	struct buffer *answer = &state_of(host)->surface_text;
	int err = trace_service_ask(run_of(host)->trace_service, TRACE_REQUEST_SURFACE, layer,
				    answer);
	*text = buffer_text(answer);
	return err;
}

static struct lanetop_state_machine *open_machine(const struct lanetop_host *host,
						  uint32_t estimated, uint32_t cpus)
{
	return thread_state_new(run_of(host)->tracks, host_of(host)->source, estimated, cpus);
}

/* A plugin that was built against an older header passes a shorter event. */
static void submit(struct lanetop_state_machine *machine, const struct lanetop_thread_event *event)
{
	struct lanetop_thread_event widened;
	if (event->size < sizeof(widened)) {
		sized_read(&widened, sizeof(widened), event);
		event = &widened;
	}
	thread_state_submit(machine, event);
}

const void *extensions_find(const struct lanetop_host *host, const char *id)
{
	static const struct lanetop_tasks tasks = {
		sizeof(tasks),      .watch = tasks_watch,   .set_data = tasks_set_data,
		.data = tasks_data, .status = tasks_status, .pair = tasks_pair,
		.find = tasks_find
	};
	static const struct lanetop_perf perf = { sizeof(perf),           .open = open_event,
						  .close = close_event,   .field = find_field,
						  .count = read_count,    .set_rate = set_rate,
						  .name_call = name_call, .match = match_events };
	static const struct lanetop_probes probes = { sizeof(probes), .define = define_probes };
	static const struct lanetop_stacks stacks = {
		sizeof(stacks),         .unwind = unwind,
		.name_data = name_data, .site = describe_site,
		.keep = keep_stack,     .release = release_stack,
		.observe = observe,     .runtime_lock = describe_runtime_lock
	};
	static const struct lanetop_counts counts = { sizeof(counts), .add = counts_add,
						      .start = counts_start, .read = counts_read,
						      .evaluate = formula_evaluate };
	static const struct lanetop_launch launch = { sizeof(launch), .variable = variable,
						      .set_variable = set_variable };
	static const struct lanetop_android android = { sizeof(android),
							.surface_flinger = surface_flinger,
							.ask_shell = shell_files_ask };
	static const struct lanetop_thread_state states = { sizeof(states), .open = open_machine,
							    .close = thread_state_free,
							    .submit = submit,
							    .slice = thread_state_slice };
	const struct {
		const char *id;
		const void *table;
	} extensions[] = { { LANETOP_EXTENSION_TASKS, &tasks },
			   { LANETOP_EXTENSION_PERF, &perf },
			   { LANETOP_EXTENSION_COUNTS, &counts },
			   { LANETOP_EXTENSION_STACKS, &stacks },
			   { LANETOP_EXTENSION_LAUNCH, &launch },
			   { LANETOP_EXTENSION_THREAD_STATE, &states },
			   { LANETOP_EXTENSION_ANDROID, &android },
			   { LANETOP_EXTENSION_PROBES, &probes } };
	(void)host;
	for (size_t i = 0; id && i < COUNT_OF(extensions); i++)
		if (strcmp(extensions[i].id, id) == 0 &&
		    (extensions[i].table != &android || system_is_android()))
			return extensions[i].table;
	return NULL;
}
