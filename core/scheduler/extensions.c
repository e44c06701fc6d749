/* Adapts the core's tasks, perf events, counters and stacks to the extensions' tables. */
#include "scheduler/extensions.h"

#include <lanetop/android.h>
#include <lanetop/launch.h>
#include <lanetop/stacks.h>

#include "base/formula.h"
#include "base/system.h"
#include "base/text.h"
#include "ingest/sized.h"
#include "perf/counting/counting.h"
#include "perf/events/probe.h"
#include "scheduler/run.h"
#include "scheduler/thread_state_extension.h"
#include "symbols/site.h"
#include "target/status.h"

static struct thread *thread_of(const struct lanetop_host *host, uint32_t task)
{
	return map_pointer(&scheduler_of(host)->target->threads_by_id, task);
}

static struct stack_ids *stack_ids_of(const struct lanetop_host *host)
{
	return journal_stack_ids(scheduler_of(host)->journal);
}

static void tasks_watch(const struct lanetop_host *host,
			void (*callback)(void *user, const struct lanetop_task_event *event),
			void *user)
{
	instance_of(host)->task_callback = callback;
	instance_of(host)->task_user = user;
}

static int32_t tasks_set_data(const struct lanetop_host *host, uint32_t task, void *data)
{
	if (!thread_of(host, task))
		return -ESRCH;
	return map_set_pointer(&instance_of(host)->task_data, task, data) ? 0 : -ENOMEM;
}

static void *tasks_data(const struct lanetop_host *host, uint32_t task)
{
	return map_pointer(&instance_of(host)->task_data, task);
}

static int32_t tasks_status(const struct lanetop_host *host, uint32_t task, uint32_t parts,
			    struct lanetop_task_status *theirs)
{
	struct thread *thread = thread_of(host, task);
	struct lanetop_task_status status = { 0 };
	int err =
		thread ? target_status(scheduler_of(host)->target, thread, parts, &status) : -ESRCH;
	sized_write(theirs, &status, sizeof(status));
	return err;
}

static void tasks_pair(const struct lanetop_host *host, uint32_t task, int32_t kernel_tid)
{
	struct thread *thread = thread_of(host, task);
	if (thread)
		target_pair(scheduler_of(host)->target, thread, kernel_tid);
}

static uint32_t tasks_find(const struct lanetop_host *host, int32_t kernel_tid)
{
	const struct thread *thread = map_pointer(
		&scheduler_of(host)->target->threads_by_kernel_tid, (uint32_t)kernel_tid);
	return thread ? thread->id : 0;
}

static int refuse_event(struct instance *instance, const char *name)
{
	if (perf_probe(name, &(bool){ false }, &instance->perf_message) == -EUSAGE)
		return -EUSAGE;
	instance->perf_message = instance->scheduler->perf_refusal;
	return -EACCES;
}

static int32_t event_open(const struct lanetop_host *host,
			  const struct lanetop_perf_request *their_request,
			  struct lanetop_perf_result *their_result)
{
	struct instance *instance = instance_of(host);
	struct scheduler *scheduler = instance->scheduler;
	struct lanetop_perf_request request;
	struct lanetop_perf_result result = { .message = instance->perf_message.text };
	sized_read(&request, sizeof(request), their_request);
	instance->perf_message.text[0] = '\0';

	int err = scheduler->perf ? perf_open(scheduler->perf, instance, &request, &result,
					      &instance->perf_message)
				  : refuse_event(instance, request.event);
	sized_write(their_result, &result, sizeof(result));
	return err;
}

static void event_close(const struct lanetop_host *host, uint32_t event)
{
	if (event && scheduler_of(host)->perf)
		perf_close(scheduler_of(host)->perf, instance_of(host), event);
}

static int32_t event_field(const struct lanetop_host *host, uint32_t event, const char *name,
			   struct lanetop_perf_field *theirs)
{
	struct perf *perf = scheduler_of(host)->perf;
	struct lanetop_perf_field field = { 0 };
	int err = perf ? perf_field(perf, event, name, &field) : -EINVAL;
	sized_write(theirs, &field, sizeof(field));
	return err;
}

static int32_t event_count(const struct lanetop_host *host, uint32_t event, uint64_t *count)
{
	struct perf *perf = scheduler_of(host)->perf;
	return perf ? perf_count(perf, event, count) : -EINVAL;
}

static int32_t counts_add(const struct lanetop_host *host, const char *event, uint32_t flags,
			  struct lanetop_counted *theirs)
{
	struct instance *instance = instance_of(host);
	struct perf *perf = instance->scheduler->perf;
	struct lanetop_counted result = { .unit = "events",
					  .message = instance->perf_message.text };
	instance->perf_message.text[0] = '\0';
	int err = perf ? counting_add(perf_counting(perf), instance, event, flags, &result,
				      &instance->perf_message)
		       : refuse_event(instance, event);
	sized_write(theirs, &result, sizeof(result));
	return err;
}

static int32_t counts_start(const struct lanetop_host *host, uint32_t flags)
{
	struct instance *instance = instance_of(host);
	if (instance->scheduler->perf)
		return counting_start(perf_counting(instance->scheduler->perf), instance,
				      flags & (LANETOP_COUNT_PER_THREAD | LANETOP_COUNT_PER_CPU),
				      &instance->reason);
	instance->reason = instance->scheduler->perf_refusal;
	return -EACCES;
}

static void counts_read(const struct lanetop_host *host, uint32_t task, int64_t time_ns,
			void (*callback)(void *user, const struct lanetop_reading *reading),
			void *user)
{
	if (scheduler_of(host)->perf && (!task || thread_of(host, task)))
		counting_read(perf_counting(scheduler_of(host)->perf), instance_of(host),
			      thread_of(host, task), time_ns, callback, user);
}

static uint32_t unwind(const struct lanetop_host *host, const struct lanetop_unwind_input *theirs)
{
	struct scheduler *scheduler = scheduler_of(host);
	struct lanetop_unwind_input input;
	sized_read(&input, sizeof(input), theirs);
	const struct thread *thread = thread_of(host, input.task);
	if (!thread)
		return 0;
	const struct arch *arch = arch_of_process((input.pc | input.sp) <= UINT32_MAX);
	uint8_t sp = (arch ? arch : &arch_native)->sp;
	struct capture capture = { .arch = arch,
				   .process = thread->process->id,
				   .time_ns = clock_now_ns(),
				   .method = CAPTURE_COPY,
				   .has_user = true,
				   .registers = { .pc = input.pc, .known = input.known | BIT(sp) },
				   .memory = { input.sp, input.memory,
					       input.memory ? input.memory_bytes : 0 } };
	memcpy(capture.registers.values, input.registers, sizeof(input.registers));
	capture.registers.values[sp] = input.sp;
	return (input.flags & LANETOP_UNWIND_KNOWN ? stack_ids_find : stack_ids_add)(
		stack_ids_of(host), stacks_resolve(scheduler->stacks, &capture));
}

static int32_t name_data(const struct lanetop_host *host, uint32_t task, uint64_t address,
			 char *name, uint32_t name_bytes)
{
	const struct thread *thread = thread_of(host, task);
	if (!thread || !name_bytes)
		return thread ? -EINVAL : -ESRCH;
	SCOPED(buffer_free) struct buffer text = { 0 };
	bool found = names_of_variable(scheduler_of(host)->names, scheduler_of(host)->stacks,
				       thread->process->id, address, &text);
	text_copy(name, name_bytes, buffer_text(&text));
	return found ? 0 : -ENOENT;
}

static int32_t describe_site(const struct lanetop_host *host, uint32_t id,
			     struct lanetop_site *theirs)
{
	struct instance *instance = instance_of(host);
	const struct stack *stack = stack_ids_look_up(stack_ids_of(host), instance->source, id);
	if (!stack)
		return -ESTALE;
	buffer_truncate(&instance->site_function, 0);
	buffer_truncate(&instance->site_calls, 0);
	struct lanetop_site site = { .library = site_describe(scheduler_of(host)->names, stack,
							      &instance->site_function,
							      &instance->site_calls) };
	site.function = buffer_text(&instance->site_function);
	site.calls = buffer_text(&instance->site_calls);
	sized_write(theirs, &site, sizeof(site));
	return 0;
}

static int32_t keep_stack(const struct lanetop_host *host, uint32_t stack)
{
	return stack_ids_keep(stack_ids_of(host), instance_of(host)->source, stack);
}

static void release_stack(const struct lanetop_host *host, uint32_t stack)
{
	stack_ids_release(stack_ids_of(host), instance_of(host)->source, stack);
}

static const char *variable(const struct lanetop_host *host, const char *name)
{
	return launch_variable(&scheduler_of(host)->target->launch, name);
}

static int32_t set_variable(const struct lanetop_host *host, const char *name, const char *value)
{
	return launch_set_variable(&scheduler_of(host)->target->launch, name, value);
}

static int32_t surface_flinger(const struct lanetop_host *host, const char *layer,
			       const char **text)
{
	struct scheduler *scheduler = scheduler_of(host);
	int err = trace_service_ask(scheduler->trace_service, TRACE_REQUEST_SURFACE, layer,
				    &scheduler->dump);
	*text = buffer_text(&scheduler->dump);
	return err;
}

const void *extension_find(const struct lanetop_host *host, const char *id)
{
	static const struct lanetop_tasks tasks = {
		sizeof(tasks),      .watch = tasks_watch,   .set_data = tasks_set_data,
		.data = tasks_data, .status = tasks_status, .pair = tasks_pair,
		.find = tasks_find
	};
	static const struct lanetop_perf perf = { sizeof(perf), .open = event_open,
						  .close = event_close, .field = event_field,
						  .count = event_count };
	static const struct lanetop_stacks stacks = {
		sizeof(stacks),        .unwind = unwind,   .name_data = name_data,
		.site = describe_site, .keep = keep_stack, .release = release_stack
	};
	static const struct lanetop_counts counts = { sizeof(counts), .add = counts_add,
						      .start = counts_start, .read = counts_read,
						      .evaluate = formula_evaluate };
	static const struct lanetop_launch launch = { sizeof(launch), .variable = variable,
						      .set_variable = set_variable };
	static const struct lanetop_android android = { sizeof(android),
							.surface_flinger = surface_flinger };
	static const struct {
		const char *id;
		const void *table;
	} extensions[] = { { LANETOP_EXTENSION_TASKS, &tasks },
			   { LANETOP_EXTENSION_PERF, &perf },
			   { LANETOP_EXTENSION_COUNTS, &counts },
			   { LANETOP_EXTENSION_STACKS, &stacks },
			   { LANETOP_EXTENSION_LAUNCH, &launch },
			   { LANETOP_EXTENSION_THREAD_STATE, &thread_state_extension } };
	(void)host;
	if (id && strcmp(id, LANETOP_EXTENSION_ANDROID) == 0)
		return system_is_android() ? &android : NULL;
	for (size_t i = 0; id && i < COUNT_OF(extensions); i++)
		if (strcmp(extensions[i].id, id) == 0)
			return extensions[i].table;
	return NULL;
}
