/* A pipeline hands every item over once and in order, with or without its second thread. */
#include "base/threads/pipeline.h"
#include "tests/unit/unit.h"

struct job {
	int to_make, to_use;
	int made, used, out_of_order;
	int slots[PIPELINE_SLOTS];
};

static void make_numbers(void *user, struct pipeline *pipeline)
{
	struct job *job = user;
	while (job->made < job->to_make) {
		job->slots[pipeline_slot(pipeline)] = job->made++;
		if (!pipeline_pass(pipeline))
			return;
	}
}

static bool use_number(void *user, size_t slot)
{
	struct job *job = user;
	job->out_of_order += job->slots[slot] != job->used++;
	return job->used < job->to_use;
}

static void check_job(int to_make, int to_use)
{
	const char *thread_names[] = { "maker", NULL };
	for (size_t i = 0; i < COUNT_OF(thread_names); i++) {
		struct job job = { .to_make = to_make, .to_use = to_use };
		pipeline_run(&(struct pipeline_stages){ thread_names[i], make_numbers, use_number,
							&job });
		assert_int_equal(job.used, MIN(to_make, to_use));
		assert_int_equal(job.out_of_order, 0);
		assert_in_range(job.made, job.used, job.used + PIPELINE_SLOTS);
	}
}

TEST(a_pipeline_uses_every_item_in_order)
{
	check_job(0, INT_MAX);
	check_job(1, INT_MAX);
	check_job(200, INT_MAX);
}

TEST(a_pipeline_stops_making_items_that_are_not_wanted)
{
	check_job(INT_MAX, 1);
	check_job(INT_MAX, 50);
}

GROUP(base_pipeline, cmocka_unit_test(a_pipeline_uses_every_item_in_order),
      cmocka_unit_test(a_pipeline_stops_making_items_that_are_not_wanted));
