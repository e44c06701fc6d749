/* Opens and shares events, keeps them to their budgets, and decodes their records. */
#include "perf/sampling/events.h"

#include "base/system.h"
#include "binary/x86.h"
#include "perf/decode/capture.h"
#include "perf/events/attributes.h"
#include "perf/go/go_stacks.h"
#include "perf/sampling/descriptors.h"
#include "perf/sampling/observing.h"
#include "perf/sampling/sideband.h"
#include "target/permission.h"

/* Samples take more once this many stacks were cut, if that is one in so many for one reason. */
#define FEWEST_CUT_STACKS 4
#define DEEP_STACKS_DIVISOR 500
#define GO_STACKS_DIVISOR 100
/* A clock moves to whole CPUs once this many threads have ended, if that is one for so many
 * samples. */
#define FEWEST_ENDED_THREADS 20
#define SAMPLES_PER_ENDED_THREAD 10
#define LONGEST_IDLE_NS (10 * SECOND)
/* An observed sample costs about this many times as much as any other. */
#define OBSERVED_PERIOD_FACTOR 3
#define MOST_NEW_THREADS 64 /* in one round */

struct event {
	struct lanetop_perf_request request; /* that of its first user, without the name */
	size_t users, users_of_calls;
	struct event_config config;
	struct descriptors *descriptors;
	/* The attributes of those descriptors. A small ring can limit their copy of the stack. */
	struct perf_event_attr attr;
	/* The descriptors from before the samples took more, which keep their counts. */
	VEC(struct descriptors *) replaced;
	/* Once a clock's samples have moved to whole CPUs, these count its time on the threads. */
	struct descriptors *counter;
	uint64_t count_on_threads; /* its count until then */
	bool has_tried_whole_cpus;
	bool has_grown_copy;
	bool follows_go;  /* samples take what is needed to follow Go from one stack to another */
	bool is_observed; /* each sample wakes an observer */
	/* A clock's records from before `replaced_ns` have this period. */
	uint64_t former_period;
	int64_t replaced_ns;
	uint64_t stacks, deep_stacks, cut_go_stacks;
	double budget; /* how many more samples most_per_second allows, at budget_ns */
	int64_t budget_ns;
	bool is_over_budget; /* and therefore disabled */
};

struct events {
	const struct perf_context *context;
	struct drain *drain;
	VEC(struct event *) list;
	struct map descriptors; /* those of all events, by the kernel's id */
	bool expects_go, has_tried_go_stacks;
	struct go_stacks *go_stacks; /* NULL unless it is needed and permitted */
	struct observing observing;
};

static void follow_runtimes(void *user);

struct events *events_new(const struct perf_context *context, struct drain *drain)
{
	struct events *events = NEW(struct events, context, .drain = drain,
				    .expects_go = go_stacks_expected(context->target),
				    .observing = { context, .drain = drain });
	/* The collector may spend a long time on the runtime's symbols before it next adjusts
	 * events. */
	if (events && stacks_runtimes(context->stacks))
		runtimes_watch(stacks_runtimes(context->stacks), follow_runtimes, events);
	return events;
}

static void close_event(struct event *event)
{
	descriptors_close(event->descriptors);
	descriptors_close(event->counter);
	VEC_EACH(replaced, &event->replaced)
		descriptors_close(*replaced);
	VEC_FREE(&event->replaced);
	tracepoint_close(event->config.code.tracepoint);
	free(event);
}

void events_free(struct events *events)
{
	if (!events)
		return;
	if (stacks_runtimes(events->context->stacks))
		runtimes_watch(stacks_runtimes(events->context->stacks), NULL, NULL);
	observing_free(&events->observing);
	VEC_EACH(event, &events->list)
		close_event(*event);
	VEC_FREE(&events->list);
	map_free(&events->descriptors);
	go_stacks_free(events->go_stacks);
	free(events);
}

static int explain_failure(const struct event *event, int err, struct error *error)
{
	if (err == -EACCES || err == -EPERM) {
		permission_explain(event_tracepoint(event) ? PERMIT_TRACEPOINTS : PERMIT_EVENTS,
				   -err, error);
		return -EACCES;
	}
	if (err == -EMFILE || err == -ENFILE)
		return error_set(error, -EMFILE,
				 "there are too few descriptors for an event on each thread and "
				 "CPU; raise ulimit -n, or choose threads with -t");
	return error_set(error, err, "cannot open a perf event on the target: %s", strerror(-err));
}

static struct go_stacks *open_go_stacks(const struct events *events)
{
	const id_list *cpus = &events->context->cpus;
	int ring_fds[CPU_SETSIZE];
	for (size_t i = 0; i < cpus->count; i++)
		ring_fds[i] = drain_ring_fd(events->drain, SLOT_OF(STREAM_SAMPLES, i));
	return go_stacks_new(cpus, ring_fds);
}

/* Other programs do not pay for this: the chain of frame pointers, and the thread's other stack. */
static void ask_for_go(struct events *events, struct descriptors_options *options)
{
	options->config.attr.exclude_callchain_user = 0;
	if (options->request.stream != STREAM_SAMPLES || options->config.code.tracepoint)
		return;
	if (!events->has_tried_go_stacks)
		events->go_stacks = open_go_stacks(events);
	events->has_tried_go_stacks = true;
	if (events->go_stacks)
		options->program_fd = go_stacks_program(events->go_stacks);
}

/* Gives the event new descriptors. */
static int attach(struct events *events, struct event *event, struct error *error)
{
	enum attachment attachment = events->context->attachment;
	enum stream stream = event->request.stream;
	if (attachment == ATTACHED_TO_BUSY_THREADS && stream != STREAM_SAMPLES &&
	    stream != STREAM_TASKS)
		return error_set(error, -EACCES, "the switches of so many threads need root; %s",
				 system_root_remedy());
	ssize_t ring_bytes = drain_open_rings(events->drain, stream);
	if (ring_bytes == -EMFILE)
		return explain_failure(event, -EMFILE, error);
	if (ring_bytes < 0)
		return error_set(error, (int)ring_bytes,
				 "cannot map a ring for perf events: %s; raise ulimit -l, or end "
				 "other profilers",
				 strerror((int)-ring_bytes));

	struct descriptors_options options = { events->context,         events->drain,
					       &events->descriptors,    event,
					       .config = event->config, event->request,
					       .program_fd = -1 };
	options.is_on_whole_cpus = attachment == ATTACHED_TO_CPUS || event->counter ||
				   event->request.flags & LANETOP_PERF_WANT_ALL_TASKS;
	struct perf_event_attr *attr = &options.config.attr;
	if (event->follows_go && attr->sample_stack_user)
		ask_for_go(events, &options);
	uint32_t stack_bytes =
		event->has_grown_copy ? LARGEST_STACK_BYTES : attr->sample_stack_user;
	/* Even a small ring must hold several samples. */
	uint32_t fewest_samples = event->request.stack_bytes || event->has_grown_copy ? 8 : 16;
	attr->sample_stack_user = MIN(stack_bytes, (uint32_t)ring_bytes / fewest_samples);
	attr->wakeup_events = event->is_observed;
	if (event->is_observed && event->request.flags & LANETOP_PERF_MAY_LOWER_RATE &&
	    event_code_is_clock(&event->config.code))
		attr->sample_period *= OBSERVED_PERIOD_FACTOR;
	/* The idle task would get most of the samples, and it belongs to no target. */
	attr->exclude_idle = options.is_on_whole_cpus && stream == STREAM_SAMPLES &&
			     attr->type == PERF_TYPE_SOFTWARE;
	int err = descriptors_open(&options, &event->descriptors);
	if (err)
		return explain_failure(event, err, error);
	event->attr = *attr;
	return 0;
}

/* Only tracepoints and switches are shared. Any other event has a count and a rate of its own. */
static struct event *find_equal(const struct events *events, const struct event *wanted)
{
	const uint32_t scope = LANETOP_PERF_WANT_ALL_TASKS | LANETOP_PERF_NO_INTERRUPTS;
	VEC_EACH(entry, &events->list) {
		struct event *event = *entry;
		if ((event_tracepoint(event) || event->attr.context_switch) &&
		    event->request.stream == wanted->request.stream &&
		    event->request.stack == wanted->request.stack &&
		    event->request.most_per_second == wanted->request.most_per_second &&
		    !((event->request.flags ^ wanted->request.flags) & scope) &&
		    memcmp(&event->config.attr, &wanted->config.attr, sizeof(event->attr)) == 0)
			return event;
	}
	return NULL;
}

int events_open(struct events *events, const struct lanetop_perf_request *request,
		struct event **out, uint32_t *result_flags, struct error *error)
{
	struct event *event = VEC_RESERVE(&events->list, 1) ? malloc(sizeof(*event)) : NULL;
	if (!event)
		return error_no_memory(error);
	*event = (struct event){ .request = *request,
				 .follows_go = events->expects_go,
				 .budget = request->most_per_second };
	event->request.event = NULL;
	struct perf_event_attr *attr = &event->config.attr;
	int err = probe_sampled(request, &event->config, result_flags, error);
	if (request->stream == STREAM_TASKS)
		attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	struct event *equal = err ? NULL : find_equal(events, event);
	if (!err && !equal)
		err = attach(events, event, error);
	if (err || equal)
		close_event(event);
	if (err)
		return err;
	*out = event = equal ? equal : (events->list.items[events->list.count++] = event);
	event->users++;
	event->users_of_calls += (request->flags & LANETOP_PERF_WANT_CALL) != 0;
	if (!equal && (events->context->running || request->stream == STREAM_TASKS))
		descriptors_enable(event->descriptors, true);
	if (event_code_is_partial(&event->config.code))
		perf_note(events->context, LANETOP_ROLE_SAMPLE,
			  "Only some kinds of core have %s, such as %s; code that runs on the "
			  "other cores has no samples of this event.",
			  request->event, event->config.code.on[0].pmu->name);
	return 0;
}

void events_release(struct events *events, struct event *event, uint32_t flags)
{
	if (event)
		event->users_of_calls -= (flags & LANETOP_PERF_WANT_CALL) != 0;
	if (!event || --event->users)
		return;
	VEC_KEEP_IF(entry, &events->list, *entry != event);
	close_event(event);
}

const struct tracepoint *event_tracepoint(const struct event *event)
{
	return event->config.code.tracepoint;
}

static int read_event(const struct event *event, const size_t *slot, uint64_t *count,
		      uint64_t *lost)
{
	int err = descriptors_read(event->descriptors, slot, count, lost);
	VEC_EACH(replaced, &event->replaced)
		err = err ? err : descriptors_read(*replaced, slot, count, lost);
	return err;
}

int event_count(const struct event *event, uint64_t *count)
{
	*count += event->count_on_threads;
	return event->counter ? descriptors_read(event->counter, NULL, count, &(uint64_t){ 0 })
			      : read_event(event, NULL, count, &(uint64_t){ 0 });
}

bool events_read_lost(const struct events *events, size_t slot, uint64_t *lost)
{
	VEC_EACH(event, &events->list)
		if (!(*event)->attr.read_format ||
		    read_event(*event, &slot, &(uint64_t){ 0 }, lost) != 0)
			return false;
	return true;
}

void events_enable(struct events *events, bool enable)
{
	VEC_EACH(event, &events->list) {
		(*event)->is_over_budget = false;
		if ((*event)->request.stream != STREAM_TASKS)
			descriptors_enable((*event)->descriptors, enable);
		if ((*event)->counter)
			descriptors_enable((*event)->counter, enable);
	}
}

/*
 * Turning an event on or off takes a system call for each descriptor. So an event that has used up
 * its budget stays off until a fifth of a second's budget has built up again.
 */
static void keep_to_budget(struct event *event, int64_t now_ns)
{
	double rate = event->request.most_per_second;
	double earned = rate * (double)(now_ns - event->budget_ns) / (double)SECOND;
	event->budget = CLAMP(event->budget + earned, -rate / 2, rate);
	event->budget_ns = now_ns;
	if (rate == 0 || (event->is_over_budget ? event->budget < rate / 5 : event->budget > 0))
		return;
	event->is_over_budget = !event->is_over_budget;
	descriptors_enable(event->descriptors, !event->is_over_budget);
}

/* A sample that the kernel dropped has cost the target as much as any other. */
void events_charge_loss(struct events *events, enum stream stream, uint64_t count)
{
	VEC_EACH(event, &events->list)
		if ((*event)->request.stream == stream)
			(*event)->budget -=
				MIN((double)count, (*event)->request.most_per_second / 2.0);
}

static bool are_many(const struct event *event, uint64_t cut_stacks, uint64_t divisor)
{
	return cut_stacks >= FEWEST_CUT_STACKS && cut_stacks * divisor >= event->stacks;
}

/* What the samples of an open event take cannot be changed, so the event is opened again. */
static bool attach_again(struct events *events, struct event *event)
{
	struct descriptors *before = event->descriptors;
	uint64_t period = event->attr.sample_period;
	if (!VEC_RESERVE(&event->replaced, 1) || attach(events, event, &(struct error){ 0 }) != 0)
		return false;
	event->replaced.items[event->replaced.count++] = before;
	descriptors_enable(before, false);
	if (period != event->attr.sample_period) {
		event->former_period = period;
		event->replaced_ns = clock_now_ns();
	}
	descriptors_enable(event->descriptors, !event->is_over_budget);
	return true;
}

static void take_more_if_stacks_are_cut(struct events *events, struct event *event)
{
	bool grows = !event->has_grown_copy && !event->request.stack_bytes &&
		     are_many(event, event->deep_stacks, DEEP_STACKS_DIVISOR);
	bool meets_go =
		!event->follows_go && are_many(event, event->cut_go_stacks, GO_STACKS_DIVISOR);
	event->has_grown_copy |= grows;
	event->follows_go |= meets_go;
	if (grows || meets_go)
		attach_again(events, event);
}

/*
 * Each new thread's clock starts a whole period, so a thread that ends sooner is never sampled. A
 * CPU's clock runs on from one thread to the next.
 */
static void move_to_cpus_if_threads_are_short(struct events *events, struct event *event)
{
	const struct perf_context *context = events->context;
	uint64_t ended = context->target->ended_threads;
	if (event->has_tried_whole_cpus || event->request.stream != STREAM_SAMPLES ||
	    !event_code_is_clock(&event->config.code) || ended < FEWEST_ENDED_THREADS ||
	    ended * SAMPLES_PER_ENDED_THREAD < event->stacks)
		return;
	event->has_tried_whole_cpus = true;
	struct descriptors_options options = {
		context,         events->drain,           &events->descriptors,
		event,           .config = event->config, event->request,
		.program_fd = -1
	};
	options.config.attr.sample_period = 0;
	struct perf_event_attr dummy = attr_dummy();
	if (attr_try(&dummy, -1, MAX(sched_getcpu(), 0)) != 0 ||
	    descriptors_open(&options, &event->counter) != 0)
		return;
	if (!attach_again(events, event)) {
		descriptors_close(event->counter);
		event->counter = NULL;
		return;
	}
	descriptors_enable(event->counter, true);
	VEC_EACH(replaced, &event->replaced)
		descriptors_read(*replaced, NULL, &event->count_on_threads, &(uint64_t){ 0 });
}

static bool is_of_switches(const struct event *event)
{
	const struct perf_event_attr *attr = &event->config.attr;
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static void wake_observers_if_needed(struct events *events, struct event *event,
				     enum prompt_need need)
{
	bool is_observed = event->attr.sample_stack_user &&
			   event->request.stream != STREAM_EVENTS &&
			   need >= (is_of_switches(event) ? PROMPT_AT_SWITCHES : PROMPT_ALWAYS);
	/* Each change opens the event again, so it stays observed until no runtime is left. */
	if (is_observed == event->is_observed || (need && !is_observed))
		return;
	event->is_observed = is_observed;
	attach_again(events, event);
}

static void follow_runtimes(void *user)
{
	struct events *events = user;
	if (!events->context->running)
		return;
	enum prompt_need need = observing_update(&events->observing);
	VEC_EACH(event, &events->list)
		wake_observers_if_needed(events, *event, need);
}

void events_adjust(struct events *events, int64_t now_ns)
{
	follow_runtimes(events);
	if (events->observing.observers)
		observers_forget(events->observing.observers, now_ns);
	VEC_EACH(event, &events->list) {
		if (events->context->attachment != ATTACHED_TO_BUSY_THREADS)
			take_more_if_stacks_are_cut(events, *event);
		if (events->context->attachment == ATTACHED_TO_THREADS)
			move_to_cpus_if_threads_are_short(events, *event);
		keep_to_budget(*event, now_ns);
	}
}

static uint32_t unwind(const struct events *events, struct event *event,
		       const struct thread *thread, const struct sample *sample,
		       const struct record_origin *origin)
{
	const struct perf_context *context = events->context;
	bool is_leaf = event->request.stack == LANETOP_STACK_LEAF;
	struct sample_source source = { &arch_native, .adds_kernel_leaf = is_leaf };
	struct capture capture = { .process = thread->process->id,
				   .time_ns = origin->time_ns,
				   .is_spare = event->request.stream == STREAM_SPARE };
	sample_capture(sample, &event->attr, source, &capture);
	if (events->go_stacks)
		go_stacks_take(events->go_stacks, origin, &capture);
	SCOPED_FREE struct observation *observation =
		events->observing.observers ? observers_take(events->observing.observers, origin)
					    : NULL;
	capture.observation = observation;
	capture.tid = origin->tid;
	capture.may_still_wait = is_of_switches(event);
	capture.weight_ns = event_code_is_clock(&event->config.code) ? (int64_t)sample->weight : 0;
	const struct stack *stack = stacks_resolve(context->stacks, &capture);
	event->stacks++;
	event->deep_stacks += stack->cut == CUT_BY_COPY && sample->stack_bytes &&
			      sample->stack_bytes >= capture.wanted_bytes;
	event->cut_go_stacks += stack->is_cut_in_go && sample->stack;
	return context->intern_stack(context->user, stack);
}

/* Finds the system call that the thread is in. Returns false if its registers cannot be used. */
static bool describe_call(struct stacks *stacks, const struct event *event,
			  const struct thread *thread, const struct sample *sample,
			  struct lanetop_call *call)
{
	struct registers registers = { 0 };
	const struct arch *arch = sample_registers(sample, &event->attr, &arch_native, &registers);
	if (!sample->registers || !arch)
		return false;
	*call = (struct lanetop_call){ sizeof(*call), LANETOP_CALL_NONE, registers.pc,
				       .sp = registers.values[arch->sp] };
	for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
		call->arguments[i] = registers.values[arch->arguments[i]];
	if (arch->number != NO_REGISTER) {
		if (stacks_system_call(stacks, thread->process->id, call->pc) >= 0)
			call->number = (int32_t)(registers.values[arch->number] & INT32_MAX);
	} else if ((int32_t)registers.values[arch->result] == -ENOSYS) {
		int number = stacks_system_call(stacks, thread->process->id, call->pc);
		if (number < 0 && arch == &arch_x86 &&
		    sample->stack_bytes >= X86_VDSO_RETURN_AT + 4)
			number = stacks_system_call(stacks, thread->process->id,
						    code_word(sample->stack + X86_VDSO_RETURN_AT));
		call->number = number < 0 ? LANETOP_CALL_UNKNOWN : number;
	}
	return true;
}

const struct event *events_decode(struct events *events, const struct perf_event_header *header,
				  const struct record_origin *origin,
				  struct lanetop_perf_record *record, struct lanetop_call *call)
{
	const struct perf_context *context = events->context;
	struct event *event = descriptors_find(&events->descriptors, origin);
	if (!event && events->go_stacks)
		go_stacks_offer(events->go_stacks, header, origin);
	if (!event || origin->time_ns < context->from_ns || origin->time_ns >= context->to_ns)
		return NULL;
	bool wants_all = event->request.flags & LANETOP_PERF_WANT_ALL_TASKS;
	const struct thread *thread = wants_all || event->counter
					      ? target_thread(context->target, origin->tid)
					      : sideband_thread(context, origin);
	if (!thread && !wants_all && (context->attachment == ATTACHED_TO_CPUS || event->counter))
		return NULL;
	uint32_t type = header->type == PERF_RECORD_SAMPLE ? LANETOP_PERF_SAMPLE
							   : record_switch_type(header);
	*record = (struct lanetop_perf_record){ sizeof(*record),
						type,
						origin->time_ns,
						.task = thread ? thread->id : 0,
						.tid = MAX(origin->tid, 0),
						.cpu = origin->cpu,
						.pid = MAX(origin->pid, 0) };
	if (type != LANETOP_PERF_SAMPLE)
		return event;
	struct sample sample;
	if (!record_decode_sample(header, &event->attr, &sample) ||
	    (event->is_observed &&
	     observing_is_own_switch(&events->observing, &sample, origin, is_of_switches(event))))
		return NULL;
	if (origin->time_ns < event->replaced_ns)
		sample.weight = event->former_period;
	record->weight = sample.weight;
	record->raw = sample.raw.left ? sample.raw.at : NULL;
	record->raw_bytes = (uint32_t)sample.raw.left;
	if (--event->budget <= 0 && event->request.most_per_second && context->running)
		keep_to_budget(event, event->budget_ns);
	if (thread && !wants_all && event->request.stack != LANETOP_STACK_NONE)
		record->stack = unwind(events, event, thread, &sample, origin);
	if (thread && event->users_of_calls &&
	    describe_call(context->stacks, event, thread, &sample, call))
		record->call = call;
	return event;
}

void events_add_new_roots(struct events *events)
{
	VEC_EACH(event, &events->list) {
		int err = descriptors_add_new_roots((*event)->counter ? (*event)->counter
								      : (*event)->descriptors);
		if (err)
			perf_note(events->context, NULL,
				  "A new process is not fully followed (%s); raise ulimit -n.",
				  strerror(-err));
	}
}

void events_reopen_on_cpu(struct events *events, size_t cpu_index)
{
	VEC_EACH(event, &events->list)
		descriptors_reopen_on_cpu((*event)->descriptors, cpu_index);
}

/* Two thirds of the descriptors are kept for reading /proc and program files. */
static bool has_room_for_thread(const struct events *events)
{
	return events->descriptors.count + events->list.count * events->context->cpus.count <=
	       (size_t)getdtablesize() / 3;
}

/* Returns whether the thread lacked any of the events. */
static bool follow_thread(struct events *events, const struct thread *thread)
{
	bool fits = has_room_for_thread(events);
	bool is_new = false;
	VEC_EACH(event, &events->list) {
		if (descriptors_has_thread((*event)->descriptors, thread))
			continue;
		is_new = true;
		/* Until now, nothing has reported the files that the thread mapped. */
		if (fits && descriptors_add_thread((*event)->descriptors, thread) == 0 &&
		    (*event)->request.stream == STREAM_TASKS)
			stacks_forget(events->context->stacks, thread->process->id);
	}
	if (is_new && !fits)
		perf_note(events->context, LANETOP_ROLE_SAMPLE,
			  "Some busy threads have no samples, because there are too few "
			  "descriptors; raise ulimit -n, or %s.",
			  system_root_remedy());
	return is_new;
}

void events_follow_busy_threads(struct events *events, int64_t refreshed_ns)
{
	int64_t busy_since_ns = refreshed_ns - (has_room_for_thread(events) ? LONGEST_IDLE_NS : 0);
	VEC_EACH(event, &events->list)
		descriptors_drop_idle_threads((*event)->descriptors, busy_since_ns);
	size_t added = 0;
	MAP_EACH_POINTER(const struct thread, thread, &events->context->target->threads)
		if (thread->busy_ns == refreshed_ns && added < MOST_NEW_THREADS &&
		    procfs_may_inspect(thread->process->pid))
			added += follow_thread(events, thread);
}
