/* Loads a recording that is cut at each byte, or has one byte changed, or met a stalled disk. */

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system.h"
#include "recording/encode.h"
#include "recording/reader.h"
#include "recording/writer.h"
#include "tests/unit/unit.h"

#define BATCHES 3
#define ROWS_EACH 10

static void make_recording(struct buffer *out, size_t *rows_end)
{
	struct encoder encoder = { 0 };
	struct batch batch = { 0 };
	buffer_add(out, FILE_MAGIC "\1\0\0\0\0\0\0", sizeof(struct file_header));
	batch_add_string(&batch, 1, "name");
	BATCH_ADD(&batch, tracks,
		  (struct track_def){ .id = 1, .kind = LANETOP_TRACK_SAMPLES, .name = 1 });
	for (int i = 0; i < BATCHES; i++, batch_clear(&batch)) {
		for (int row = 0; row < ROWS_EACH; row++)
			BATCH_ADD(&batch, rows,
				  (struct track_row){
					  1, 0, { .time_ns = batch.end_ns++, .value = 1 << i } });
		size_t start = out->size;
		assert_int_equal(encode_batch(&encoder, &batch, out), 0);
		/* The first batch has definitions before its rows, and a copy of them after. */
		struct chunk first;
		memcpy(&first, out->data + start, sizeof(first));
		rows_end[i] = out->size - (i ? 0 : sizeof(first) + first.packed_bytes);
	}
	assert_int_equal(encode_end(&encoder, false, out), 0);
	encoder_free(&encoder);
	batch_free(&batch);
}

static struct store *load(const void *bytes, size_t size_bytes)
{
	struct store *store = NULL;
	int fd = memfd_create("recording", 0);
	assert_int_equal(file_write_all(fd, bytes, size_bytes), 0);
	reader_load(fd, "recording",
		    &(struct reader_options){ .limit_bytes = 256 * MIB, .to_ns = FOREVER }, &store,
		    &(struct error){ 0 });
	close(fd);
	return store;
}

/* Bit N is set if batch N's rows are there. */
static int batches_in(const struct store *store)
{
	return store->tracks.count
		       ? (int)series_totals(&store->tracks.items[0]->series, 0, SECOND).sum /
				 ROWS_EACH
		       : 0;
}

TEST(a_cut_at_any_byte_keeps_all_before_it)
{
	struct buffer file = { 0 };
	size_t rows_end[BATCHES];
	make_recording(&file, rows_end);
	for (size_t length = 1; length <= file.size; length++) {
		struct store *store = load(file.data, length);
		int expected = 0;
		for (int i = 0; i < BATCHES; i++)
			expected |= (length >= rows_end[i]) << i;
		assert_non_null(store);
		assert_int_equal(batches_in(store), expected);
		assert_int_equal(store->remarks.count, length < file.size);
		store_free(store);
	}
	buffer_free(&file);
}

TEST(a_change_to_any_byte_costs_one_chunk_at_most_and_is_told)
{
	struct buffer file = { 0 };
	size_t rows_end[BATCHES];
	make_recording(&file, rows_end);
	for (size_t at = sizeof(struct file_header); at < file.size; at++) {
		file.data[at] ^= 0x41;
		struct store *store = load(file.data, file.size);
		file.data[at] ^= 0x41;
		assert_non_null(store);
		assert_in_range(__builtin_popcount((unsigned)batches_in(store)), BATCHES - 1,
				BATCHES);
		assert_int_equal(store->remarks.count, 1);
		store_free(store);
	}
	buffer_free(&file);
}

TEST(losing_both_copies_of_the_last_definitions_is_told)
{
	struct buffer file = { 0 };
	size_t rows_end[BATCHES];
	make_recording(&file, rows_end);
	file.data[sizeof(struct file_header) + sizeof(struct chunk)] ^= 1;
	file.data[rows_end[0] + sizeof(struct chunk)] ^= 1;
	struct store *store = load(file.data, file.size);
	assert_int_equal(store->remarks.count, 2);
	assert_null(strstr(store->remarks.items[0], "nothing"));
	assert_non_null(strstr(store->remarks.items[1], "Definitions are missing"));
	store_free(store);
	buffer_free(&file);
}

TEST(ids_that_lie_far_apart_cannot_take_the_memory)
{
	struct buffer file = { 0 };
	struct encoder encoder = { 0 };
	struct batch batch = { 0 };
	buffer_add(&file, FILE_MAGIC "\1\0\0\0\0\0\0", sizeof(struct file_header));
	for (uint32_t i = 1; i < 100000; i++)
		BATCH_ADD(&batch, nodes, (struct node_def){ i * 4096, 0, 1 });
	assert_int_equal(encode_batch(&encoder, &batch, &file), 0);
	struct store *store = load(file.data, file.size);
	assert_in_range(store_bytes(store), 0, MIB);
	store_free(store);
	encoder_free(&encoder);
	batch_free(&batch);
	buffer_free(&file);
}

static void *finish_writer(void *writer)
{
	writer_finish(writer, &(struct error){ 0 });
	writer_free(writer);
	return NULL;
}

/* A pipe that nobody reads stands for a disk that has stalled. */
TEST(a_stalled_disk_costs_rows_and_no_definitions)
{
	int ends[2];
	char path[64];
	struct writer *writer;
	struct error error;
	struct batch batch = { 0 };
	uint64_t seed = 1;
	assert_int_equal(pipe(ends), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", ends[1]);
	assert_int_equal(writer_new(path, 0, &writer, &error), 0);
	assert_int_equal(writer_start(writer, &error), 0);
	close(ends[1]);
	for (uint32_t id = 1; id <= 40; id++, batch_clear(&batch)) {
		BATCH_ADD(&batch, tracks,
			  (struct track_def){ .id = id, .kind = LANETOP_TRACK_INSTANTS });
		for (int row = 0; row < 100000; row++)
			BATCH_ADD(&batch, rows,
				  (struct track_row){ id,
						      0,
						      { .time_ns = batch.end_ns +=
							random_below(&seed, 1000) } });
		writer_add(writer, &batch);
	}

	struct buffer file = { 0 };
	pthread_t finisher;
	assert_int_equal(thread_start(&finisher, "finisher", finish_writer, writer), 0);

	char block[65536];
	for (ssize_t got; (got = read(ends[0], block, sizeof(block))) > 0;)
		buffer_add(&file, block, (size_t)got);
	pthread_join(finisher, NULL);
	struct store *store = load(file.data, file.size);
	assert_int_equal(store->tracks.count, 40);
	assert_int_equal(store->end_ns, batch.end_ns);
	assert_true(store->gaps.count && store->gaps.items[0].kind == GAP_DAMAGED);
	store_free(store);
	buffer_free(&file);
	batch_free(&batch);
	close(ends[0]);
}

GROUP(file, cmocka_unit_test(a_cut_at_any_byte_keeps_all_before_it),
      cmocka_unit_test(a_change_to_any_byte_costs_one_chunk_at_most_and_is_told),
      cmocka_unit_test(losing_both_copies_of_the_last_definitions_is_told),
      cmocka_unit_test(ids_that_lie_far_apart_cannot_take_the_memory),
      cmocka_unit_test(a_stalled_disk_costs_rows_and_no_definitions));
