/* Long output is written in pages, while a live store may drop its oldest time. */
#include "export/export.h"
#include "query/run.h"
#include "store/apply.h"
#include "store/evict.h"
#include "tests/unit/unit.h"
#include "views/views.h"

#define STEPS 20000
#define EVICTED_STEPS 15000

/* A file that makes the store drop its oldest time as soon as something is written to it. */
struct slow_file {
	struct store *store;
	int64_t evict_ns;
	struct buffer text;
};

static ssize_t write_and_evict(void *user, const char *data, size_t size_bytes)
{
	struct slow_file *file = user;
	assert_true(store_try_lock_write(file->store));
	evict_before(file->store, file->evict_ns);
	store_unlock(file->store);
	buffer_add(&file->text, data, size_bytes);
	return (ssize_t)size_bytes;
}

/* Prints a counter whose value in each millisecond is the number of that millisecond. */
static struct buffer print_counter(const struct format *format, int64_t evict_ns, bool has_note)
{
	struct slow_file file = { .evict_ns = evict_ns };
	SCOPED(batch_free) struct batch batch = { .end_ns = STEPS * MS };
	assert_int_equal(store_new(&(struct store_options){ .limit_bytes = 64 * MIB }, &file.store),
			 0);
	BATCH_ADD(&batch, tracks,
		  (struct track_def){ .id = 1, .kind = LANETOP_TRACK_LEVEL, .cpu = -1 });
	for (int step = 0; step < STEPS; step++)
		batch_add_row(&batch, 1, &(struct row){ .time_ns = step * MS, .value = step },
			      NULL);
	store_apply(file.store, &batch);

	SCOPED(table_free) struct table table = { 0 };
	struct printer printer = {
		format,
		.out = fopencookie(&file, "w", (cookie_io_functions_t){ .write = write_and_evict })
	};
	struct query query = { .to_ns = FOREVER };
	assert_int_equal(printer_run(&printer, file.store, &view_series, &query, &table), 0);
	assert_int_equal(printer_print(&printer, &table), 0);
	assert_int_equal(table_has_note(&table, NOTE_DROPPED_WHILE_WRITING), has_note);
	assert_true(table.from_ns == 0 && table.to_ns == STEPS * MS);
	fclose(printer.out);
	printer_free(&printer);
	store_free(file.store);
	return file.text;
}

/* Checks that the values rise and reach the last one, and returns how many there are. */
static int count_values(const struct buffer *text)
{
	static const char key[] = "\"value\":";
	int count = 0;
	long last = -1;
	for (const char *at = text->data; at < text->data + text->size; at++)
		if (*at == '"' && strncmp(at, key, strlen(key)) == 0) {
			long value = strtol(at + strlen(key), NULL, 10);
			assert_true(value > last);
			last = value;
			count++;
		}
	assert_int_equal(last, STEPS - 1);
	return count;
}

TEST(dropping_time_that_was_written_already_loses_nothing)
{
	const struct format *formats[] = { &format_json, &format_trace };
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		SCOPED(buffer_free)
		struct buffer text = print_counter(formats[i], 1000 * MS, false);
		assert_int_equal(count_values(&text), STEPS);
		assert_null(strstr(text.data, "incomplete"));
	}
}

TEST(a_table_says_that_rows_were_dropped_before_their_page)
{
	SCOPED(buffer_free)
	struct buffer text = print_counter(&format_json, EVICTED_STEPS * MS, true);
	assert_int_equal(count_values(&text), 4096 + STEPS - EVICTED_STEPS);
	assert_non_null(strstr(text.data, "}],\"incomplete\":true}\n"));
}

TEST(a_trace_says_that_rows_were_dropped_before_their_page)
{
	SCOPED(buffer_free)
	struct buffer text = print_counter(&format_trace, EVICTED_STEPS * MS, true);
	assert_in_range(count_values(&text), 4096 + STEPS - EVICTED_STEPS, STEPS - 1);
	assert_non_null(strstr(text.data, NOTE_DROPPED_WHILE_WRITING));
}

GROUP(query_paging, cmocka_unit_test(dropping_time_that_was_written_already_loses_nothing),
      cmocka_unit_test(a_table_says_that_rows_were_dropped_before_their_page),
      cmocka_unit_test(a_trace_says_that_rows_were_dropped_before_their_page));
