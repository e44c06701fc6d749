/* Links and arguments, from a plugin's records to the store, and through a recording. */
#include <errno.h>
#include <sys/mman.h>

#include "base/system.h"
#include "recording/encode.h"
#include "store/annotation.h"
#include "store/evict.h"
#include "tests/unit/recording_run.h"

#define ARGUMENT(type, key, ...)    \
	((struct lanetop_argument){ \
		sizeof(struct lanetop_argument), LANETOP_ARGUMENT_##type, key, { __VA_ARGS__ } })
#define LINK(...) ((struct lanetop_link){ .size = sizeof(struct lanetop_link), __VA_ARGS__ })

static const struct store_options roomy = { .limit_bytes = 256 * MIB };

/* Describes a row's annotations. The text is valid until the next call. */
static const char *described(const struct track *track, const struct row *row)
{
	static char text[2 * LANETOP_ANNOTATION_BYTES];
	FILE *out = fmemopen(text, sizeof(text), "w");
	struct annotations list = annotations_of(track, row);
	text[0] = '\0';
	for (struct annotation it; annotations_next(&list, &it);)
		if (it.type == ANNOTATION_LINK)
			fprintf(out, "%s->track %u tid %d at %jd;", it.key, it.track, it.tid,
				(intmax_t)it.time_ns);
		else if (it.type == LANETOP_ARGUMENT_STRING)
			fprintf(out, "%s='%s';", it.key, it.string);
		else if (it.type == LANETOP_ARGUMENT_REAL)
			fprintf(out, "%s=%.2f;", it.key, it.real);
		else
			fprintf(out, "%s=%jd:%d;", it.key, (intmax_t)it.integer, it.type);
	fclose(out);
	return text;
}

static const struct row *row_at(const struct track *track, int64_t time_ns)
{
	return series_at(&track->series, time_ns).row;
}

static const char *described_at(const struct store *store, uint32_t id, int64_t time_ns)
{
	return described(track_with_id(store, id), row_at(track_with_id(store, id), time_ns));
}

TEST(every_type_arrives_and_survives_a_recording)
{
	struct test_run run = run_open(roomy);
	uint32_t queue =
		run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_INSTANTS });
	uint32_t work = run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES });
	const struct lanetop_link links[] = { LINK(.kind = "submit", .track = queue,
						   .time_ns = ORIGIN_NS + 5),
					      LINK(.kind = "asked", .tid = 77) };
	const struct lanetop_argument arguments[] = {
		ARGUMENT(INTEGER, "least", .integer = INT64_MIN),
		ARGUMENT(REAL, "ratio", .real = -0.25),
		ARGUMENT(STRING, "path", .string = "/a\tb"),
		ARGUMENT(STRING, "none", .string = NULL),
		ARGUMENT(BOOLEAN, "hit", .integer = 256),
		ARGUMENT(ADDRESS, "at", .address = 4096)
	};
	assert_int_equal(run_emit(&run, (struct lanetop_record){ .type = LANETOP_RECORD_BEGIN,
								 .track = work,
								 .time_ns = 10,
								 .links = links,
								 .link_count = 2,
								 .arguments = arguments,
								 .argument_count = 6 }),
			 0);
	run_emit(&run, (struct lanetop_record){
			       .type = LANETOP_RECORD_BEGIN, .track = work, .time_ns = 20 });
	run_emit(&run, (struct lanetop_record){
			       .type = LANETOP_RECORD_END, .track = work, .time_ns = 30 });
	/* What is learned at the very end of a slice must not be lost with its empty step. */
	run_emit(&run,
		 (struct lanetop_record){ .type = LANETOP_RECORD_SWITCH,
					  .track = work,
					  .time_ns = 40,
					  .flags = LANETOP_CONTINUES,
					  .arguments = &ARGUMENT(INTEGER, "result", .integer = 3),
					  .argument_count = 1 });
	run_emit(&run, (struct lanetop_record){
			       .type = LANETOP_RECORD_END, .track = work, .time_ns = 40 });
	run_flush(&run, 50);

	/* The second copy starts while the first slice is in force. */
	struct store *stores[] = { run.store, saved_copy(run.store, 0, FOREVER),
				   saved_copy(run.store, 15, 45) };
	for (size_t i = 0; i < COUNT_OF(stores); i++) {
		assert_string_equal(described_at(stores[i], work, 15),
				    "submit->track 1 tid 0 at 5;asked->track 0 tid 77 at 10;"
				    "least=-9223372036854775808:1;ratio=-0.25;path='/"
				    "a\tb';none='';hit=1:4;at=4096:5;");
		assert_string_equal(described_at(stores[i], work, 25), "");
		assert_string_equal(described_at(stores[i], work, 35), "");
		const struct track *track = track_with_id(stores[i], work);
		struct cursor last = series_at(&track->series, 40);
		cursor_previous(&last);
		assert_string_equal(described(track, last.row), "result=3:1;");
		assert_ptr_equal(link_target(stores[i], &(struct annotation){ .track = queue }),
				 track_with_id(stores[i], queue));
		store_free(i ? stores[i] : NULL);
	}
	run_close(&run);
}

TEST(the_forms_of_version_1_0_and_the_new_forms_give_the_same_rows)
{
	assert_int_equal(sizeof(struct row), 40);
	struct test_run run = run_open(roomy);
	run_add_thread(&run, 2, "waker", FOREVER);
	run_add_thread(&run, 3, "woken", FOREVER);
	uint32_t waker = run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
								   .role = LANETOP_ROLE_STATE,
								   .task = 2 });
	uint32_t woken = run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
								   .role = LANETOP_ROLE_STATE,
								   .task = 3 });
	uint32_t frames = run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
								    .role = LANETOP_ROLE_FRAME });
	uint32_t waits = run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
								   .role = LANETOP_ROLE_WAIT,
								   .address = 9 });
	uint32_t nested = run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
								    .role = LANETOP_ROLE_MARKER,
								    .address = 2 });
	assert_int_equal(nested,
			 run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
								   .role = LANETOP_ROLE_MARKER,
								   .depth = 2 }));
	const struct lanetop_record records[] = {
		{ .track = woken, .time_ns = 1, .tid = 2 },
		{ .track = woken,
		  .time_ns = 2,
		  .links = &LINK(.kind = LANETOP_LINK_WAKE_UP, .tid = 2),
		  .link_count = 1 },
		{ .track = woken,
		  .time_ns = 3,
		  .links = &LINK(.kind = LANETOP_LINK_WAKE_UP, .track = waker),
		  .link_count = 1 },
		{ .track = woken, .time_ns = 4 },
		{ .track = frames, .time_ns = 1, .address = 60 },
		{ .track = frames,
		  .time_ns = 2,
		  .arguments = &ARGUMENT(INTEGER, LANETOP_KEY_FRAME, .integer = 60),
		  .argument_count = 1 },
		{ .track = waits, .time_ns = 1, .tid = 2, .address = 60 },
	};
	for (size_t i = 0; i < COUNT_OF(records); i++) {
		struct lanetop_record record = records[i];
		record.type = LANETOP_RECORD_SWITCH;
		assert_int_equal(run_emit(&run, record), 0);
	}
	run_flush(&run, 5);

	const struct track *track = track_with_id(run.store, woken);
	for (int64_t time_ns = 1; time_ns <= 4; time_ns++)
		assert_int_equal(row_waker(run.store, track, row_at(track, time_ns)),
				 time_ns < 4 ? 2 : 0);
	assert_string_equal(described_at(run.store, woken, 1), "wake-up->track 0 tid 2 at 1;");
	assert_string_equal(described_at(run.store, woken, 2), "wake-up->track 0 tid 2 at 2;");
	assert_ptr_equal(link_target(run.store, &(struct annotation){ .tid = 2, .time_ns = 1 }),
			 track_with_id(run.store, waker));
	assert_null(link_target(run.store, &(struct annotation){ .tid = 99, .time_ns = 1 }));
	/* The new forms take no memory, and lie where version 1.0 looks for them in a file. */
	assert_int_equal(row_at(track, 2)->tid, 2);
	assert_int_equal(row_at(track, 2)->flags, 0);
	track = track_with_id(run.store, frames);
	for (int64_t time_ns = 1; time_ns <= 2; time_ns++) {
		assert_int_equal(row_frame_number(track, row_at(track, time_ns)), 60);
		assert_int_equal(row_at(track, time_ns)->address, 60);
		assert_int_equal(row_at(track, time_ns)->flags, 0);
	}
	assert_int_equal(track_depth(track_with_id(run.store, nested)), 2);
	assert_int_equal(track_depth(track_with_id(run.store, waits)), 0);
	assert_string_equal(described_at(run.store, waits, 1), "");
	run_close(&run);
}

TEST(a_bad_annotation_is_refused_and_the_rest_of_its_record_is_kept)
{
	static char long_text[LANETOP_ANNOTATION_BYTES];
	memset(long_text, 'x', sizeof(long_text) - 1);
	struct test_run run = run_open(roomy);
	uint32_t id = run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_INSTANTS });
	uint32_t foreign = tracks_declare(
		run.tracks, run.source + 1,
		&(struct lanetop_track){ .kind = LANETOP_TRACK_INSTANTS, .name = "other" });
	const struct lanetop_argument good = ARGUMENT(INTEGER, "good", .integer = 1);
	const struct lanetop_link links[] = { LINK(.tid = 1),
					      LINK(.kind = "no end"),
					      LINK(.kind = "negative", .tid = -1),
					      LINK(.kind = "both", .tid = 1, .track = id),
					      LINK(.kind = "missing", .track = 99),
					      LINK(.kind = "foreign", .track = foreign),
					      LINK(.kind = "too late", .tid = 1,
						   .time_ns = FOREVER) };
	struct lanetop_record record = { .type = LANETOP_RECORD_INSTANT,
					 .track = id,
					 .link_count = 1,
					 .arguments = &good,
					 .argument_count = 1 };
	for (record.links = links; record.links < links + COUNT_OF(links);
	     record.links++, record.time_ns++)
		assert_int_equal(run_emit(&run, record), -EINVAL);

	const struct {
		struct lanetop_argument first;
		int err;
	} cases[] = { { ARGUMENT(INTEGER, NULL, 0), -EINVAL },
		      { { sizeof(good), 0, "no type", { 0 } }, -EINVAL },
		      { ARGUMENT(STRING, "long", .string = long_text), -E2BIG },
		      { { sizeof(good), 256 + ANNOTATION_LINK, "newer", { 0 } }, 0 } };
	record.link_count = 0;
	record.argument_count = 2;
	for (size_t i = 0; i < COUNT_OF(cases); i++, record.time_ns++) {
		const struct lanetop_argument both[] = { cases[i].first, good };
		record.arguments = both;
		assert_int_equal(run_emit(&run, record), cases[i].err);
	}
	run_flush(&run, record.time_ns);
	for (int64_t time_ns = 0; time_ns < record.time_ns; time_ns++) {
		assert_int_equal(row_at(track_with_id(run.store, id), time_ns)->time_ns, time_ns);
		assert_string_equal(described_at(run.store, id, time_ns), "good=1:1;");
	}

	record.arguments = NULL;
	assert_int_equal(run_emit(&run, record), -EINVAL);
	record.arguments = &(struct lanetop_argument){ .size = 0 };
	assert_int_equal(run_emit(&run, record), -EINVAL);
	/* An END that closes nothing adds no row, so there is nothing to annotate. */
	record = (struct lanetop_record){
		.type = LANETOP_RECORD_END,
		.arguments = &good,
		.argument_count = 1,
		.track = run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES })
	};
	assert_int_equal(run_emit(&run, record), -EINVAL);
	run_close(&run);
}

TEST(the_stated_room_is_exact_and_a_larger_struct_is_understood)
{
	static char text[LANETOP_ANNOTATION_BYTES];
	struct test_run run = run_open(roomy);
	struct {
		struct lanetop_argument known;
		uint64_t added_later;
	} larger[] = { { ARGUMENT(INTEGER, "a", .integer = 1), 7 },
		       { ARGUMENT(STRING, "b", .string = text), 7 } };
	larger[0].known.size = larger[1].known.size = sizeof(larger[0]);
	struct lanetop_record record = {
		.type = LANETOP_RECORD_INSTANT,
		.arguments = &larger[0].known,
		.argument_count = 2,
		.track = run_declare(&run, (struct lanetop_track){ .kind = LANETOP_TRACK_INSTANTS })
	};
	size_t room = LANETOP_ANNOTATION_BYTES - 2 * (19 + 1);
	memset(text, 'x', room);
	assert_int_equal(run_emit(&run, record), 0);
	text[room] = 'x';
	record.time_ns++;
	assert_int_equal(run_emit(&run, record), -E2BIG);
	run_flush(&run, 2);
	struct store *copy = saved_copy(run.store, 0, FOREVER);
	assert_int_equal(strlen(described_at(copy, record.track, 0)), strlen("a=1:1;b='';") + room);
	store_free(copy);
	run_close(&run);
}

#define FLOOD_ROWS 60000
#define FLOOD_TRACKS 3

/*
 * Two of three instants get a string of their own, which holds the instant's number. Hundreds of
 * instants share each time, and a reader keeps every second batch in the journal's backlog.
 */
static struct test_run flood(struct store_options options)
{
	struct test_run run = run_open(options);
	for (uint32_t i = 0; i < FLOOD_TRACKS; i++)
		run_declare(&run,
			    (struct lanetop_track){ .kind = LANETOP_TRACK_INSTANTS, .address = i });
	uint64_t seed = 1;
	for (uint32_t i = 1; i <= FLOOD_ROWS; i++) {
		char text[400];
		snprintf(text, sizeof(text), "%*u", (int)(i % 389), i);
		int64_t time_ns = i / 1000 * 100 * MS;
		run_emit(&run, (struct lanetop_record){
				       .type = LANETOP_RECORD_INSTANT,
				       .track = 1 + random_below(&seed, FLOOD_TRACKS),
				       .time_ns = time_ns,
				       .tid = (int32_t)i,
				       .arguments = &ARGUMENT(STRING, "id", .string = text),
				       .argument_count = i % 3 != 0 });
		if (i % 500)
			continue;
		if (i % 1000)
			store_lock_read(run.store);
		journal_flush(run.journal, ORIGIN_NS + time_ns, false);
		if (i % 1000)
			store_unlock(run.store);
	}
	return run;
}

/* Returns how many rows the store has. */
static int check_flood(const struct store *store)
{
	int count = 0;
	VEC_EACH(track, &store->tracks)
		for (struct cursor at = series_from(&(*track)->series, 0); at.row;
		     cursor_next(&at), count++) {
			char expected[500] = "";
			if (at.row->tid % 3)
				snprintf(expected, sizeof(expected), "id='%*d';", at.row->tid % 389,
					 at.row->tid);
			assert_string_equal(described(*track, at.row), expected);
		}
	return count;
}

TEST(arguments_are_evicted_with_their_rows)
{
	struct test_run run = flood((struct store_options){ .limit_bytes = 2 * MIB });
	assert_in_range(store_bytes(run.store), MIB, 2 * MIB);
	assert_in_range(check_flood(run.store), FLOOD_ROWS / 20, FLOOD_ROWS / 4);
	evict_before(run.store, FOREVER);
	assert_in_range(check_flood(run.store), 1, 1 + FLOOD_TRACKS);
	assert_in_range(store_bytes(run.store), 1, 64 * KIB);
	run_close(&run);
}

TEST(arguments_spill_with_their_rows_and_are_saved_in_pieces)
{
	struct test_run run = flood((struct store_options){ .limit_bytes = MIB, .keep_all = true });
	assert_in_range(store_bytes(run.store), 1, MIB);
	assert_int_equal(check_flood(run.store), FLOOD_ROWS);
	struct store *copy = saved_copy(run.store, 0, FOREVER);
	assert_int_equal(check_flood(copy), FLOOD_ROWS);
	store_free(copy);
	run_close(&run);
}

/* The checksums are right, so only the checks of the lists stand between the file and a crash. */
TEST(any_bytes_in_a_packed_list_are_read_safely)
{
	struct batch batch = { .end_ns = 2 };
	struct annotation link = { ANNOTATION_LINK, "kind", .time_ns = 1, .tid = 5 };
	struct annotation string = { LANETOP_ARGUMENT_STRING, "key", .string = "text" };
	BATCH_ADD(&batch, tracks, (struct track_def){ .id = 1, .kind = LANETOP_TRACK_INSTANTS });
	batch_add_row(&batch, 1, &(struct row){ 0 }, NULL);
	annotation_add(&batch, "", &link);
	annotation_add(&batch, "", &string);
	size_t both_read = 0;
	for (size_t change = 0; change < 8 * (batch.annotations.size - sizeof(list_size));
	     change++) {
		struct encoder encoder = { 0 };
		struct buffer file = { 0 };
		uint8_t *byte = (uint8_t *)batch.annotations.data + sizeof(list_size) + change / 8;
		buffer_add(&file, &(struct file_header){ FILE_MAGIC, FILE_VERSION, 0 },
			   sizeof(struct file_header));
		*byte ^= 1U << change % 8;
		assert_int_equal(encode_batch(&encoder, &batch, &file), 0);
		*byte ^= 1U << change % 8;
		int fd = memfd_create("recording", 0);
		assert_int_equal(file_write_all(fd, file.data, file.size), 0);
		struct store *store = load_file(fd);

		const struct track *track = track_with_id(store, 1);
		struct annotations list = annotations_of(track, row_at(track, 0));
		size_t count = 0;
		for (struct annotation it; annotations_next(&list, &it); count++) {
			assert_true(it.string + strlen(it.string) < list.end);
			if (it.type == ANNOTATION_LINK)
				assert_in_range(it.time_ns, 0, LATEST_NS);
			else
				assert_in_range(it.type, 1, LANETOP_ARGUMENT_ADDRESS);
		}
		both_read += count == 2;
		store_free(store);
		close(fd);
		buffer_free(&file);
		encoder_free(&encoder);
	}
	assert_in_range(both_read, 300, 390);
	batch_free(&batch);
}

GROUP(store_annotations, cmocka_unit_test(every_type_arrives_and_survives_a_recording),
      cmocka_unit_test(the_forms_of_version_1_0_and_the_new_forms_give_the_same_rows),
      cmocka_unit_test(a_bad_annotation_is_refused_and_the_rest_of_its_record_is_kept),
      cmocka_unit_test(the_stated_room_is_exact_and_a_larger_struct_is_understood),
      cmocka_unit_test(arguments_are_evicted_with_their_rows),
      cmocka_unit_test(arguments_spill_with_their_rows_and_are_saved_in_pieces),
      cmocka_unit_test(any_bytes_in_a_packed_list_are_read_safely));
