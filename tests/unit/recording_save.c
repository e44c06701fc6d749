/* Saving a range of a store: what the file holds, and what a slow file does to the run. */
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include "base/system.h"
#include "store/evict.h"
#include "tests/unit/recording_run.h"

static const struct store_options roomy = { .limit_bytes = 256 * MIB };

/* Defines a stack of "main" and one more function, each in a module of its own. */
static uint32_t add_stack(struct test_run *run, uint32_t id, const char *function)
{
	struct batch *batch = journal_batch(run->journal);
	char path[64];
	snprintf(path, sizeof(path), "/lib/%s.so", function);
	BATCH_ADD(batch, modules,
		  (struct module_def){ .id = id, .path = journal_string(run->journal, path) });
	BATCH_ADD(batch, locations, (struct location_def){ id, id, id });
	BATCH_ADD(batch, names, (struct name_def){ id, journal_string(run->journal, function) });
	BATCH_ADD(batch, nodes, (struct node_def){ id, id > 1, id });
	return id;
}

/* Counts the strings, the names of threads and the earlier names of threads that hold a word. */
static int count_mentions(const struct store *store, const char *word)
{
	int count = 0;
	for (uint32_t id = 0; id < pages_end(&store->strings); id++)
		count += strstr(store_string(store, id), word) != NULL;
	VEC_EACH(task, &store->tasks) {
		count += strstr((*task)->def.name, word) != NULL;
		VEC_EACH(former, &(*task)->former)
			count += strstr(former->name, word) != NULL;
	}
	return count;
}

static const char *leaf_name(const struct store *store, uint32_t stack)
{
	return store_string(store, store_location(store, store_node(store, stack).location).name);
}

TEST(a_file_holds_only_what_its_range_uses)
{
	static const char *const periods[] = { "first", "second", "third" };
	struct test_run run = run_open(roomy);
	run_add_thread(&run, 2, "first program", FOREVER);
	journal_task(run.journal,
		     &(struct task_def){ 2, 1, 1, 2, 0, FOREVER, "later program", SECOND / 2 });
	run_add_thread(&run, 3, "first thread", SECOND / 2);
	add_stack(&run, 1, "main");
	uint32_t samples = run_declare(
		&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SAMPLES, .task = 2 });
	uint32_t outer = run_declare(
		&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES, .task = 2 });
	run_emit(&run,
		 (struct lanetop_record){ .type = LANETOP_RECORD_BEGIN,
					  .track = outer,
					  .label = journal_string(run.journal, "all along") });
	for (uint32_t i = 0; i < COUNT_OF(periods); i++) {
		char name[32];
		snprintf(name, sizeof(name), "%s lock", periods[i]);
		uint32_t lock = run_declare(
			&run, (struct lanetop_track){
				      .kind = LANETOP_TRACK_SLICES, .name = name, .task = 2 });
		snprintf(name, sizeof(name), "%s label", periods[i]);
		struct lanetop_record record = { .type = LANETOP_RECORD_BEGIN,
						 .track = lock,
						 .time_ns = i * SECOND + 1,
						 .label = journal_string(run.journal, name) };
		run_emit(&run, record);
		run_emit(&run, (struct lanetop_record){ .type = LANETOP_RECORD_END,
							.track = lock,
							.time_ns = record.time_ns + 1 });
		run_emit(&run,
			 (struct lanetop_record){ .type = LANETOP_RECORD_SAMPLE,
						  .track = samples,
						  .time_ns = record.time_ns,
						  .stack = add_stack(&run, 2 + i, periods[i]) });
		run_emit(&run, (struct lanetop_record){ .type = LANETOP_RECORD_LOST,
							.time_ns = record.time_ns,
							.value = i + 1 });
	}
	struct gap early = { .kind = GAP_NOT_COLLECTED,
			     .source = journal_string(run.journal, "first plugin"),
			     .from_ns = ORIGIN_NS,
			     .to_ns = ORIGIN_NS + 1 };
	journal_gap(run.journal, &early);
	run_flush(&run, 3 * SECOND);

	struct store *whole = saved_copy(run.store, 0, FOREVER);
	struct store *part = saved_copy(run.store, SECOND, 2 * SECOND);
	assert_int_equal(count_mentions(whole, "first"), 7);
	assert_int_equal(count_mentions(part, "first") + count_mentions(part, "third"), 0);
	assert_int_equal(count_mentions(part, "second"), 4);
	assert_true(part->begin_ns == SECOND && part->end_ns == 2 * SECOND);
	assert_true(part->gaps.count == 1 && part->gaps.items[0].count == 2);
	assert_string_equal(store_string(part, part->gaps.items[0].source), "test");
	assert_string_equal(
		store_string(part,
			     series_at(&track_with_id(part, outer)->series, SECOND).row->label),
		"all along");
	uint32_t stack = series_from(&track_with_id(part, samples)->series, 0).row->stack;
	struct location leaf = store_location(part, store_node(part, stack).location);
	assert_string_equal(leaf_name(part, stack), "second");
	assert_string_equal(leaf_name(part, store_node(part, stack).parent), "main");
	assert_string_equal(store_module_path(part, leaf.module), "/lib/second.so");
	assert_true(leaf.offset == 3 && store_node(part, stack).whole);
	assert_int_equal(store_node(part, 3).location + store_location(part, 3).module +
				 store_module(part, 3).id,
			 0);
	store_free(whole);
	store_free(part);
	run_close(&run);
}

/* A reader refuses ids that lie far apart, and late in a long run the ids in use do. */
TEST(a_few_stacks_of_a_long_run_make_a_valid_file)
{
	struct test_run run = run_open(roomy);
	uint32_t samples =
		run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SAMPLES });
	add_stack(&run, 1, "main");
	for (uint32_t i = 1; i <= 3000; i++) {
		BATCH_ADD(journal_batch(run.journal), nodes,
			  (struct node_def){ i * PAGE_ITEMS, 0, 1 });
		run_emit(&run, (struct lanetop_record){ .type = LANETOP_RECORD_SAMPLE,
							.track = samples,
							.stack = i * PAGE_ITEMS });
	}
	run_flush(&run, 1);
	struct store *copy = saved_copy(run.store, 0, FOREVER);
	struct totals totals = series_totals(&track_with_id(copy, samples)->series, 0, 1);
	assert_true(totals.count[STATE_ACTIVE] == 3000 && totals.truncated == 0);
	store_free(copy);
	run_close(&run);
}

#define STEP_NS (10 * US)
#define SECONDS 4

/* A second of this is more than one piece of a save, and more than a pipe holds. */
static void add_second(struct test_run *run, int64_t second)
{
	uint64_t seed = (uint64_t)second;
	for (int64_t time_ns = second * SECOND; time_ns < (second + 1) * SECOND; time_ns += STEP_NS)
		run_emit(run, (struct lanetop_record){ .type = LANETOP_RECORD_SWITCH,
						       .track = 1 + random_below(&seed, 2),
						       .time_ns = time_ns,
						       .flags = LANETOP_HAS_VALUE,
						       .value = random_below(&seed, 1000) });
	run_flush(run, (second + 1) * SECOND);
}

struct slow_save {
	struct test_run run;
	int pipe[2];
	pthread_t thread;
	struct saved saved;
	int err;
};

static void *save_into_pipe(void *argument)
{
	struct slow_save *save = argument;
	char path[64];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", save->pipe[1]);
	save->err = recording_save(save->run.store, 0, FOREVER, path, &save->saved,
				   &(struct error){ 0 });
	close(save->pipe[1]);
	return NULL;
}

/* Returns when the save has filled a pipe that nobody reads, and so is blocked in a write. */
static void start_slow_save(struct slow_save *save)
{
	save->run = run_open(roomy);
	for (uint32_t i = 0; i < 3; i++)
		run_declare(&save->run,
			    (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES, .address = i });
	run_emit(&save->run, (struct lanetop_record){ .type = LANETOP_RECORD_BEGIN, .track = 3 });
	for (int second = 0; second < SECONDS; second++)
		add_second(&save->run, second);
	assert_int_equal(pipe(save->pipe), 0);
	assert_int_equal(thread_start(&save->thread, "save", save_into_pipe, save), 0);
	while (poll(&(struct pollfd){ save->pipe[1], POLLOUT, 0 }, 1, 0))
		usleep(1000);
	assert_true(store_try_lock_write(save->run.store));
	store_unlock(save->run.store);
}

static struct store *finish_slow_save(struct slow_save *save)
{
	struct buffer file = { 0 };
	int fd = memfd_create("recording", 0);
	assert_int_equal(file_read_rest(save->pipe[0], 64 * MIB, &file), 0);
	pthread_join(save->thread, NULL);
	assert_int_equal(save->err, 0);
	assert_int_equal(save->saved.size_bytes, file.size);
	assert_int_equal(file_write_all(fd, file.data, file.size), 0);
	struct store *copy = load_file(fd);
	assert_true(copy->begin_ns == 0 && copy->end_ns == SECONDS * SECOND);
	close(fd);
	close(save->pipe[0]);
	buffer_free(&file);
	return copy;
}

static void assert_same_totals(const struct store *a, const struct store *b, int64_t from_ns,
			       int64_t to_ns)
{
	for (uint32_t id = 1; id <= 3; id++) {
		struct totals of_a = series_totals(&track_with_id(a, id)->series, from_ns, to_ns);
		struct totals of_b = series_totals(&track_with_id(b, id)->series, from_ns, to_ns);
		assert_int_equal(of_a.ns[STATE_ACTIVE], of_b.ns[STATE_ACTIVE]);
		assert_int_equal(of_a.count[STATE_ACTIVE], of_b.count[STATE_ACTIVE]);
		assert_true(of_a.sum == of_b.sum);
	}
}

TEST(the_run_goes_on_while_a_save_is_blocked)
{
	struct slow_save save;
	start_slow_save(&save);
	add_second(&save.run, SECONDS);
	assert_int_equal(save.run.store->end_ns, (SECONDS + 1) * SECOND);
	struct store *copy = finish_slow_save(&save);
	assert_false(save.saved.has_gap || copy->gaps.count);
	assert_same_totals(copy, save.run.store, 0, SECONDS * SECOND);
	store_free(copy);
	run_close(&save.run);
}

TEST(time_that_is_evicted_during_a_save_becomes_a_gap)
{
	const int64_t evicted_ns = 2 * SECOND + SECOND / 2;
	struct slow_save save;
	start_slow_save(&save);
	store_lock_write(save.run.store);
	evict_before(save.run.store, evicted_ns);
	store_unlock(save.run.store);
	struct store *copy = finish_slow_save(&save);
	assert_true(save.saved.has_gap && copy->gaps.count == 1);
	assert_true(copy->gaps.items[0].kind == GAP_DAMAGED &&
		    copy->gaps.items[0].to_ns == evicted_ns);
	assert_same_totals(copy, save.run.store, evicted_ns, SECONDS * SECOND);
	store_free(copy);
	run_close(&save.run);
}

TEST(the_spill_file_grows_before_the_lock_is_taken)
{
	struct test_run run =
		run_open((struct store_options){ .limit_bytes = MIB, .keep_all = true });
	struct pool *pool = &run.store->pool;
	for (uint32_t i = 0; i < 2; i++)
		run_declare(&run,
			    (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES, .address = i });
	for (int64_t time_ns = 0; time_ns < SECOND; time_ns += STEP_NS)
		run_emit(&run, (struct lanetop_record){ .type = LANETOP_RECORD_SWITCH,
							.track = 1,
							.time_ns = time_ns });
	/* The reader keeps the batch out of the store, so all growth so far was without the lock.
	 */
	store_lock_read(run.store);
	journal_flush(run.journal, ORIGIN_NS + SECOND, false);
	store_unlock(run.store);
	off_t grown_bytes = lseek(pool->fd, 0, SEEK_END);
	assert_int_equal(pool->spilled_bytes, 0);
	run_flush(&run, SECOND);
	assert_in_range(pool->spilled_bytes, 3 * MIB, grown_bytes);
	assert_int_equal(lseek(pool->fd, 0, SEEK_END), grown_bytes);
	run_close(&run);
}

GROUP(recording_save, cmocka_unit_test(a_file_holds_only_what_its_range_uses),
      cmocka_unit_test(a_few_stacks_of_a_long_run_make_a_valid_file),
      cmocka_unit_test(the_run_goes_on_while_a_save_is_blocked),
      cmocka_unit_test(time_that_is_evicted_during_a_save_becomes_a_gap),
      cmocka_unit_test(the_spill_file_grows_before_the_lock_is_taken));
