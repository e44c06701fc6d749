/* Tests the containers and small helpers of core/base. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/map.h"
#include "base/names/demangle.h"
#include "base/procfs.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/unit/unit.h"

TEST(map_equals_an_array)
{
	static uint64_t naive[512];
	struct map map = { 0 };
	uint64_t seed = 1;
	for (int step = 0; step < 100000; step++) {
		uint32_t key = random_below(&seed, COUNT_OF(naive));
		assert_int_equal(map_number(&map, (uint64_t)key << 20), naive[key]);
		naive[key] = random_below(&seed, 3);
		if (naive[key])
			assert_true(map_set_number(&map, (uint64_t)key << 20, naive[key]));
		else
			map_remove(&map, (uint64_t)key << 20);
	}
	map_free(&map);
}

TEST(a_loop_over_a_map_may_remove_the_item_that_it_visits)
{
	uint64_t seed = 3;
	for (uint32_t size = 0; size < 400; size++) {
		struct map map = { 0 };
		while (map.count < size) {
			uint64_t key = random_below(&seed, 100000);
			*(uint64_t *)map_find_or_allocate(&map, key, sizeof(key)) = key;
		}
		struct map visited = { 0 };
		size_t kept = 0;
		MAP_EACH_POINTER(uint64_t, key, &map) {
			assert_null(map_find(&visited, *key));
			assert_non_null(map_insert(&visited, *key));
			if (size % 2 && random_below(&seed, 2)) {
				kept++;
				continue;
			}
			map_remove(&map, *key);
			free(key);
		}
		assert_int_equal(visited.count, size);
		assert_int_equal(map.count, kept);
		map_free(&visited);
		map_free_pointers(&map);
	}
}

TEST(bisection_equals_a_scan)
{
	static const int items[] = { 1, 3, 3, 3, 4, 8, 9 };
	for (size_t count = 0; count <= COUNT_OF(items); count++)
		for (int key = 0; key <= 10; key++) {
			size_t scanned = 0;
			while (scanned < count && items[scanned] <= key)
				scanned++;
			assert_int_equal(BISECT(i, count, items[i] <= key), scanned);
		}
}

/* LeakSanitizer checks the memory. */
TEST(scoped_variables_are_released)
{
	int descriptors[3];
	{
		SCOPED_FREE char *text = array_new(0, 1);
		SCOPED_VEC id_list ids = { 0 };
		SCOPED_GROUPS GROUPS(int) sums = { 0 };
		SCOPED(file_close) int fd = dup(STDERR_FILENO);
		SCOPED(stream_close) FILE *stream = fopen("/proc/self/stat", "re");
		SCOPED(folder_close) DIR *folder = opendir("/proc/self");
		assert_non_null(text);
		assert_true(VEC_PUSH(&ids, 1));
		for (int i = 0; i < 5; i++) {
			int *sum = GROUP_FOR(&sums, i % 2, 0);
			if (sum)
				*sum += i;
		}
		assert_memory_equal(sums.items, ((int[]){ 6, 4 }), 2 * sizeof(int));
		memcpy(descriptors, ((int[]){ fd, fileno(stream), dirfd(folder) }),
		       sizeof(descriptors));
	}
	for (size_t i = 0; i < COUNT_OF(descriptors); i++)
		assert_int_equal(fcntl(descriptors[i], F_GETFD), -1);
}

TEST(a_copy_ends_at_a_stop_or_where_the_room_ends)
{
	char copy[6];
	text_copy_until(copy, sizeof(copy), "ab:cd", ":\n");
	assert_string_equal(copy, "ab");
	text_copy_until(copy, sizeof(copy), "abcdefg:", ":");
	assert_string_equal(copy, "abcde");
	text_copy_until(copy, sizeof(copy), ":", ":");
	assert_string_equal(copy, "");
}

TEST(formatted_paths_are_separate_and_are_cut_to_fit)
{
	const char *first = FORMAT_PATH("/proc/%d", 1);
	const char *second = FORMAT_PATH("%*s", 2 * PATH_MAX, "x");
	assert_string_equal(first, "/proc/1");
	assert_int_equal(strlen(second), PATH_MAX - 1);
}

TEST(the_items_that_are_kept_stay_in_order)
{
	SCOPED_VEC id_list ids = { 0 };
	for (int32_t id = 0; id < 7; id++)
		assert_true(VEC_PUSH(&ids, id));
	VEC_KEEP_IF(id, &ids, *id % 3 != 0);
	assert_int_equal(ids.count, 4);
	assert_memory_equal(ids.items, ((int32_t[]){ 1, 2, 4, 5 }), 4 * sizeof(int32_t));
}

TEST(a_failed_read_of_proc_leaves_empty_text)
{
	char text[PATH_MAX] = "stale";
	assert_int_equal(procfs_read_small(getpid(), getpid(), "absent", text, sizeof(text)),
			 -ENOENT);
	assert_string_equal(text, "");
	assert_int_equal(procfs_read_small(getpid(), getpid(), "stat", text, sizeof(text)), 0);
	assert_int_equal(strtol(text, NULL, 10), getpid());
	assert_false(procfs_read_fd_link(getpid(), getpid(), INT32_MAX, text));
	assert_string_equal(text, "");
}

TEST(durations_are_read_exactly_or_not_at_all)
{
	static const struct {
		const char *text;
		int64_t ns;
	} cases[] = {
		{ "1.5s", 1500 * MS }, { "200ms", 200 * MS }, { "40us", 40 * US }, { "900ns", 900 },
		{ "2", 2 * SECOND },   { ".25", 250 * MS },   { "", -1 },          { "-1", -1 },
		{ "1e3", -1 },         { "0x10", -1 },        { "inf", -1 },       { "1.2.3", -1 },
		{ "5 parsecs", -1 },   { "99999999999h", -1 }
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		int64_t ns;
		assert_int_equal(parse_duration(cases[i].text, SECOND, &ns) ? ns : -1, cases[i].ns);
	}
}

TEST(numbers_are_written_for_people)
{
	assert_string_equal(format_duration(999).text, "999ns");
	assert_string_equal(format_duration(999999).text, "1.00ms");
	assert_string_equal(format_duration(1250 * MS).text, "1.250s");
	assert_string_equal(format_moment(14700 * MS, 100 * MS).text, "14.7s");
	assert_string_equal(format_size(1536).text, "1.50K");
	assert_string_equal(format_quantity(5e8, "ns/s").text, "50%");
}

TEST(any_bytes_escape_to_harmless_text)
{
	uint64_t seed = 2;
	for (int round = 0; round < 20000; round++) {
		char text[8] = "";
		for (size_t i = 0; i + 1 < sizeof(text); i++)
			text[i] = (char)(1 + random_below(&seed, 255));
		struct buffer out = { 0 };
		text_escape(&out, text, false);
		for (const char *at = out.data; *at;) {
			uint32_t character = text_next(&at);
			assert_false(character == TEXT_INVALID || text_is_control(character));
		}
		buffer_free(&out);
	}
}

TEST(a_thread_name_cannot_forge_its_state)
{
	struct proc_stat stat;
	assert_true(procfs_parse_stat("7 (a) Z 9\n(b) S 3 7 7 0 -1 0 0 0 0 0 1 2 4 8 25 5 1 0 99 "
				      "4096 1 0 0 0 0 0 0 0 0 0 0 0 0 0 17 6 0",
				      &stat));
	assert_string_equal(stat.name, "a) Z 9\n(b");
	assert_int_equal(stat.state, 'S');
	assert_int_equal(stat.parent_pid, 3);
	assert_int_equal(stat.priority, 125);
	assert_int_equal(stat.cpu, 6);
	assert_int_equal(stat.ran_ticks, 3);
	assert_int_equal(stat.reaped_ticks, 12);
	assert_false(procfs_parse_stat("7 (cut) S 3", &stat));
	assert_false(procfs_parse_stat(
		"7 (huge) S 3 0 0 0 0 0 0 0 0 0 1 18446744073709551615 0 0 20 0 1 0 9 "
		"4096 1 0 0 0 0 0 0 0 0 0 0 0 0 0 17 6 0",
		&stat));
}

TEST(names_are_demangled)
{
	char *name = demangle("_ZN5shape4areaEi");
	assert_string_equal(name, "shape::area(int)");
	free(name);
	assert_null(demangle("main"));
}

static void *read_blocked(void *blocked)
{
	pthread_sigmask(SIG_BLOCK, NULL, blocked);
	return NULL;
}

TEST(a_thread_takes_only_its_own_faults)
{
	pthread_t thread;
	sigset_t blocked;
	assert_int_equal(thread_start(&thread, "test", read_blocked, &blocked), 0);
	pthread_join(thread, NULL);
	assert_true(sigismember(&blocked, SIGINT));
	assert_false(sigismember(&blocked, SIGSEGV));
	assert_false(sigismember(&blocked, SIGTRAP));
}

GROUP(base, cmocka_unit_test(map_equals_an_array), cmocka_unit_test(bisection_equals_a_scan),
      cmocka_unit_test(scoped_variables_are_released),
      cmocka_unit_test(a_loop_over_a_map_may_remove_the_item_that_it_visits),
      cmocka_unit_test(a_copy_ends_at_a_stop_or_where_the_room_ends),
      cmocka_unit_test(formatted_paths_are_separate_and_are_cut_to_fit),
      cmocka_unit_test(the_items_that_are_kept_stay_in_order),
      cmocka_unit_test(a_failed_read_of_proc_leaves_empty_text),
      cmocka_unit_test(durations_are_read_exactly_or_not_at_all),
      cmocka_unit_test(numbers_are_written_for_people),
      cmocka_unit_test(any_bytes_escape_to_harmless_text),
      cmocka_unit_test(a_thread_name_cannot_forge_its_state), cmocka_unit_test(names_are_demangled),
      cmocka_unit_test(a_thread_takes_only_its_own_faults));
