/*
 * The thread-state machine: each test submits events, and compares the rows of the tracks as text.
 */
#include "ingest/thread_state.h"

#include <math.h>

#include "tests/unit/unit.h"

#define ESTIMATED_OFF_CPU (1U << STATE_RUNNABLE | 1U << STATE_SLEEPING | 1U << STATE_BLOCKED)

/* The ids of the two threads. A thread's tid is 100 more. */
enum {
	A = 1,
	B = 2
};

struct run {
	struct symbol_paths paths;
	struct store *store;
	struct journal *journal;
	struct tracks *tracks;
	struct lanetop_state_machine *machine;
};

/* Times are in microseconds. */
#define SUBMIT(run, time_us, event_type, task_id, ...)                                           \
	thread_state_submit((run)->machine,                                                      \
			    &(struct lanetop_thread_event){ .type = LANETOP_THREAD_##event_type, \
							    .time_ns = (time_us)*US,             \
							    .task = task_id,                     \
							    __VA_ARGS__ })

static void begin(struct run *run, uint32_t estimated, uint32_t cpus)
{
	*run = (struct run){ .paths = { "", "", false } };
	assert_int_equal(store_new(&(struct store_options){ .limit_bytes = 64 * MIB }, &run->store),
			 0);
	assert_int_equal(journal_new(run->store, &run->paths, &run->journal), 0);
	journal_set_origin(run->journal, 0);
	run->tracks = tracks_new(run->journal);
	run->machine = thread_state_new(run->tracks, journal_string(run->journal, "test"),
					estimated, cpus);
	for (uint32_t task = A; task <= B; task++)
		tracks_add_task(run->tracks, task);
	SUBMIT(run, 0, FOUND, A, .tid = 101);
}

static void end(struct run *run)
{
	thread_state_free(run->machine);
	tracks_free(run->tracks);
	journal_free(run->journal);
	store_free(run->store);
}

static void describe(struct buffer *text, const struct row *row)
{
	static const char *const names[] = { "wait",     "running", "runnable",
					     "sleeping", "blocked", "-" };
	buffer_printf(text, "%s%d %s", text->size ? ", " : "", (int)(row->time_ns / US),
		      names[row->state]);
	if (row->cpu >= 0)
		buffer_printf(text, " cpu%d", row->cpu);
	if (row->tid)
		buffer_printf(text, " tid%d", row->tid);
	if (!isnan(row->value))
		buffer_printf(text, " priority%g", row->value);
	if (row->stack)
		buffer_printf(text, " stack%u", row->stack);
}

/* Flushes the machine first. An `expected` of NULL means that the track must not exist. */
static void assert_rows(struct run *run, const char *name, uint32_t task, const char *expected)
{
	SUBMIT(run, 0, FLUSH, 0);
	uint32_t name_id = journal_string(run->journal, name);
	const struct batch *batch = journal_batch(run->journal);
	uint32_t track = 0;
	VEC_EACH(def, &batch->tracks)
		if (def->name == name_id && def->task == task)
			track = def->id;
	assert_int_equal(track != 0, expected != NULL);
	struct buffer text = { 0 };
	VEC_EACH(row, &batch->rows)
		if (row->track == track)
			describe(&text, &row->row);
	assert_string_equal(buffer_text(&text), expected ? expected : "");
	buffer_free(&text);
}

TEST(a_thread_goes_from_its_birth_to_its_end)
{
	struct run run;
	begin(&run, 0, 0);
	SUBMIT(&run, 10, BORN, B, .tid = 102, .by_tid = 101);
	SUBMIT(&run, 20, SWITCH_IN, B, .cpu = 1);
	SUBMIT(&run, 30, SWITCH_OUT, B, .state = STATE_RUNNABLE);
	SUBMIT(&run, 40, SWITCH_IN, B, .cpu = 0);
	SUBMIT(&run, 50, SWITCH_OUT, B);
	SUBMIT(&run, 60, WAKE_UP, B, .by_tid = 7);
	SUBMIT(&run, 70, SWITCH_IN, B, .cpu = 1);
	SUBMIT(&run, 80, END, B);
	SUBMIT(&run, 90, SWITCH_IN, B, .cpu = 1);
	assert_rows(&run, "state", B,
		    "10 runnable tid101, 20 running cpu1, 30 runnable, 40 running cpu0, 50 "
		    "sleeping, 60 runnable tid7, 70 running cpu1, 80 -");
	assert_rows(&run, "cpu0", 0, "40 running cpu0 tid102, 50 -");
	assert_rows(&run, "cpu1", 0, "20 running cpu1 tid102, 30 -, 70 running cpu1 tid102, 80 -");
	assert_null(thread_state_slice(run.machine, B));
	end(&run);
}

TEST(a_wake_up_before_its_switch_out_is_kept)
{
	struct run run;
	begin(&run, 0, 0);
	SUBMIT(&run, 0, SWITCH_IN, A);
	SUBMIT(&run, 10, WAKE_UP, A, .by_tid = 7);
	SUBMIT(&run, 500, SWITCH_OUT, A, .state = STATE_BLOCKED);
	SUBMIT(&run, 900, SWITCH_IN, A);
	SUBMIT(&run, 910, SWITCH_OUT, A);
	SUBMIT(&run, 920, SWITCH_IN, A);
	assert_rows(&run, "state", A,
		    "0 running cpu0, 500 runnable tid7, 900 running cpu0, 910 sleeping, 920 "
		    "running cpu0");
	end(&run);
}

TEST(an_early_wake_up_is_kept_across_a_flush)
{
	struct run run;
	begin(&run, 0, 0);
	SUBMIT(&run, 0, SWITCH_IN, A);
	SUBMIT(&run, 10, WAKE_UP, A, .by_tid = 7);
	SUBMIT(&run, 12, SWITCH_OUT, A);
	/* The wake-up may have been for a sleep that never began, so this one must show meanwhile.
	 */
	assert_rows(&run, "state", A, "0 running cpu0, 12 sleeping");
	SUBMIT(&run, 900, SWITCH_IN, A);
	assert_rows(&run, "state", A,
		    "0 running cpu0, 12 sleeping, 12 runnable tid7, 900 running cpu0");
	end(&run);
}

TEST(a_later_wake_up_replaces_an_early_one)
{
	struct run run;
	begin(&run, 0, 0);
	SUBMIT(&run, 0, SWITCH_IN, A);
	SUBMIT(&run, 10, WAKE_UP, A, .by_tid = 7);
	SUBMIT(&run, 12, SWITCH_OUT, A);
	SUBMIT(&run, 30, WAKE_UP, A, .by_tid = 8);
	SUBMIT(&run, 35, WAKE_UP, A, .by_tid = 9);
	SUBMIT(&run, 40, SWITCH_IN, A);
	assert_rows(&run, "state", A,
		    "0 running cpu0, 12 sleeping, 30 runnable tid8, 40 running cpu0");
	end(&run);
}

TEST(once_a_wake_up_was_missing_an_old_one_does_not_make_a_sleep_runnable)
{
	struct run run;
	begin(&run, 0, 0);
	SUBMIT(&run, 0, SWITCH_IN, A);
	SUBMIT(&run, 10, SWITCH_OUT, A);
	SUBMIT(&run, 20, SWITCH_IN, A);
	SUBMIT(&run, 30, WAKE_UP, A, .by_tid = 7);
	SUBMIT(&run, 500, SWITCH_OUT, A);
	SUBMIT(&run, 9000, SWITCH_IN, A);
	assert_rows(
		&run, "state", A,
		"0 running cpu0, 10 sleeping, 20 running cpu0, 500 sleeping, 9000 running cpu0");
	end(&run);
}

TEST(a_source_that_misses_wake_ups_keeps_only_those_just_before_the_switch)
{
	struct run run;
	begin(&run, ESTIMATED_OFF_CPU, 0);
	SUBMIT(&run, 0, SWITCH_IN, A);
	SUBMIT(&run, 10, WAKE_UP, A, .by_tid = 7);
	SUBMIT(&run, 12, SWITCH_OUT, A);
	SUBMIT(&run, 40, SWITCH_IN, A);
	SUBMIT(&run, 50, WAKE_UP, A, .by_tid = 7);
	SUBMIT(&run, 500, SWITCH_OUT, A);
	SUBMIT(&run, 900, SWITCH_IN, A);
	assert_rows(&run, "state", A,
		    "0 running cpu0, 12 runnable tid7, 40 running cpu0, 500 sleeping, 900 running "
		    "cpu0");
	end(&run);
}

TEST(the_first_event_shows_what_an_unknown_state_was)
{
	static const struct {
		struct lanetop_thread_event event;
		const char *rows;
	} cases[] = {
		{ { .type = LANETOP_THREAD_SWITCH_OUT, .cpu = 1 }, "0 running cpu1, 10 sleeping" },
		{ { .type = LANETOP_THREAD_SWITCH_IN }, "10 running cpu0" },
		{ { .type = LANETOP_THREAD_SWITCH_IN, .state = STATE_RUNNABLE },
		  "0 runnable, 10 running cpu0" },
		{ { .type = LANETOP_THREAD_WAKE_UP, .state = STATE_BLOCKED },
		  "0 blocked, 10 runnable" },
		{ { .type = LANETOP_THREAD_SEEN, .state = STATE_RUNNING, .cpu = -1 }, "0 running" },
		{ { .type = LANETOP_THREAD_END }, NULL },
		{ { .type = 1000, .state = STATE_RUNNING }, NULL },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct run run;
		struct lanetop_thread_event event = cases[i].event;
		event.task = A;
		event.time_ns = 10 * US;
		begin(&run, 0, 0);
		thread_state_submit(run.machine, &event);
		assert_rows(&run, "state", A, cases[i].rows);
		end(&run);
	}
}

TEST(a_loss_leaves_a_hole_and_no_guess)
{
	struct run run;
	begin(&run, 0, 0);
	SUBMIT(&run, 0, SWITCH_IN, A);
	SUBMIT(&run, 5, WAKE_UP, A, .by_tid = 7);
	SUBMIT(&run, 8, LEAVING, A, .state = STATE_BLOCKED, .stack = 3);
	SUBMIT(&run, 10, LOSS, 0, .until_ns = 50 * US);
	SUBMIT(&run, 20, SWITCH_OUT, A);
	SUBMIT(&run, 30, BORN, B, .tid = 102, .by_tid = 101);
	SUBMIT(&run, 60, SWITCH_OUT, A, .cpu = 1);
	SUBMIT(&run, 70, SWITCH_IN, A);
	SUBMIT(&run, 80, SEEN, B, .state = STATE_SLEEPING);
	SUBMIT(&run, 90, SEEN, B, .state = STATE_RUNNING);
	assert_rows(&run, "state", A,
		    "0 running cpu0, 10 -, 50 running cpu1, 60 sleeping, 70 running cpu0");
	assert_rows(&run, "state", B, "50 sleeping");
	assert_rows(&run, "other", A, NULL);
	end(&run);
}

TEST(leaving_gives_the_next_switch_its_state_priority_and_stack)
{
	struct run run;
	begin(&run, 0, 0);
	SUBMIT(&run, 0, SWITCH_IN, A);
	SUBMIT(&run, 8, LEAVING, A, .stack = 3);
	SUBMIT(&run, 9, LEAVING, A, .state = STATE_BLOCKED, .priority = 0,
	       .flags = LANETOP_THREAD_HAS_PRIORITY);
	SUBMIT(&run, 10, SWITCH_OUT, A);
	SUBMIT(&run, 20, WAKE_UP, A);
	SUBMIT(&run, 30, SWITCH_IN, A);
	SUBMIT(&run, 39, LEAVING, A, .state = STATE_SLEEPING, .stack = 4);
	SUBMIT(&run, 40, SWITCH_OUT, A, .state = STATE_RUNNABLE);
	SUBMIT(&run, 50, SWITCH_IN, A);
	SUBMIT(&run, 60, SWITCH_OUT, A, .flags = LANETOP_THREAD_EXITING);
	assert_rows(
		&run, "state", A,
		"0 running cpu0 priority0, 10 blocked priority0, 20 runnable priority0, 30 running "
		"cpu0 priority0, 40 runnable priority0, 50 running cpu0 priority0, 60 -");
	assert_rows(&run, "other", A, "8 wait stack3, 30 -");
	assert_rows(&run, "preempted", A, "39 wait stack4, 50 -");
	end(&run);
}

TEST(a_polled_kind_of_sleep_corrects_a_slice_only_until_it_is_emitted)
{
	struct run run;
	begin(&run, ESTIMATED_OFF_CPU, 0);
	SUBMIT(&run, 10, SWITCH_OUT, A);
	SUBMIT(&run, 15, SLEEP_KIND, A, .state = STATE_BLOCKED);
	SUBMIT(&run, 20, SWITCH_IN, A);
	SUBMIT(&run, 30, SWITCH_OUT, A);
	assert_false(thread_state_slice(run.machine, A)->is_emitted);
	SUBMIT(&run, 35, FLUSH, 0);
	SUBMIT(&run, 40, SLEEP_KIND, A, .state = STATE_SLEEPING);
	assert_rows(&run, "state", A,
		    "0 running cpu0, 10 blocked, 20 running cpu0, 30 blocked, 40 sleeping");
	end(&run);
}

TEST(polled_threads_follow_each_other_on_a_cpu)
{
	struct run run;
	begin(&run, ESTIMATED_OFF_CPU | 1U << STATE_RUNNING, 2);
	SUBMIT(&run, 0, FOUND, B, .tid = 102);
	SUBMIT(&run, 0, POLLED, A, .state = STATE_RUNNING);
	SUBMIT(&run, 30, POLLED, A, .state = STATE_RUNNING);
	SUBMIT(&run, 60, POLLED, A, .state = STATE_SLEEPING);
	SUBMIT(&run, 0, USED_CPU, A, .until_ns = 100 * US, .running_ns = 60 * US);
	SUBMIT(&run, 0, USED_CPU, B, .until_ns = 100 * US, .running_ns = 60 * US);
	SUBMIT(&run, 0, USED_CPU, A, .until_ns = 100 * US, .running_ns = 10 * US);
	assert_rows(&run, "state", A, "0 running cpu0, 60 sleeping");
	assert_rows(&run, "state", B, "");
	assert_rows(&run, "cpu0", 0, "0 running cpu0 tid101, 60 -, 60 running cpu0 tid102, 100 -");
	assert_rows(&run, "cpu1", 0, "");
	end(&run);
}

TEST(a_missed_switch_out_does_not_end_another_threads_turn)
{
	struct run run;
	begin(&run, 0, 0);
	SUBMIT(&run, 0, FOUND, B, .tid = 102);
	SUBMIT(&run, 10, SWITCH_IN, A);
	SUBMIT(&run, 20, SWITCH_IN, B);
	SUBMIT(&run, 15, END, A);
	SUBMIT(&run, 30, SWITCH_OUT, B);
	assert_rows(&run, "cpu0", 0, "10 running cpu0 tid101, 20 running cpu0 tid102, 30 -");
	end(&run);
}

GROUP(thread_state, cmocka_unit_test(a_thread_goes_from_its_birth_to_its_end),
      cmocka_unit_test(a_wake_up_before_its_switch_out_is_kept),
      cmocka_unit_test(an_early_wake_up_is_kept_across_a_flush),
      cmocka_unit_test(a_later_wake_up_replaces_an_early_one),
      cmocka_unit_test(once_a_wake_up_was_missing_an_old_one_does_not_make_a_sleep_runnable),
      cmocka_unit_test(a_source_that_misses_wake_ups_keeps_only_those_just_before_the_switch),
      cmocka_unit_test(the_first_event_shows_what_an_unknown_state_was),
      cmocka_unit_test(a_loss_leaves_a_hole_and_no_guess),
      cmocka_unit_test(leaving_gives_the_next_switch_its_state_priority_and_stack),
      cmocka_unit_test(a_polled_kind_of_sleep_corrects_a_slice_only_until_it_is_emitted),
      cmocka_unit_test(polled_threads_follow_each_other_on_a_cpu),
      cmocka_unit_test(a_missed_switch_out_does_not_end_another_threads_turn));
