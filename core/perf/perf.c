/*
 * Joins the parts of core/perf. A record passes from its ring through the drain and the merge to
 * the clients, or to the side-band code if it is about a task or a mapping.
 */
#include "perf/perf.h"

#include "base/period.h"
#include "base/system.h"
#include "perf/counting/counting.h"
#include "perf/events/attributes.h"
#include "perf/overhead/overhead.h"
#include "perf/sampling/hotplug.h"
#include "perf/sampling/losses.h"
#include "perf/sampling/merge.h"
#include "perf/sampling/sideband.h"
#include "runtimes/runtimes.h"
#include "target/discover.h"

#define USUAL_EVENTS 5 /* how many events a run usually opens */
/*
 * The time between two deliveries. The first ones are short, because a program usually starts its
 * threads at once, and plugins that poll threads need to learn of them early.
 */
#define FIRST_PERIOD_NS (4 * MS)
#define PERIOD_NS (100 * MS)
/* A whole machine has this period while a delivery brings fewer bytes than QUIET_BYTES. */
#define QUIET_PERIOD_NS (500 * MS)
#define QUIET_BYTES (32 * KIB)
/*
 * A delivery starts with cold caches, so a few large ones cost less than many small ones. Samples
 * wait up to this long, and no longer than the time since anything else has happened.
 */
#define LONGEST_WAIT_NS (500 * MS)

struct perf {
	struct perf_context context;
	struct drain *drain;
	struct trace_reader *trace_reader;
	struct events *events;
	struct clients *clients;
	struct losses *losses;
	struct counting *counting;
	struct overhead *overhead;
	int64_t on_cpus_ns;      /* when the events were last known to be on whole CPUs by choice */
	struct hotplug *hotplug; /* NULL until an event is on whole CPUs */
	bool has_lost_tasks;     /* records of tasks and mappings may be missing */
	int64_t period_ns, due_ns;
	int64_t delivered_ns, urgent_ns; /* the horizon, and when records last could not wait */
	bool has_waiting_samples;
	size_t slots;
	struct buffer records[]; /* by slot: the records that are being delivered */
};

static enum attachment choose_attachment(struct target *target, size_t cpus)
{
	SCOPED_VEC task_list tasks = { 0 };
	if (target->scope == SCOPE_TREE)
		target_list(target, &tasks);
	if (target->scope == SCOPE_TREE &&
	    (tasks.count <= 1 || tasks.count * cpus * USUAL_EVENTS <= (size_t)getdtablesize() / 2))
		return ATTACHED_TO_THREADS;
	return attr_may_watch_cpus() ? ATTACHED_TO_CPUS : ATTACHED_TO_BUSY_THREADS;
}

static int open_parts(struct perf *perf, const cpu_set_t *present)
{
	struct perf_context *context = &perf->context;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (cpus_has(present, cpu) && !VEC_PUSH(&context->cpus, cpu))
			return -ENOMEM;
	context->attachment = choose_attachment(context->target, context->cpus.count);
	int err = context->cpus.count ? drain_new(&context->cpus, &perf->drain) : -ENODEV;
	if (err)
		return err;
	perf->trace_reader = trace_reader_new(context);
	perf->events = events_new(context, perf->drain);
	perf->clients = clients_new(context, perf->events, perf->trace_reader);
	perf->losses = losses_new(context, perf->events, perf->clients);
	perf->counting = counting_new(context);
	perf->overhead = overhead_new(context, perf->events, perf->clients);
	bool fits = perf->trace_reader && perf->events && perf->clients && perf->losses;
	return fits && perf->counting && perf->overhead ? 0 : -ENOMEM;
}

int perf_new(const struct perf_context *context, struct perf **out, struct error *error)
{
	cpu_set_t present;
	cpus_present(&present);
	size_t slots = STREAM_COUNT * (size_t)CPU_COUNT(&present);
	struct perf *perf = calloc(1, sizeof(*perf) + slots * sizeof(struct buffer));
	if (!perf)
		return error_no_memory(error);
	*perf = (struct perf){ .context = *context,
			       .period_ns = FIRST_PERIOD_NS / 2,
			       .slots = slots };
	int err = open_parts(perf, &present);
	if (err)
		error_format(error, "cannot set up perf events: %s", strerror(-err));
	else
		err = events_open(perf->events,
				  &(struct lanetop_perf_request){ .stream = STREAM_TASKS },
				  &(struct event *){ NULL }, &(uint32_t){ 0 }, error);
	if (err) {
		perf_free(perf);
		return err;
	}
	if (perf->context.attachment == ATTACHED_TO_CPUS)
		perf->hotplug = hotplug_new(&perf->context.cpus);
	if (context->target->scope == SCOPE_TREE && perf->context.attachment != ATTACHED_TO_THREADS)
		perf_note(&perf->context, NULL,
			  "The target has too many threads for a descriptor each, so it is watched "
			  "as a whole machine is; raise ulimit -n, or choose threads with -t.");
	*out = perf;
	return 0;
}

void perf_free(struct perf *perf)
{
	if (!perf)
		return;
	hotplug_free(perf->hotplug);
	counting_free(perf->counting);
	free(perf->overhead);
	free(perf->losses);
	clients_free(perf->clients);
	events_free(perf->events);
	trace_reader_free(perf->trace_reader);
	drain_free(perf->drain);
	for (size_t i = 0; i < perf->slots; i++)
		buffer_free(&perf->records[i]);
	VEC_FREE(&perf->context.cpus);
	free(perf);
}

struct counting *perf_counting(const struct perf *perf)
{
	return perf->counting;
}

struct clients *perf_clients(const struct perf *perf)
{
	return perf->clients;
}

int perf_open(struct perf *perf, uint32_t owner, const struct lanetop_perf_request *request,
	      struct lanetop_perf_result *result, struct error *error)
{
	int err = clients_open(perf->clients, owner, request, result, error);
	/* An event for all tasks is on whole CPUs, even if the other events are on threads. */
	if (!err && !perf->hotplug && request->flags & LANETOP_PERF_WANT_ALL_TASKS &&
	    !(result->flags & LANETOP_PERF_NO_COUNT))
		perf->hotplug = hotplug_new(&perf->context.cpus);
	return err;
}

void perf_close(struct perf *perf, uint32_t owner, uint32_t event)
{
	if (!event)
		counting_close(perf->counting, owner);
	clients_close(perf->clients, owner, event);
}

int64_t perf_resume(struct perf *perf)
{
	events_enable(perf->events, true);
	counting_enable(perf->counting, true);
	perf->context.running = true;
	perf->context.to_ns = INT64_MAX;
	perf->context.from_ns = clock_now_ns();
	overhead_start(perf->overhead, perf->context.from_ns);
	return perf->context.from_ns;
}

void perf_stop_skipping(struct perf *perf)
{
	if (overhead_is_skipping(perf->overhead))
		perf_deliver(perf, true);
	overhead_stop_skipping(perf->overhead);
}

int64_t perf_limit_overhead(struct perf *perf)
{
	/* The cost is worked out from the records that have been delivered. */
	if (!perf->context.running || perf->has_waiting_samples)
		return INT64_MAX;
	if (overhead_is_skipping(perf->overhead) &&
	    clock_now_ns() >= overhead_due_ns(perf->overhead))
		perf_deliver(perf, true);
	bool was_on_cpus = events_plan(perf->events).is_on_cpus;
	overhead_step(perf->overhead, clock_now_ns());
	if (was_on_cpus || events_plan(perf->events).is_on_cpus) {
		perf->context.has_foreign_tasks = true;
		perf->on_cpus_ns = clock_now_ns();
		if (!perf->hotplug)
			perf->hotplug = hotplug_new(&perf->context.cpus);
	}
	return overhead_due_ns(perf->overhead);
}

int64_t perf_pause(struct perf *perf)
{
	perf_stop_skipping(perf);
	perf->context.running = false;
	perf->context.to_ns = clock_now_ns();
	events_enable(perf->events, false);
	counting_enable(perf->counting, false);
	perf_deliver(perf, true);
	overhead_finish(perf->overhead, perf->context.to_ns);
	return perf->context.to_ns;
}

bool perf_tells_of_all_tasks(const struct perf *perf)
{
	const struct perf_context *context = &perf->context;
	return context->attachment == ATTACHED_TO_THREADS ||
	       (context->attachment == ATTACHED_TO_CPUS && context->target->scope != SCOPE_CGROUP);
}

void perf_follow_busy(struct perf *perf, int64_t refreshed_ns)
{
	if (perf->context.attachment == ATTACHED_TO_BUSY_THREADS)
		events_follow_busy_threads(perf->events, refreshed_ns);
}

void perf_attach_new(struct perf *perf)
{
	counting_add_new_roots(perf->counting);
	events_add_new_roots(perf->events);
}

int perf_fd(const struct perf *perf)
{
	return drain_fd(perf->drain);
}

int64_t perf_due_ns(const struct perf *perf)
{
	return perf->due_ns;
}

static void plan_next_delivery(struct perf *perf, int64_t now_ns)
{
	size_t size_bytes = 0;
	for (size_t i = 0; i < perf->slots; i++)
		size_bytes += perf->records[i].size;
	bool is_quiet = perf->context.target->scope != SCOPE_TREE && size_bytes < QUIET_BYTES;
	perf->period_ns = MIN(2 * perf->period_ns, is_quiet ? QUIET_PERIOD_NS : PERIOD_NS);
	perf->due_ns = period_next_multiple_ns(perf->period_ns, now_ns);
}

static void dispatch(void *user, size_t slot, const struct perf_event_header *header,
		     const struct record_origin *origin)
{
	struct perf *perf = user;
	overhead_pass(perf->overhead, origin->time_ns);
	losses_on_record(perf->losses, slot, header, origin->time_ns);
	if (header->type == PERF_RECORD_SAMPLE || header->type == PERF_RECORD_SWITCH ||
	    header->type == PERF_RECORD_SWITCH_CPU_WIDE)
		clients_deliver(perf->clients, header, origin);
	else if (header->type == RECORD_TRACED)
		clients_deliver_traced(perf->clients, header, origin);
	else if (header->type == RECORD_RING_FULL || header->type == PERF_RECORD_LOST)
		perf->has_lost_tasks |= stream_of_slot(slot) == STREAM_TASKS;
	else if (header->type == PERF_RECORD_THROTTLE)
		perf_note(&perf->context, LANETOP_ROLE_SAMPLE,
			  "The kernel slowed sampling down, so there are fewer samples than asked "
			  "for; lower -f.");
	else
		sideband_apply(&perf->context, header, origin);
}

static void reopen_on_returned_cpus(struct perf *perf, int64_t now_ns)
{
	const id_list *cpus = &perf->context.cpus;
	bool all_died = perf->context.attachment == ATTACHED_TO_CPUS ||
			events_plan(perf->events).is_on_cpus;
	for (size_t i = 0; perf->hotplug && i < cpus->count; i++) {
		int64_t dead_since_ns = hotplug_check(perf->hotplug, i, now_ns);
		if (!dead_since_ns)
			continue;
		perf->has_lost_tasks |= all_died;
		events_reopen_on_cpu(perf->events, i);
		counting_reopen_on_cpu(perf->counting, cpus->items[i]);
		for (enum stream stream = 0; all_died && stream < STREAM_TRACE_BUFFER; stream++)
			losses_announce(perf->losses, stream, dead_since_ns, clock_now_ns());
		perf_note(&perf->context, NULL,
			  "CPU %d came online during the run, and up to half a second of its %s is "
			  "missing.",
			  cpus->items[i], all_died ? "work" : "wake-ups");
	}
}

int64_t perf_deliver(struct perf *perf, bool now)
{
	const struct perf_context *context = &perf->context;
	/* /proc shows the present, so the records must reach the present before it is read. */
	bool reads_proc = perf->has_lost_tasks;
	perf->has_lost_tasks = false;
	now |= reads_proc;
	bool has_dropped_stacks;
	int64_t horizon_ns = drain_take(perf->drain, perf->records, now, &has_dropped_stacks);
	trace_reader_take(perf->trace_reader, perf->records, horizon_ns);
	plan_next_delivery(perf, horizon_ns);
	perf->delivered_ns = horizon_ns;
	perf->has_waiting_samples = false;

	clients_set_delivering(perf->clients, true);
	bool is_whole = merge_records(perf->records, perf->slots, dispatch, perf) == 0;
	for (size_t i = 0; i < perf->slots; i++)
		is_whole &= !perf->records[i].failed;
	overhead_pass(perf->overhead, horizon_ns);
	if (horizon_ns > perf->on_cpus_ns && !events_plan(perf->events).is_on_cpus)
		perf->context.has_foreign_tasks = false;
	if (now)
		losses_settle(perf->losses);
	reopen_on_returned_cpus(perf, clock_now_ns());
	if (reads_proc) {
		target_refresh(context->target, horizon_ns);
		MAP_EACH_POINTER(const struct process, process, &context->target->processes)
			stacks_reload(context->stacks, process->id);
	}
	struct lanetop_perf_record caught_up = { .type = LANETOP_PERF_CAUGHT_UP,
						 .time_ns = horizon_ns };
	if (context->running && horizon_ns > context->from_ns)
		clients_broadcast(perf->clients, NULL, 0, caught_up);
	clients_set_delivering(perf->clients, false);

	if (context->running)
		events_adjust(perf->events, horizon_ns);
	if (!is_whole)
		perf_note(context, NULL,
			  "Memory ran out, and records are missing; free some, or lower -f.");
	if (has_dropped_stacks)
		perf_note(context, LANETOP_ROLE_SAMPLE,
			  "Some stacks are [truncated] because unwinding fell behind; lower -f.");
	return horizon_ns;
}

/* A runtime's frames are read from its process, which soon changes. */
static bool samples_may_wait(const struct perf *perf)
{
	const struct perf_context *context = &perf->context;
	const struct runtimes *runtimes = stacks_runtimes(context->stacks);
	return context->running && context->target->scope == SCOPE_TREE && !perf->has_lost_tasks &&
	       clients_can_wait(perf->clients) && !(runtimes && runtimes_any_open(runtimes));
}

int64_t perf_deliver_unless_it_can_wait(struct perf *perf)
{
	int64_t now_ns = clock_now_ns();
	enum backlog backlog = samples_may_wait(perf) ? drain_backlog(perf->drain) : BACKLOG_URGENT;
	perf->urgent_ns = backlog == BACKLOG_URGENT ? now_ns : perf->urgent_ns;
	int64_t wait_ns = MIN(now_ns - perf->urgent_ns, LONGEST_WAIT_NS);
	if (backlog || now_ns + PERIOD_NS / 2 >= perf->delivered_ns + wait_ns)
		return perf_deliver(perf, false);
	perf->has_waiting_samples = true;
	perf->due_ns = period_next_multiple_ns(PERIOD_NS, now_ns);
	return perf->delivered_ns;
}
