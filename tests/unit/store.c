/* Compares every answer that comes from an index with a plain scan of the same rows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "query/bins.h"
#include "store/apply.h"
#include "store/digest.h"
#include "store/evict.h"
#include "tests/unit/unit.h"

#define ROWS 30000
#define STACKS 8

struct fixture {
	struct store *store;
	const struct track *track;
	struct row *rows;
};

static struct fixture fill(uint32_t kind, struct store_options options)
{
	struct fixture fixture = { .rows = calloc(ROWS, sizeof(struct row)) };
	struct batch batch = { 0 };
	uint64_t seed = kind;
	assert_int_equal(store_new(&options, &fixture.store), 0);
	BATCH_ADD(&batch, tracks, (struct track_def){ .id = 1, .kind = kind });
	for (size_t i = 0; i < ROWS; i++) {
		struct row row = { .time_ns = batch.end_ns,
				   .value = random_below(&seed, 1000),
				   .stack = random_below(&seed, STACKS),
				   .state = (uint8_t)random_below(&seed, STATE_NONE) };
		BATCH_ADD(&batch, rows, (struct track_row){ 1, 0, fixture.rows[i] = row });
		batch.end_ns += random_below(&seed, 5) ? random_below(&seed, 100000) : 0;
	}
	batch.end_ns += SECOND;
	store_apply(fixture.store, &batch);
	batch_free(&batch);
	fixture.track = fixture.store->tracks.items[0];
	return fixture;
}

struct scan {
	struct totals totals;
	double by_stack[STACKS];
	double min, max;
};

static struct scan scan_rows(const struct fixture *fixture, int64_t from_ns, int64_t to_ns)
{
	struct scan scan = { .min = NAN, .max = NAN };
	bool steps = fixture->track->series.steps;
	for (size_t i = 0; i < ROWS; i++) {
		const struct row *row = &fixture->rows[i];
		bool begins = row->time_ns >= from_ns && row->time_ns < to_ns;
		int64_t length_ns = MAX(MIN(i + 1 < ROWS ? row[1].time_ns : to_ns, to_ns) -
						MAX(row->time_ns, from_ns),
					0);
		scan.totals.count[row->state] += begins;
		if (steps ? !length_ns : !begins)
			continue;
		scan.totals.ns[row->state] += steps ? length_ns : 0;
		scan.totals.sum += row->value * (double)(steps ? length_ns : 1);
		scan.by_stack[row->stack] += steps ? (double)length_ns : row->value;
		scan.min = fmin(scan.min, row->value);
		scan.max = fmax(scan.max, row->value);
	}
	return scan;
}

static bool add_by_stack(void *user, const struct tally *tally)
{
	((double *)user)[tally->stack] += tally->weight;
	return true;
}

static void check_range(const struct fixture *fixture, int64_t from_ns, int64_t to_ns)
{
	const struct series *series = &fixture->track->series;
	struct scan naive = scan_rows(fixture, from_ns, to_ns);
	struct scan indexed = { .totals = series_totals(series, from_ns, to_ns) };
	series_tally(series, from_ns, to_ns, add_by_stack, indexed.by_stack);
	series_extremes(series, from_ns, to_ns, &indexed.min, &indexed.max);
	assert_memory_equal(indexed.totals.ns, naive.totals.ns, sizeof(naive.totals.ns));
	assert_memory_equal(indexed.totals.count, naive.totals.count, sizeof(naive.totals.count));
	assert_memory_equal(indexed.by_stack, naive.by_stack, sizeof(naive.by_stack));
	assert_true(indexed.totals.sum == naive.totals.sum);
	assert_true(isnan(naive.min) ? isnan(indexed.min)
				     : indexed.min == naive.min && indexed.max == naive.max);
}

static void check_bins(const struct fixture *fixture, int64_t from_ns, int64_t step_ns)
{
	struct bin items[8] = { 0 };
	bins_add_track(&(struct bins){ from_ns, step_ns, COUNT_OF(items), items }, fixture->store,
		       fixture->track);
	for (size_t i = 0; i < COUNT_OF(items); i++, from_ns += step_ns) {
		struct scan naive =
			scan_rows(fixture, from_ns, MIN(from_ns + step_ns, fixture->store->end_ns));
		assert_memory_equal(items[i].ns, naive.totals.ns, sizeof(items[i].ns));
		assert_true(items[i].sum == naive.totals.sum);
	}
}

static void check_and_free(struct fixture fixture)
{
	uint64_t seed = 7;
	const struct store *store = fixture.store;
	check_range(&fixture, store->begin_ns, store->end_ns);
	for (int64_t after_ns = -1; after_ns <= 1; after_ns++) {
		int64_t from_ns = fixture.rows[ROWS - 1].time_ns + after_ns;
		check_range(&fixture, from_ns, store->end_ns);
		check_bins(&fixture, from_ns, SECOND / 5);
	}
	for (int round = 0; round < 100; round++) {
		/* The range starts at a row's own time, or one nanosecond before or after it. */
		int64_t from_ns = fixture.rows[random_below(&seed, ROWS)].time_ns +
				  random_below(&seed, 3) - 1;
		int64_t other_ns = fixture.rows[random_below(&seed, ROWS)].time_ns;
		from_ns = MAX(from_ns, store->begin_ns);
		int64_t length_ns = 1 + random_below(&seed, 1U << random_below(&seed, 31));
		check_range(&fixture, from_ns, MIN(from_ns + length_ns, store->end_ns));
		check_range(&fixture, from_ns, MAX(other_ns, from_ns));
		check_bins(&fixture, from_ns, length_ns);
	}
	store_free(fixture.store);
	free(fixture.rows);
}

TEST(slices_and_samples_equal_a_scan)
{
	check_and_free(
		fill(LANETOP_TRACK_SLICES, (struct store_options){ .limit_bytes = 64 * MIB }));
	check_and_free(
		fill(LANETOP_TRACK_SAMPLES, (struct store_options){ .limit_bytes = 64 * MIB }));
}

TEST(a_cursor_that_seeks_lands_where_a_search_does)
{
	struct fixture fixture =
		fill(LANETOP_TRACK_SLICES, (struct store_options){ .limit_bytes = 64 * MIB });
	const struct series *series = &fixture.track->series;
	struct cursor at = { 0 };
	uint64_t seed = 3;
	/* The moves go both ways, and some are too long for single steps. */
	for (int row = 0; row < ROWS; row = abs(row + (int)random_below(&seed, 32) - 4)) {
		int64_t time_ns = fixture.rows[row].time_ns + random_below(&seed, 3) - 1;
		cursor_seek(&at, series, time_ns);
		assert_ptr_equal(at.row, series_at(series, time_ns).row);
	}
	cursor_seek(&at, series, FOREVER);
	assert_ptr_equal(at.row, series_at(series, FOREVER).row);
	cursor_seek(&at, series, -1);
	assert_null(at.row);
	store_free(fixture.store);
	free(fixture.rows);
}

TEST(eviction_keeps_the_limit_and_the_newest_time)
{
	struct fixture fixture =
		fill(LANETOP_TRACK_SLICES, (struct store_options){ .limit_bytes = 512 * KIB });
	assert_in_range(store_bytes(fixture.store), 256 * KIB, 512 * KIB);
	assert_in_range(fixture.store->begin_ns, 1, fixture.store->end_ns * 3 / 4);
	check_and_free(fixture);
}

TEST(spilling_keeps_the_limit_and_all_time)
{
	struct fixture fixture =
		fill(LANETOP_TRACK_SAMPLES,
		     (struct store_options){ .limit_bytes = 256 * KIB, .keep_all = true });
	assert_in_range(store_bytes(fixture.store), 1, 256 * KIB);
	assert_int_equal(fixture.store->begin_ns, 0);
	check_and_free(fixture);
}

TEST(eviction_takes_old_tasks_and_stacks_and_leaves_an_open_slice)
{
	struct store *store;
	struct batch batch = { .end_ns = 100 };
	assert_int_equal(store_new(&(struct store_options){ .limit_bytes = MIB }, &store), 0);
	BATCH_ADD(&batch, tasks, (struct task_def){ 1, 1, 7, 0, 0, FOREVER, "process", 0 });
	BATCH_ADD(&batch, tasks, (struct task_def){ 2, 1, 7, 7, 0, FOREVER, "sleeper", 0 });
	BATCH_ADD(&batch, tasks, (struct task_def){ 3, 1, 7, 8, 0, 20, "first", 0 });
	BATCH_ADD(&batch, tasks, (struct task_def){ 4, 1, 7, 8, 30, FOREVER, "same tid", 0 });
	BATCH_ADD(&batch, tracks, (struct track_def){ 1, LANETOP_TRACK_SLICES, .task = 2 });
	BATCH_ADD(&batch, tracks, (struct track_def){ 2, LANETOP_TRACK_SAMPLES, .task = 3 });
	const uint32_t old_stack = 1;
	BATCH_ADD(&batch, nodes, (struct node_def){ old_stack, 0, 1 });
	BATCH_ADD(&batch, epochs, (struct epoch){ PAGE_ITEMS, PAGE_ITEMS });
	BATCH_ADD(&batch, rows,
		  (struct track_row){ 1, 0, { .time_ns = 1, .state = STATE_SLEEPING } });
	BATCH_ADD(&batch, rows, (struct track_row){ 2, 0, { .time_ns = 2, .stack = old_stack } });
	store_apply(store, &batch);
	assert_string_equal(store_thread_at(store, 8, 10)->def.name, "first");
	assert_null(store_thread_at(store, 8, 25));
	assert_int_equal(store_node(store, old_stack).location, 1);

	evict_before(store, 50);
	assert_int_equal(store->tasks.count, 3);
	assert_string_equal(store_thread_at(store, 8, 60)->def.name, "same tid");
	assert_int_equal(store_node(store, old_stack).location, 0);
	assert_int_equal(series_totals(&store->tracks.items[0]->series, 50, 100).ns[STATE_SLEEPING],
			 50);
	store_free(store);
	batch_free(&batch);
}

GROUP(store, cmocka_unit_test(slices_and_samples_equal_a_scan),
      cmocka_unit_test(a_cursor_that_seeks_lands_where_a_search_does),
      cmocka_unit_test(eviction_keeps_the_limit_and_the_newest_time),
      cmocka_unit_test(spilling_keeps_the_limit_and_all_time),
      cmocka_unit_test(eviction_takes_old_tasks_and_stacks_and_leaves_an_open_slice));
