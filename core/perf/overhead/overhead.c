#include "perf/overhead/overhead.h"

#include "base/period.h"
#include "base/system.h"
#include "perf/events/attributes.h"
#include "perf/overhead/budget.h"

/* Readings come this often while nothing is skipped: at first, later, and for a whole machine. */
#define FIRST_READING_NS (50 * MS)
#define READING_NS (250 * MS)
#define WIDE_READING_NS SECOND
/* A sampled stretch and the skipped one after it take about this long together. */
#define CYCLE_NS (400 * MS)
#define SHORTEST_SAMPLED_NS (20 * MS)
/* A reading, or opening and closing the events, may use one part in this many of a CPU. */
#define DUTY 200
/*
 * Waits that began before a sampled stretch are not seen in it, and opening the events disturbs the
 * program. So estimates leave out one part in this many at the start of the stretch.
 */
#define WARM_UP_DIVISOR 4
/*
 * Events move to whole CPUs if the target makes this many switches a second, and this share of the
 * machine's. Leaving a CPU idle counts as one of the machine's, so a share of 1/2 can be all.
 */
#define MANY_SWITCHES 4000
#define LARGE_SHARE 0.125
#define SHORTEST_STAY_NS (3 * SECOND)
/* The user is told of a slowdown that has lasted this long. */
#define LASTING_NS (700 * MS)
#define NOTABLE_PCT 10
#define MOST_LOST_SHARE 0.9

struct overhead {
	const struct perf_context *context;
	struct events *events;
	struct clients *clients;
	struct meter meter;
	struct budget budget;
	double duty;
	bool may_move;
	int64_t reading_due_ns, stay_until_ns;

	int64_t due_ns;
	int64_t sampled_from_ns; /* the start of the newest sampled stretch */
	int64_t skipped_ns;      /* since the last reading */
	int64_t skipped_from_ns; /* the start of the newest skipped stretch */
	int64_t unannounced_ns;  /* the same, or INT64_MAX once the records have reached it */
	/* The CPU time for closing the events and opening them again, the last two times. */
	int64_t toggle_cost_ns, earlier_toggle_cost_ns;

	int64_t slow_for_ns;
	bool has_noted;
};

struct overhead *overhead_new(const struct perf_context *context, struct events *events,
			      struct clients *clients)
{
	const struct target *target = context->target;
	double pct = context->overhead_pct;
	return NEW(struct overhead, context, events, clients, .meter = { context, events },
		   .budget.limit = pct / (100 + pct), .duty = 1,
		   .may_move = context->may_use_whole_cpus &&
			       context->attachment == ATTACHED_TO_THREADS && target->inherit &&
			       !target->root_tids.count && !context->sampled_cpus,
		   .due_ns = INT64_MAX, .unannounced_ns = INT64_MAX);
}

void overhead_start(struct overhead *overhead, int64_t now_ns)
{
	meter_start(&overhead->meter, now_ns);
	overhead->reading_due_ns = now_ns + FIRST_READING_NS;
	overhead->sampled_from_ns = now_ns;
	overhead->skipped_ns = 0;
}

int64_t overhead_due_ns(const struct overhead *overhead)
{
	return overhead->due_ns;
}

bool overhead_is_skipping(const struct overhead *overhead)
{
	return events_plan(overhead->events).is_skipping;
}

static void tell_plugins(const struct overhead *overhead, uint32_t type, int64_t time_ns)
{
	clients_broadcast(overhead->clients, NULL, LANETOP_PERF_MAY_SKIP,
			  (struct lanetop_perf_record){ .type = type, .time_ns = time_ns });
}

static void note_if_slow(struct overhead *overhead, const struct meter_reading *reading, double pct)
{
	double limit_pct = overhead->context->overhead_pct;
	const struct budget *budget = &overhead->budget;
	bool is_slow = limit_pct
			       ? pct > limit_pct && budget->fixed + budget->samples > budget->limit
			       : pct > NOTABLE_PCT;
	overhead->slow_for_ns = is_slow ? overhead->slow_for_ns + reading->length_ns : 0;
	if (overhead->has_noted || overhead->slow_for_ns < LASTING_NS * (limit_pct ? 2 : 1))
		return;
	overhead->has_noted = true;
	if (limit_pct)
		perf_note(
			overhead->context, NULL,
			"Even the cheapest collection slows the program by about %.1f%%, which is "
			"over the budget of %g%%; lower -f, or choose fewer plugins.",
			pct, limit_pct);
	else
		perf_note(overhead->context, NULL,
			  "At times, collecting every event slows the program by about %.0f%%; "
			  "with --overhead 5, lanetop collects less and estimates the rest.",
			  pct);
}

static struct meter_reading take_reading(struct overhead *overhead, int64_t now_ns)
{
	const struct perf_context *context = overhead->context;
	struct meter_reading reading = meter_read(&overhead->meter, now_ns);
	double lost = fmin(reading.lost, MOST_LOST_SHARE);
	context->overhead(context->user, now_ns - reading.length_ns, lost);
	note_if_slow(overhead, &reading, 100 * lost / (1 - lost));
	return reading;
}

static bool should_be_on_cpus(struct overhead *overhead, const struct meter_reading *reading,
			      bool is_on_cpus, int64_t now_ns)
{
	/* The limits for staying are half as high as those for moving. */
	double ease = is_on_cpus ? 2 : 1;
	if (overhead->may_move && reading->switches_per_second * ease >= MANY_SWITCHES &&
	    reading->share_of_switches * ease >= LARGE_SHARE &&
	    (is_on_cpus || (overhead->may_move = attr_may_watch_cpus())))
		overhead->stay_until_ns = now_ns + SHORTEST_STAY_NS;
	return now_ns < overhead->stay_until_ns;
}

/* Returns the plan that suits the time since the last reading, and chooses the duty. */
static struct event_plan choose_plan(struct overhead *overhead, int64_t now_ns)
{
	int64_t before_ns = clock_thread_cpu_ns();
	struct event_plan plan = events_plan(overhead->events);
	struct meter_reading reading = take_reading(overhead, now_ns);
	double duty = 1 - (double)overhead->skipped_ns / (double)reading.length_ns;
	struct budget_choice choice =
		budget_choose(&overhead->budget, &reading, duty, plan.period_factor);
	overhead->duty = choice.duty;
	overhead->skipped_ns = 0;
	plan.period_factor = choice.period_factor;
	plan.is_on_cpus = should_be_on_cpus(overhead, &reading, plan.is_on_cpus, now_ns);

	/* The share of the switches is known only from the second busy reading on. */
	bool is_open = overhead->may_move && !reading.share_of_switches &&
		       reading.switches_per_second >= MANY_SWITCHES;
	int64_t period_ns = overhead->context->target->scope ? WIDE_READING_NS : READING_NS;
	period_ns = CLAMP((clock_thread_cpu_ns() - before_ns) * DUTY, period_ns, WIDE_READING_NS);
	overhead->reading_due_ns = now_ns + (is_open ? FIRST_READING_NS : period_ns);
	return plan;
}

/* A cost that comes only once, such as loading the BPF program, must not lengthen the cycle. */
static int64_t sampled_length_ns(const struct overhead *overhead)
{
	int64_t cost_ns = MIN(overhead->toggle_cost_ns, overhead->earlier_toggle_cost_ns);
	double cycle_ns = (double)MAX(CYCLE_NS, cost_ns * DUTY);
	return MAX((int64_t)(cycle_ns * overhead->duty), SHORTEST_SAMPLED_NS);
}

/* The length varies at random, so that the sampled stretches cannot fall in step with a program. */
static void begin_skipping(struct overhead *overhead, struct event_plan plan)
{
	const struct perf_context *context = overhead->context;
	int64_t before_ns = clock_thread_cpu_ns();
	int64_t planned_ns = sampled_length_ns(overhead);
	int64_t now_ns = overhead->skipped_from_ns = overhead->unannounced_ns = clock_now_ns();
	tell_plugins(overhead, LANETOP_PERF_SKIP_AHEAD, now_ns);
	plan.is_skipping = true;
	events_set_plan(overhead->events, plan);
	overhead->earlier_toggle_cost_ns = overhead->toggle_cost_ns;
	overhead->toggle_cost_ns = clock_thread_cpu_ns() - before_ns;
	int64_t sampled_ns = MIN(now_ns - overhead->sampled_from_ns, 2 * planned_ns);
	context->skipped(context->user, now_ns, sampled_ns - sampled_ns / WARM_UP_DIVISOR);
	double mean_ns = (double)planned_ns * (1 / overhead->duty - 1);
	overhead->due_ns = now_ns + period_next_wait_ns((int64_t)mean_ns + MS, (uint64_t)now_ns);
}

static void end_skipping(struct overhead *overhead, struct event_plan plan)
{
	int64_t before_ns = clock_thread_cpu_ns();
	plan.is_skipping = false;
	int64_t now_ns = overhead->sampled_from_ns = events_set_plan(overhead->events, plan);
	overhead_pass(overhead, now_ns);
	tell_plugins(overhead, LANETOP_PERF_SKIP_END, now_ns);
	overhead->context->skipped(overhead->context->user, now_ns, 0);
	overhead->toggle_cost_ns += clock_thread_cpu_ns() - before_ns;
	overhead->due_ns =
		overhead->duty < 1 ? clock_now_ns() + sampled_length_ns(overhead) : INT64_MAX;
}

void overhead_step(struct overhead *overhead, int64_t now_ns)
{
	if (now_ns < (overhead->due_ns == INT64_MAX ? overhead->reading_due_ns : overhead->due_ns))
		return;
	if (overhead_is_skipping(overhead)) {
		overhead->skipped_ns += now_ns - overhead->skipped_from_ns;
		end_skipping(overhead, choose_plan(overhead, now_ns));
	} else if (overhead->due_ns != INT64_MAX) {
		begin_skipping(overhead, events_plan(overhead->events));
	} else {
		struct event_plan plan = choose_plan(overhead, now_ns);
		if (overhead->duty < 1)
			begin_skipping(overhead, plan);
		else
			events_set_plan(overhead->events, plan);
	}
}

void overhead_pass(struct overhead *overhead, int64_t time_ns)
{
	if (time_ns < overhead->unannounced_ns)
		return;
	overhead->unannounced_ns = INT64_MAX;
	tell_plugins(overhead, LANETOP_PERF_SKIP_BEGIN, overhead->skipped_from_ns);
}

void overhead_stop_skipping(struct overhead *overhead)
{
	overhead->duty = 1;
	overhead->due_ns = INT64_MAX;
	if (!overhead_is_skipping(overhead))
		return;
	overhead->skipped_ns += clock_now_ns() - overhead->skipped_from_ns;
	end_skipping(overhead, events_plan(overhead->events));
}

void overhead_finish(struct overhead *overhead, int64_t time_ns)
{
	/* A run that is over before its first reading is not worth the measurement of the costs. */
	if (overhead->meter.measurements || time_ns >= overhead->reading_due_ns)
		take_reading(overhead, time_ns);
}
