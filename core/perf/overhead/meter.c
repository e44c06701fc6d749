#include "perf/overhead/meter.h"

#include "base/procfs.h"
#include "base/system.h"
#include "base/text.h"
#include "target/status.h"

/*
 * What each piece of work costs, as a multiple of a unit cost. docs/overhead.md says how these were
 * measured.
 */
#define RECORDS_PER_RECORD 0.5
#define RECORDS_PER_SAMPLE 1.0 /* on top of its record */
#define RECORDS_PER_STACK 6.0
#define RECORDS_PER_SWITCH 0.8 /* while the kernel looks for events at each one */
/* At each switch in a skipped stretch, for the tracepoints that stay registered. */
#define RECORDS_PER_SKIPPED_SWITCH 0.15
#define INTERRUPTS_PER_TIMER 0.3 /* to stop a thread's clock at a switch, and to start it again */
#define INTERRUPTS_PER_OBSERVATION 6.0
#define RECORDS_PER_TRAP 4.0 /* at a uprobe */
#define RECORDS_PER_COPIED_KIB 0.3
/* lanetop's own share of the work on a record. */
#define OWN_RECORDS_PER_RECORD 1.5
#define OWN_RECORDS_PER_STACK 40.0
/* Between records that are this far apart, the program has pushed the kernel's data out of the
 * caches. Work then costs this many times as much. */
#define WARM_UNTIL_NS (10.0 * US)
#define COLD_AFTER_NS (50.0 * US)
#define COLD_FACTOR 3.0
/* On whole CPUs there are fewer records for each switch, and they bear all of its cache misses. */
#define COLD_FACTOR_ON_CPUS 6.0
/*
 * Threads whose slices are this short wait for each other, so delaying one delays them all. Such a
 * target loses this multiple of the time for which lanetop keeps any thread from a CPU.
 */
#define COUPLED_SLICE_NS (200.0 * US)
#define COUPLED_FACTOR 1.5
/* With fewer records a second than this, it does not matter how busy the machine is. */
#define FEW_PER_SECOND 1200
/* While the target loses more than this share, the unit costs are measured up to so many times. */
#define COSTLY_SHARE 0.03
#define MOST_MEASUREMENTS 4

struct thread_totals {
	double cpu_ns, switches;
};

/* Only the threads that have had a record are read. Any other is caught up with when it has one. */
static struct thread_totals read_threads(const struct meter *meter)
{
	struct thread_totals totals = { 0 };
	struct target *target = meter->context->target;
	MAP_EACH_POINTER(struct thread, thread, &target->threads) {
		struct lanetop_task_status status;
		if (!thread->has_new_records ||
		    target_status(target, thread, LANETOP_STATUS_TIMES, &status) != 0)
			continue;
		if (thread->metered_switches || thread->start_ns > meter->context->from_ns) {
			totals.cpu_ns += (double)(status.running_ns - thread->metered_ns);
			totals.switches += (double)(status.switches - thread->metered_switches);
		}
		thread->has_new_records = false;
		thread->metered_ns = status.running_ns;
		thread->metered_switches = status.switches;
	}
	return totals;
}

static struct machine_totals read_machine(void)
{
	SCOPED(buffer_free) struct buffer file = { 0 };
	file_read(AT_FDCWD, "/proc/stat", MIB, &file);
	const char *text = buffer_text(&file);
	const char *switches = strstr(text, "\nctxt ");
	return (struct machine_totals){ (double)procfs_parse_machine_time(text).busy_ns,
					switches ? strtod(switches + strlen("\nctxt "), NULL) : 0 };
}

void meter_start(struct meter *meter, int64_t now_ns)
{
	events_take_work(meter->events);
	meter->read_ns = now_ns;
	meter->own_cpu_ns = clock_own_cpu_ns();
	meter->machine = read_machine();
}

/* Returns what the machine has done since the last reading, or zeros. */
static struct machine_totals machine_change(struct meter *meter, bool matters)
{
	struct machine_totals before = meter->machine;
	meter->machine = matters ? read_machine() : (struct machine_totals){ 0 };
	if (!before.switches || !meter->machine.switches)
		return (struct machine_totals){ 0 };
	return (struct machine_totals){ meter->machine.busy_ns - before.busy_ns,
					meter->machine.switches - before.switches };
}

/* Other work on the machine can double one measurement, but cannot make it too low. */
static void measure_costs(struct meter *meter)
{
	if (meter->measurements && (!meter->was_costly || meter->measurements == MOST_MEASUREMENTS))
		return;
	struct unit_costs now = unit_costs_measure();
	struct unit_costs before = meter->measurements++ ? meter->costs : now;
	meter->costs = (struct unit_costs){ fmin(before.record_ns, now.record_ns),
					    fmin(before.interrupt_ns, now.interrupt_ns) };
}

static double coldness(struct thread_totals threads, double factor)
{
	double part = (threads.cpu_ns / fmax(threads.switches, 1) - WARM_UNTIL_NS) /
		      (COLD_AFTER_NS - WARM_UNTIL_NS);
	return 1 + (factor - 1) * CLAMP(part, 0, 1);
}

static double kernel_cost_ns(struct unit_costs costs, const struct event_work *work, double cold)
{
	double records = RECORDS_PER_RECORD * (double)work->records +
			 RECORDS_PER_SAMPLE * (double)work->samples;
	double stack_records = RECORDS_PER_STACK * (double)work->stacks +
			       RECORDS_PER_TRAP * (double)work->traps +
			       RECORDS_PER_COPIED_KIB * (double)work->copied_bytes / KIB;
	double interrupts =
		(double)work->interrupts + INTERRUPTS_PER_OBSERVATION * (double)work->observed;
	return (records * cold + stack_records) * costs.record_ns + interrupts * costs.interrupt_ns;
}

static double own_work(const struct event_work *work)
{
	return OWN_RECORDS_PER_RECORD * (double)work->records +
	       OWN_RECORDS_PER_STACK * (double)work->stacks;
}

static double switch_cost_ns(const struct meter *meter, double cold)
{
	struct event_plan plan = events_plan(meter->events);
	bool has_context = meter->context->attachment == ATTACHED_TO_THREADS &&
			   events_slow_every_switch(meter->events);
	/* A timer costs little if one thread hands its CPU straight to another. */
	double timers = events_have_thread_timer(meter->events) * (cold - 1) / (COLD_FACTOR - 1);
	double records = has_context * RECORDS_PER_SWITCH * cold +
			 (plan.is_skipping && plan.is_on_cpus) * RECORDS_PER_SKIPPED_SWITCH;
	return records * meter->costs.record_ns +
	       timers * INTERRUPTS_PER_TIMER * meter->costs.interrupt_ns;
}

struct meter_reading meter_read(struct meter *meter, int64_t now_ns)
{
	const struct perf_context *context = meter->context;
	struct machine_work all_work = events_take_work(meter->events);
	const struct event_work *work = all_work.of_target;
	double length_ns = (double)MAX(now_ns - meter->read_ns, 1);
	double own_ns = (double)(clock_own_cpu_ns() - meter->own_cpu_ns);
	double records = 0;
	double sampled_ns = 0;
	for (size_t kind = 0; kind < WORK_KINDS; kind++) {
		records += (double)(work[kind].records + all_work.of_others[kind].records);
		sampled_ns = fmax(sampled_ns, (double)work[kind].clock_ns);
	}
	measure_costs(meter);

	struct thread_totals threads =
		context->target->scope ? (struct thread_totals){ 0 } : read_threads(meter);
	struct machine_totals machine = machine_change(
		meter, records + threads.switches > FEW_PER_SECOND * length_ns / (double)SECOND);
	if (context->target->scope)
		threads = (struct thread_totals){ machine.busy_ns, machine.switches / 2 };
	/* Threads that have ended since the last reading are known only from their samples. */
	threads.cpu_ns = fmax(threads.cpu_ns, sampled_ns);
	/* This is the chance that other threads want all CPUs at a moment when lanetop has one. */
	double cpus = (double)context->cpus.count;
	double busy = fmax(machine.busy_ns - own_ns, threads.cpu_ns) / length_ns / cpus;
	double crowding = pow(fmin(busy, 1), cpus);
	/* lanetop's time, and that of other programs' records, is then lost by all programs alike.
	 */
	double share_of_others = crowding * threads.cpu_ns / fmax(busy * length_ns * cpus, 1);

	double cold = coldness(threads, events_plan(meter->events).is_on_cpus ? COLD_FACTOR_ON_CPUS
									      : COLD_FACTOR);
	double whole_ns = fmax(threads.cpu_ns + own_ns * crowding, length_ns);
	double coupling = fmin(threads.switches * COUPLED_SLICE_NS / fmax(threads.cpu_ns, 1), 1);
	double lost_per_own =
		coupling * crowding * COUPLED_FACTOR + (1 - coupling) * share_of_others;
	double lost_ns = own_ns * lost_per_own +
			 threads.switches * switch_cost_ns(meter, coldness(threads, COLD_FACTOR));
	struct meter_reading reading = {
		(int64_t)length_ns,
		.switches_per_second = threads.switches * (double)SECOND / length_ns,
		.share_of_switches = machine.switches > 0 ? threads.switches / machine.switches : 0
	};
	for (size_t kind = 0; kind < WORK_KINDS; kind++) {
		double kernel_ns = kernel_cost_ns(meter->costs, &work[kind], cold) +
				   kernel_cost_ns(meter->costs, &all_work.of_others[kind], cold) *
					   share_of_others;
		double own_part_ns = fmin(own_work(&work[kind]) * meter->costs.record_ns, own_ns);
		own_ns -= own_part_ns;
		lost_ns += kernel_ns;
		reading.lost_by_kind[kind] = (kernel_ns + own_part_ns * lost_per_own) / whole_ns;
	}
	reading.lost = lost_ns / whole_ns;
	meter->was_costly = reading.lost > COSTLY_SHARE;
	meter->read_ns = now_ns;
	meter->own_cpu_ns = clock_own_cpu_ns();
	return reading;
}
