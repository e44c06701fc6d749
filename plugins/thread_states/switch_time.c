/* Compares a thread's slices with its file schedstat. */
#include "switch_time.h"

#include "base/system.h"

#define SWITCHES_FOR_FIRST_READINGS 4
#define SWITCHES_FOR_LATER_READINGS 32
/*
 * The kernel updates its figure at a switch and at a tick. So a reading is of no use if it was made
 * long into a slice, or if its own time is uncertain.
 */
#define LARGEST_ERROR_NS (200 * US)
#define SMALLEST_STEP_NS (100 * US)
#define LONGEST_DELAY_NS (500 * MS)

void switch_time_begin(struct switch_time *time)
{
	time->has_baseline = true;
}

/* The switches that no two readings enclose are taken to cost as much as the others. */
static int64_t estimate_ns(const struct switch_time *time, struct switch_count count)
{
	double each_ns = (double)time->measured_ns / (double)MAX(time->measured_switches, 1);
	return CLAMP(llround(each_ns * (double)count.switches), 0, count.gaps_ns);
}

/* Each switch is priced once, so a later change in their cost stays where it happened. */
static void settle_switches(struct switch_time *time, int64_t difference_ns)
{
	if (time->has_baseline) {
		struct switch_count measured = time->since_baseline;
		int64_t step_ns = MIN(difference_ns - time->baseline_ns, measured.gaps_ns);
		time->measured_ns += step_ns;
		time->measured_switches += measured.switches;
		time->settled_ns += step_ns;
		time->unsettled.switches -= measured.switches;
		time->unsettled.gaps_ns -= measured.gaps_ns;
	}
	if (time->measured_switches) {
		time->settled_ns += estimate_ns(time, time->unsettled);
		time->unsettled = (struct switch_count){ 0 };
	}
}

static void settle_reading(struct switch_time *time, int64_t time_ns)
{
	if (!time->read_at_ns || time_ns < time->read_at_ns)
		return;
	int64_t open_ns = time->running_since_ns ? time->read_at_ns - time->running_since_ns : 0;
	int64_t read_at_ns = time->read_at_ns;
	time->read_at_ns = 0;
	if (open_ns > LARGEST_ERROR_NS)
		return;
	int64_t difference_ns = time->read_ns - time->ran_ns;
	settle_switches(time, difference_ns);
	time->has_baseline = true;
	time->baseline_ns = difference_ns;
	time->baseline_at_ns = read_at_ns;
	time->since_baseline = (struct switch_count){ 0 };
}

static void on_switch(struct switch_time *time, bool is_switch_in, int64_t time_ns)
{
	settle_reading(time, time_ns);
	/* If a slice's start or end was not seen, the kernel's figure has time that we lack. */
	if (is_switch_in == (time->running_since_ns != 0))
		time->has_baseline = false;
	else if (!is_switch_in)
		time->ran_ns += time_ns - time->running_since_ns;
	time->running_since_ns = is_switch_in ? time_ns : 0;
	time->emitted_at_ns = time->emitted_at_ns ? time->emitted_at_ns : time_ns;
}

static void count_switch(struct switch_count *count, int64_t gap_ns)
{
	count->switches++;
	count->gaps_ns += CLAMP(gap_ns, 0, SECOND);
}

void switch_time_on_switch_in(struct switch_time *time, int64_t time_ns, int64_t gap_ns)
{
	on_switch(time, true, time_ns);
	time->switches++;
	count_switch(&time->unsettled, gap_ns);
	count_switch(&time->since_baseline, gap_ns);
}

void switch_time_on_switch_out(struct switch_time *time, int64_t time_ns)
{
	on_switch(time, false, time_ns);
}

void switch_time_forget(struct switch_time *time)
{
	time->has_baseline = false;
	time->read_at_ns = time->running_since_ns = 0;
	time->switches_at_read = time->switches;
}

void switch_time_read(struct switch_time *time, const struct lanetop_host *host,
		      const struct lanetop_tasks *tasks)
{
	int64_t due =
		time->measured_switches ? SWITCHES_FOR_LATER_READINGS : SWITCHES_FOR_FIRST_READINGS;
	if (time->read_at_ns || time->switches - time->switches_at_read < due)
		return;
	struct lanetop_task_status status = { .size = sizeof(status) };
	int64_t before_ns = clock_now_ns();
	int err = tasks->status(host, time->task, LANETOP_STATUS_TIMES, &status);
	int64_t after_ns = clock_now_ns();
	time->switches_at_read = time->switches;
	if (err || !status.running_ns || after_ns - before_ns > LARGEST_ERROR_NS)
		return;
	time->read_at_ns = after_ns;
	time->read_ns = status.running_ns;
}

static void emit_total(struct switch_time *time, const struct lanetop_host *host, int64_t total_ns,
		       int64_t time_ns)
{
	if (total_ns - time->emitted_ns < SMALLEST_STEP_NS || time_ns <= time->emitted_at_ns)
		return;
	if (!time->track)
		time->track = DECLARE_TRACK(host, LANETOP_TRACK_TOTAL, "switching time",
					    .role = LANETOP_ROLE_SWITCHING, .unit = "ns",
					    .task = time->task);
	/* The host needs the earlier total as well, at first and after a pause. */
	emit_counter(host, time->track, time->emitted_at_ns, (double)time->emitted_ns);
	emit_counter(host, time->track, time_ns, (double)total_ns);
	time->emitted_ns = total_ns;
	time->emitted_at_ns = time_ns;
}

void switch_time_emit(struct switch_time *time, const struct lanetop_host *host, int64_t time_ns)
{
	settle_reading(time, time_ns);
	emit_total(time, host, time->settled_ns + estimate_ns(time, time->unsettled), time_ns);
}

/*
 * The cost of a switch can fall at any time, as when a BPF program begins to report the switches,
 * and a total cannot be taken back. So the switches that a reading will soon cover wait for it.
 */
void switch_time_update(struct switch_time *time, const struct lanetop_host *host, int64_t time_ns)
{
	settle_reading(time, time_ns);
	bool awaits_reading = time->read_at_ns || time->switches - time->switches_at_read >=
							  SWITCHES_FOR_LATER_READINGS;
	if (awaits_reading && time->has_baseline &&
	    time_ns - time->baseline_at_ns < LONGEST_DELAY_NS)
		emit_total(time, host, time->settled_ns, time->baseline_at_ns);
	else
		switch_time_emit(time, host, time_ns);
}
