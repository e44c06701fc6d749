/* The switching time of a thread whose switches and whose kernel totals the test makes up. */
#include "plugins/thread_states/switch_time.h"

#include "tests/unit/unit.h"

#define SWITCHES 1000
#define SLICE_NS (10 * US)

struct run {
	struct switch_time time;
	int64_t now_ns, kernel_ns;
};

static double last_total_ns;

static uint32_t track(const struct lanetop_host *host, const struct lanetop_track *wanted)
{
	(void)host, (void)wanted;
	return 1;
}

static int32_t emit(const struct lanetop_host *host, const struct lanetop_record *record,
		    uint32_t count)
{
	(void)host, (void)count;
	last_total_ns = record->value;
	return 0;
}

static const struct lanetop_host host = { .track = track, .emit = emit };

static struct run begin(void)
{
	struct run run = { .now_ns = SECOND };
	switch_time_begin(&run.time);
	last_total_ns = 0;
	return run;
}

/* Makes some switches and then a reading. Returns the switching time that this adds. */
static int64_t add_switches(struct run *run, int64_t cost_ns, int64_t gap_ns)
{
	for (int i = 0; i < SWITCHES; i++) {
		switch_time_on_switch_in(&run->time, run->now_ns += SLICE_NS, gap_ns);
		switch_time_on_switch_out(&run->time, run->now_ns += SLICE_NS);
		run->kernel_ns += SLICE_NS + cost_ns;
	}
	run->time.read_at_ns = run->now_ns;
	run->time.read_ns = run->kernel_ns;
	double before_ns = last_total_ns;
	switch_time_emit(&run->time, &host, run->now_ns);
	return llround(last_total_ns - before_ns);
}

TEST(switches_around_a_loss_are_priced_once)
{
	struct run run = begin();
	assert_int_equal(add_switches(&run, US, 5 * US), SWITCHES * US);
	switch_time_forget(&run.time);
	run.kernel_ns += SECOND;
	assert_int_equal(add_switches(&run, US, 5 * US), SWITCHES * US);
	for (int i = 0; i < 3; i++)
		assert_int_equal(add_switches(&run, 4 * US, 5 * US), SWITCHES * (4 * US));
}

TEST(switches_before_the_first_reading_cost_as_much_as_the_next)
{
	struct run run = begin();
	switch_time_forget(&run.time);
	assert_int_equal(add_switches(&run, US, 5 * US), 0);
	assert_int_equal(add_switches(&run, US, 5 * US), SWITCHES * (2 * US));
}

TEST(switching_time_fits_between_the_slices)
{
	struct run run = begin();
	assert_int_equal(add_switches(&run, 3 * US, US), SWITCHES * US);
	assert_int_equal(add_switches(&run, US, 0), 0);
	switch_time_forget(&run.time);
	assert_int_equal(add_switches(&run, US, 0), 0);
	assert_int_equal(add_switches(&run, US, 5 * US), SWITCHES * US);
}

GROUP(switch_time, cmocka_unit_test(switches_around_a_loss_are_priced_once),
      cmocka_unit_test(switches_before_the_first_reading_cost_as_much_as_the_next),
      cmocka_unit_test(switching_time_fits_between_the_slices));
