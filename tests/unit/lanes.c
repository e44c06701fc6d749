/* The cursor of a live screen, while the order of the lanes changes. */
#include "tui/lanes/lanes.h"
#include "store/apply.h"
#include "tests/unit/unit.h"

#define HEIGHT 40

enum {
	PROCESS = 1,
	FIRST_THREAD,
	SECOND_THREAD
};

struct fixture {
	struct store *store;
	struct query query;
	struct selection selection;
	struct lanes *lanes;
};

/* Lets one thread run for ten seconds, while the other one waits for a CPU. */
static void run(struct fixture *fixture, uint32_t running)
{
	int64_t from_ns = fixture->store->end_ns;
	SCOPED(batch_free) struct batch batch = { .end_ns = from_ns + 10 * SECOND };
	for (uint32_t id = FIRST_THREAD; id <= SECOND_THREAD; id++) {
		struct row row = { from_ns,
				   .state = id == running ? STATE_RUNNING : STATE_RUNNABLE };
		batch_add_row(&batch, id, &row, NULL);
	}
	store_apply(fixture->store, &batch);
	viewport_update(&fixture->selection.view, (struct time_span){ 0, batch.end_ns }, 80);
}

static uint32_t current_after_build(const struct fixture *fixture, bool is_for_drawing)
{
	lanes_build(fixture->lanes, HEIGHT, is_for_drawing);
	return lanes_current(fixture->lanes)->task->def.id;
}

static int start(void **state)
{
	struct fixture *fixture = *state = calloc(1, sizeof(*fixture));
	if (!fixture)
		return -1;
	SCOPED(batch_free) struct batch batch = { 0 };
	assert_int_equal(store_new(&(struct store_options){ 0 }, &fixture->store), 0);
	batch_add_string(&batch, 1, LANETOP_ROLE_STATE);
	BATCH_ADD(&batch, tasks,
		  (struct task_def){ PROCESS, PROCESS, FIRST_THREAD, .end_ns = FOREVER });
	for (uint32_t id = FIRST_THREAD; id <= SECOND_THREAD; id++) {
		BATCH_ADD(&batch, tasks,
			  (struct task_def){ id, PROCESS, FIRST_THREAD, (int32_t)id,
					     .end_ns = FOREVER });
		BATCH_ADD(&batch, tracks,
			  (struct track_def){ id, LANETOP_TRACK_SLICES, .task = id, .role = 1 });
	}
	store_apply(fixture->store, &batch);
	selection_init(&fixture->selection, &fixture->query);
	fixture->lanes = lanes_new(fixture->store, &fixture->selection);
	run(fixture, FIRST_THREAD);
	assert_int_equal(current_after_build(fixture, true), FIRST_THREAD);
	return 0;
}

static int finish(void **state)
{
	struct fixture *fixture = *state;
	lanes_free(fixture->lanes);
	selection_free(&fixture->selection);
	store_free(fixture->store);
	free(fixture);
	return 0;
}

static void a_key_acts_on_the_lane_that_was_drawn(void **state)
{
	run(*state, SECOND_THREAD);
	assert_int_equal(current_after_build(*state, false), FIRST_THREAD);
	assert_int_equal(current_after_build(*state, true), SECOND_THREAD);
}

static void the_cursor_stays_on_a_lane_that_was_unfolded(void **state)
{
	struct fixture *fixture = *state;
	assert_true(lanes_act(fixture->lanes, ACTION_EXPAND));
	run(fixture, SECOND_THREAD);
	assert_int_equal(current_after_build(fixture, true), FIRST_THREAD);
}

GROUP(lanes, cmocka_unit_test_setup_teardown(a_key_acts_on_the_lane_that_was_drawn, start, finish),
      cmocka_unit_test_setup_teardown(the_cursor_stays_on_a_lane_that_was_unfolded, start, finish));
