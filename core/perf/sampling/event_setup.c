/* Opens and shares events, and gives each the descriptors that its setup needs. */
#include "base/system.h"
#include "base/text.h"
#include "perf/events/attributes.h"
#include "perf/sampling/event_state.h"
#include "target/permission.h"

#define LONGEST_IDLE_NS (10 * SECOND)
#define RESTARTS_PER_SECOND 25.0
#define MOST_NEW_THREADS 64 /* in one round */
/* An observed sample costs about this many times as much as any other. */
#define OBSERVED_PERIOD_FACTOR 3

struct events *events_new(const struct perf_context *context, struct drain *drain)
{
	struct events *events =
		NEW(struct events, context, .drain = drain,
		    .expects_go = go_stacks_expected(context->target),
		    .observing = { context, .drain = drain }, .plan.period_factor = 1);
	/* The collector may spend a long time on the runtime's symbols before it next adjusts
	 * events. */
	if (events && stacks_runtimes(context->stacks))
		runtimes_watch(stacks_runtimes(context->stacks), events_follow_runtimes, events);
	return events;
}

static void close_event(struct event *event)
{
	descriptors_close(event->descriptors);
	descriptors_close(event->counter);
	VEC_EACH(retired, &event->retired)
		descriptors_close(*retired);
	VEC_FREE(&event->retired);
	file_close(&event->holder_fd);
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
	map_free(&events->former_lost);
	switch_order_forget(&events->switch_order);
	wake_filter_free(&events->wake_filter);
	go_stacks_free(events->go_stacks);
	switch_tracer_free(events->tracer);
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

static const int *list_rings(const struct events *events, enum stream stream, int *ring_fds)
{
	for (size_t i = 0; i < events->context->cpus.count; i++)
		ring_fds[i] = drain_ring_fd(events->drain, SLOT_OF(stream, i));
	return ring_fds;
}

static struct go_stacks *open_go_stacks(const struct events *events)
{
	int ring_fds[CPU_SETSIZE];
	return go_stacks_new(&events->context->cpus, list_rings(events, STREAM_SAMPLES, ring_fds));
}

static struct switch_tracer *open_tracer(const struct events *events, const struct event *event)
{
	const struct perf_context *context = events->context;
	if (!context->may_use_bpf || !context->target->in_root_namespace ||
	    !permission_may_load_bpf())
		return NULL;
	int ring_fds[CPU_SETSIZE];
	ssize_t ring_bytes = drain_open_rings(events->drain, STREAM_BPF);
	return ring_bytes < 0
		       ? NULL
		       : switch_tracer_new(&context->cpus, list_rings(events, STREAM_BPF, ring_fds),
					   (size_t)ring_bytes, event_tracepoint(event));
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

static bool may_move(const struct event *event)
{
	return event->request.stream == STREAM_TASKS ||
	       (event->users && event->users_that_move == event->users);
}

/* Its fields name the next thread by an id that is ours only in the root PID namespace. */
static bool are_switches_traced(const struct events *events)
{
	if (!events->plan.is_on_cpus || !events->context->target->in_root_namespace ||
	    events->switch_order.is_unreliable)
		return false;
	VEC_EACH(event, &events->list)
		if (event_traces_switches(*event) && (*event)->setup.placement == PLACED_ON_CPUS)
			return true;
	return false;
}

static enum placement choose_placement(const struct events *events, const struct event *event)
{
	if (events->plan.is_skipping && event_may_skip(event))
		return PLACED_NOWHERE;
	if (event_repeats_switches(event) && may_move(event) && are_switches_traced(events))
		return PLACED_NOWHERE;
	bool is_on_cpus = events->context->attachment == ATTACHED_TO_CPUS || event->counter ||
			  event->request.flags & LANETOP_PERF_WANT_ALL_TASKS ||
			  (events->plan.is_on_cpus && may_move(event));
	return is_on_cpus ? PLACED_ON_CPUS : PLACED_ON_THREADS;
}

static bool is_tracer_in_use(const struct events *events)
{
	VEC_EACH(event, &events->list)
		if ((*event)->setup.uses_tracer)
			return true;
	return false;
}

/* Loading the tracer takes some time, so that waits until the target has proved to be busy. */
static bool can_use_tracer(struct events *events, const struct event *event)
{
	if (!events->plan.is_on_cpus || !event_traces_switches(event) ||
	    event->request.stack != LANETOP_STACK_NONE)
		return false;
	if (!events->has_tried_tracer)
		events->tracer = open_tracer(events, event);
	events->has_tried_tracer = true;
	return events->tracer && (event->setup.uses_tracer || !is_tracer_in_use(events));
}

static void complete_wanted(struct events *events, struct event *event)
{
	struct setup *wanted = &event->wanted;
	wanted->placement = choose_placement(events, event);
	wanted->uses_tracer = wanted->placement == PLACED_ON_CPUS && can_use_tracer(events, event);
	wanted->has_registers = wanted->uses_tracer || event->users_of_calls ||
				event->request.stack != LANETOP_STACK_NONE;
	wanted->period_factor =
		wanted->placement == PLACED_ON_CPUS ? thinning_period(&event->thinning) : 1;
	wanted->filter_version = event_may_filter(event) ? events->wake_filter.version : 0;
	if (event_has_free_rate(event))
		wanted->period_factor = events->plan.period_factor *
					(wanted->is_observed ? OBSERVED_PERIOD_FACTOR : 1);
}

static bool is_same_setup(const struct setup *a, const struct setup *b)
{
	return a->placement == b->placement && a->stack_bytes == b->stack_bytes &&
	       a->period_factor == b->period_factor && a->has_registers == b->has_registers &&
	       a->follows_go == b->follows_go && a->is_observed == b->is_observed &&
	       a->uses_tracer == b->uses_tracer && a->filter_version == b->filter_version;
}

static struct descriptors_options options_of(struct events *events, struct event *event)
{
	return (struct descriptors_options){ events->context,         events->drain,
					     &events->descriptors,    event,
					     .config = event->config, event->request,
					     .program_fd = -1 };
}

/* The kernel writes each register with a call of its own, so they are not cheap. */
static void choose_registers(const struct event *event, struct perf_event_attr *attr)
{
	if (!event->wanted.has_registers) {
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 0;
	} else if (event->request.stack == LANETOP_STACK_NONE) {
		attr->sample_regs_user &= ~arch_native.perf_not_for_calls;
	}
}

static void choose_filter(const struct events *events, const struct event *event,
			  struct descriptors_options *options)
{
	if (event_tracepoint(event) && event->request.flags & LANETOP_PERF_NO_INTERRUPTS)
		text_copy(options->filter, sizeof(options->filter), "!(common_flags & 0x18)");
	else if (event->wanted.filter_version)
		wake_filter_format(&events->wake_filter, options->filter);
}

/* Opens descriptors for the wanted setup, disabled. */
static int open_wanted(struct events *events, struct event *event, struct descriptors **out,
		       struct error *error)
{
	const struct setup *wanted = &event->wanted;
	enum stream stream = event->request.stream;
	if (events->context->attachment == ATTACHED_TO_BUSY_THREADS && stream != STREAM_SAMPLES &&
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

	struct descriptors_options options = options_of(events, event);
	options.is_on_whole_cpus = wanted->placement == PLACED_ON_CPUS;
	options.is_observed = wanted->is_observed;
	options.tracer = wanted->uses_tracer ? events->tracer : NULL;
	struct perf_event_attr *attr = &options.config.attr;
	if (wanted->follows_go && attr->sample_stack_user)
		ask_for_go(events, &options);
	/* Even a small ring must hold several samples. */
	bool is_chosen =
		event->request.stack_bytes || wanted->stack_bytes > attr->sample_stack_user;
	attr->sample_stack_user =
		MIN(wanted->stack_bytes, (uint32_t)ring_bytes / (is_chosen ? 8 : 16));
	attr->wakeup_events = wanted->is_observed;
	attr->sample_period *= wanted->period_factor;
	choose_registers(event, attr);
	choose_filter(events, event, &options);
	/* The idle task would get most of the samples, and it belongs to no target. */
	attr->exclude_idle = options.is_on_whole_cpus && stream == STREAM_SAMPLES &&
			     attr->type == PERF_TYPE_SOFTWARE;
	int err = wanted->placement ? descriptors_open(&options, out) : 0;
	return err ? explain_failure(event, err, error) : 0;
}

static bool is_running(const struct events *events, const struct event *event)
{
	return event->request.stream == STREAM_TASKS ||
	       (events->context->running && !event->is_over_budget);
}

/*
 * The kernel takes about 50 ms to close the last perf event of a tracepoint. An event that keeps
 * the tracepoint open costs a little at each hit, so it goes once the BPF program has taken over.
 */
static void hold_probe(struct event *event, const struct descriptors *before)
{
	if (event->setup.uses_tracer)
		file_close(&event->holder_fd);
	else if (!event->descriptors && event->holder_fd < 0 && event_tracepoint(event) && before &&
		 !descriptors_options_of(before)->tracer)
		event->holder_fd = attr_open_idle(&event->config.attr, sched_getcpu());
}

static void retire(struct events *events, struct event *event, struct descriptors *set,
		   int64_t until_ns)
{
	bool counts = !descriptors_options_of(set)->is_on_whole_cpus;
	descriptors_retire(set, until_ns, counts ? &event->former_count : &(uint64_t){ 0 },
			   &events->former_lost);
	event->retired.items[event->retired.count++] = set;
}

/* An event that comes back may be open only briefly, so it gets a part of a second's samples. */
static void restart_budget(struct event *event)
{
	event->budget = event->request.most_per_second / RESTARTS_PER_SECOND;
	event->budget_ns = clock_now_ns();
	event->is_over_budget = false;
}

/* Those that repeat sched_switch come last, because their place depends on its place. */
static int by_order_of_opening(const void *left, const void *right)
{
	const struct event *const *a = left;
	const struct event *const *b = right;
	return ORDER(event_repeats_switches(*a), event_repeats_switches(*b));
}

static bool slows_every_switch(const struct event *event)
{
	return event->setup.placement == PLACED_ON_THREADS || event->counter ||
	       (event->descriptors && event->config.attr.context_switch);
}

/* The kernel goes on looking for a second after the last such event was closed. */
bool events_slow_every_switch(const struct events *events)
{
	return !events->plan.is_on_cpus || clock_now_ns() - events->slowed_switches_ns < SECOND;
}

/* Old and new descriptors overlap for a moment, and one time says which of them count. */
int64_t events_apply(struct events *events)
{
	struct change {
		struct event *event;
		struct descriptors *before;
	};
	SCOPED_VEC VEC(struct change) changes = { 0 };
	VEC_SORT(&events->list, by_order_of_opening);
	VEC_EACH(entry, &events->list) {
		struct event *event = *entry;
		struct descriptors *set = NULL;
		struct error error;
		if (slows_every_switch(event))
			events->slowed_switches_ns = clock_now_ns();
		complete_wanted(events, event);
		if (is_same_setup(&event->wanted, &event->setup) || !VEC_RESERVE(&changes, 1) ||
		    !VEC_RESERVE(&event->retired, 1))
			continue;
		if (open_wanted(events, event, &set, &error) != 0) {
			if (!event->descriptors)
				perf_note(events->context, NULL, "Some events are missing: %s.",
					  error.text);
			event->wanted = event->setup;
			continue;
		}
		if (!event->descriptors)
			restart_budget(event);
		changes.items[changes.count++] = (struct change){ event, event->descriptors };
		event->descriptors = set;
		event->setup = event->wanted;
		hold_probe(event, VEC_LAST(&changes)->before);
	}
	VEC_EACH(change, &changes)
		event_enable(change->event, is_running(events, change->event));
	int64_t now_ns = clock_now_ns();
	VEC_EACH(change, &changes)
		descriptors_enable(change->before, false);
	VEC_EACH(change, &changes) {
		descriptors_begin(change->event->descriptors, now_ns);
		if (change->before)
			retire(events, change->event, change->before, now_ns);
		if (event_traces_switches(change->event))
			switch_order_forget(&events->switch_order);
	}
	if (!is_tracer_in_use(events))
		switch_tracer_detach(events->tracer);
	return now_ns;
}

struct event_plan events_plan(const struct events *events)
{
	return events->plan;
}

int64_t events_set_plan(struct events *events, struct event_plan plan)
{
	events->plan = plan;
	return events_apply(events);
}

void event_move_samples(struct events *events, struct event *event)
{
	struct descriptors_options options = options_of(events, event);
	options.config.attr.sample_period = 0;
	if (descriptors_open(&options, &event->counter) != 0)
		return;
	events_apply(events);
	if (event->setup.placement == PLACED_ON_CPUS) {
		descriptors_enable(event->counter, true);
		return;
	}
	descriptors_close(event->counter);
	event->counter = NULL;
}

/* Only tracepoints and switches are shared. Any other event has a count and a rate of its own. */
static struct event *find_equal(const struct events *events, const struct event *wanted)
{
	const uint32_t scope = LANETOP_PERF_WANT_ALL_TASKS | LANETOP_PERF_NO_INTERRUPTS;
	VEC_EACH(entry, &events->list) {
		struct event *event = *entry;
		if ((event_tracepoint(event) || event->config.attr.context_switch) &&
		    event->request.stream == wanted->request.stream &&
		    event->request.stack == wanted->request.stack &&
		    event->request.most_per_second == wanted->request.most_per_second &&
		    !((event->request.flags ^ wanted->request.flags) & scope) &&
		    memcmp(&event->config.attr, &wanted->config.attr, sizeof(event->config.attr)) ==
			    0)
			return event;
	}
	return NULL;
}

static void count_user(struct event *event, uint32_t flags, size_t change)
{
	event->users += change;
	event->users_of_calls += flags & LANETOP_PERF_WANT_CALL ? change : 0;
	event->users_that_skip += flags & LANETOP_PERF_MAY_SKIP ? change : 0;
	event->users_that_move += flags & LANETOP_PERF_MAY_MOVE ? change : 0;
	event->users_that_filter += flags & LANETOP_PERF_MAY_FILTER ? change : 0;
}

static void find_switch_fields(struct event *event, const char *name)
{
	const struct tracepoint *tracepoint = event_tracepoint(event);
	uint32_t bytes;
	if (tracepoint && strcmp(name, "sched:sched_switch") == 0 &&
	    event->request.flags & LANETOP_PERF_WANT_RAW && event->config.attr.sample_period == 1 &&
	    tracepoint_field(tracepoint, "prev_pid", &event->prev_pid_at, &bytes) &&
	    tracepoint_field(tracepoint, "prev_state", &event->prev_state_at, &bytes))
		tracepoint_field(tracepoint, "next_pid", &event->next_pid_at, &bytes);
	event->delayed_pid_at = event->next_pid_at;
	if (tracepoint && strcmp(name, "sched:sched_waking") == 0)
		tracepoint_field(tracepoint, "pid", &event->delayed_pid_at, &bytes);
}

static int open_first(struct events *events, struct event *event, struct error *error)
{
	count_user(event, event->request.flags, 1);
	event->wanted = (struct setup){ .stack_bytes = event->config.attr.sample_stack_user,
					.follows_go = events->expects_go };
	complete_wanted(events, event);
	int err = open_wanted(events, event, &event->descriptors, error);
	if (err)
		return err;
	event->setup = event->wanted;
	event_enable(event, is_running(events, event));
	events->list.items[events->list.count++] = event;
	return 0;
}

int events_open(struct events *events, const struct lanetop_perf_request *request,
		struct event **out, uint32_t *result_flags, struct error *error)
{
	struct event *event = VEC_RESERVE(&events->list, 1) ? malloc(sizeof(*event)) : NULL;
	if (!event)
		return error_no_memory(error);
	*event = (struct event){ *request, .holder_fd = -1, .budget = request->most_per_second };
	event->request.event = NULL;
	struct perf_event_attr *attr = &event->config.attr;
	int err = probe_sampled(request, &event->config, result_flags, error);
	if (request->stream == STREAM_TASKS)
		attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	find_switch_fields(event, request->event);
	event->is_uprobe =
		event_tracepoint(event) && tracepoint_field(event_tracepoint(event), "__probe_ip",
							    &(uint32_t){ 0 }, &(uint32_t){ 0 });
	struct event *equal = err ? NULL : find_equal(events, event);
	if (!err && !equal)
		err = open_first(events, event, error);
	if (err || equal)
		close_event(event);
	if (err)
		return err;
	*out = event = equal ? equal : event;
	if (equal) {
		count_user(event, request->flags, 1);
		events_apply(events);
	}
	if (event_code_is_partial(&event->config.code))
		perf_note(events->context, LANETOP_ROLE_SAMPLE,
			  "Only some kinds of core have %s, such as %s; code that runs on the "
			  "other cores has no samples of this event.",
			  request->event, event->config.code.on[0].pmu->name);
	return 0;
}

void events_release(struct events *events, struct event *event, uint32_t flags)
{
	if (!event)
		return;
	count_user(event, flags, (size_t)-1);
	if (event->users)
		return;
	VEC_KEEP_IF(entry, &events->list, *entry != event);
	if (event_traces_switches(event))
		switch_order_forget(&events->switch_order);
	/* The events that repeat it may have to take over. */
	if (event_traces_switches(event) && events->context->running)
		events_apply(events);
	close_event(event);
}

const struct tracepoint *event_tracepoint(const struct event *event)
{
	return event->config.code.tracepoint;
}

int event_count(const struct events *events, const struct event *event, uint64_t *count)
{
	const struct descriptors *set = event->counter ? event->counter : event->descriptors;
	bool has_moved = !event->counter && event->setup.placement != PLACED_ON_THREADS &&
			 events->context->attachment == ATTACHED_TO_THREADS &&
			 !(event->request.flags & LANETOP_PERF_WANT_ALL_TASKS);
	*count += event->former_count;
	return has_moved ? -EAGAIN : descriptors_read(set, NULL, count, &(uint64_t){ 0 });
}

bool events_read_lost(const struct events *events, size_t slot, uint64_t *lost)
{
	*lost += map_number(&events->former_lost, slot);
	if (events->tracer && slot % STREAM_COUNT == STREAM_BPF)
		*lost += switch_tracer_lost(events->tracer,
					    events->context->cpus.items[slot / STREAM_COUNT]);
	VEC_EACH(event, &events->list)
		if (!(*event)->config.attr.read_format ||
		    descriptors_read((*event)->descriptors, &slot, &(uint64_t){ 0 }, lost) != 0)
			return false;
	return true;
}

void events_enable(struct events *events, bool enable)
{
	switch_order_forget(&events->switch_order);
	VEC_EACH(event, &events->list) {
		(*event)->is_over_budget = false;
		if ((*event)->request.stream != STREAM_TASKS)
			event_enable(*event, enable);
		descriptors_enable((*event)->counter, enable);
	}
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
