/* Which threads' wake-ups are left out. This process stands for another program. */
#include "perf/events/wake_filter.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/system.h"
#include "tests/unit/unit.h"

static const struct target tree = { .scope = SCOPE_TREE, .in_root_namespace = true };

static void wake(struct wake_filter *filter, int32_t tid, int times)
{
	while (times--)
		wake_filter_count(filter, tid);
}

static void assert_leaves_out(const struct wake_filter *filter, const char *format, int first,
			      int second)
{
	char text[WAKE_FILTER_TEXT_BYTES];
	char expected[WAKE_FILTER_TEXT_BYTES];
	wake_filter_format(filter, text);
	snprintf(expected, sizeof(expected), format, first, second);
	assert_string_equal(text, expected);
}

TEST(a_busy_thread_is_left_out_until_it_ends_or_joins_the_target)
{
	SCOPED(wake_filter_free) struct wake_filter filter = { 0 };
	struct target target = tree;
	pid_t child = fork();
	if (!child)
		_exit(pause());
	wake(&filter, getpid(), 1000);
	wake(&filter, child, 10);
	wake_filter_update(&filter, &target, SECOND);
	assert_leaves_out(&filter, "pid!=%d", getpid(), 0);
	wake(&filter, child, 1000);
	wake_filter_update(&filter, &target, 2 * SECOND);
	assert_leaves_out(&filter, "pid!=%d&&pid!=%d", getpid(), child);

	uint32_t version = filter.version;
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	wake_filter_update(&filter, &target, 2 * SECOND + MS);
	assert_leaves_out(&filter, "pid!=%d", getpid(), 0);
	map_set_pointer(&target.threads, (uint32_t)getpid(), &(struct thread){ 0 });
	wake_filter_update(&filter, &target, 2 * SECOND + 2 * MS);
	assert_leaves_out(&filter, "", 0, 0);
	assert_int_equal(filter.version, version + 2);
	map_free(&target.threads);
}

TEST(nothing_is_left_out_where_any_thread_could_be_the_targets)
{
	struct target targets[] = { tree, tree, tree };
	targets[0].in_root_namespace = false;
	targets[1].scope = SCOPE_CGROUP;
	targets[2].app.package = "org.example";
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		SCOPED(wake_filter_free) struct wake_filter filter = { 0 };
		wake(&filter, getpid(), 1000);
		wake_filter_update(&filter, &targets[i], SECOND);
		assert_leaves_out(&filter, "", 0, 0);
	}
}

GROUP(wake_filter, cmocka_unit_test(a_busy_thread_is_left_out_until_it_ends_or_joins_the_target),
      cmocka_unit_test(nothing_is_left_out_where_any_thread_could_be_the_targets));
