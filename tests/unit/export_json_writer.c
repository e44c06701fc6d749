/* The JSON writer spells numbers as printf does, and copies strings of any length. */
#include "export/formats.h"
#include "export/json_writer.h"
#include "tests/unit/unit.h"

struct written {
	struct json_writer writer;
	char *text;
	size_t size;
	struct buffer expected;
};

static void begin(struct written *written)
{
	*written = (struct written){ 0 };
	json_begin(&written->writer, open_memstream(&written->text, &written->size));
}

static void check(struct written *written)
{
	json_flush(&written->writer);
	fclose(written->writer.out);
	assert_string_equal(written->text, written->expected.data);
	free(written->text);
	buffer_free(&written->expected);
}

static void add_integer(struct written *written, int64_t number)
{
	json_add_integer(&written->writer, number);
	json_add(&written->writer, ",");
	buffer_printf(&written->expected, "%" PRId64 ",", number);
}

TEST(integers_are_spelt_as_printf_spells_them)
{
	struct written written;
	begin(&written);
	for (int number = -100; number < 20000; number++)
		add_integer(&written, number);
	for (int64_t power = 1; power <= INT64_MAX / 10;) {
		power *= 10;
		add_integer(&written, power - 1);
		add_integer(&written, power);
		add_integer(&written, -power - 1);
	}
	add_integer(&written, INT64_MAX);
	add_integer(&written, INT64_MIN);
	json_add_digits(&written.writer, 7, 3);
	buffer_add_text(&written.expected, "007");
	check(&written);
}

TEST(a_character_is_escaped_at_any_place_in_a_long_string)
{
	struct written written;
	begin(&written);
	for (int length = 0; length < 600; length++) {
		SCOPED(buffer_free) struct buffer text = { 0 };
		buffer_printf(&text, "%*s\"é\n", length, "");
		json_add_string(&written.writer, text.data);
		buffer_printf(&written.expected, "\"%*s\\\"é\\u000a\"", length, "");
	}
	check(&written);
}

TEST(a_column_name_of_any_length_is_written_whole)
{
	struct written written;
	begin(&written);
	for (int length = 1; length < 2 * JSON_PIECE_BYTES; length++) {
		SCOPED(table_free) struct table table = { 0 };
		const char *name = arena_printf(&table.memory, "%0*d", length, 1);
		const struct column column = { name, .type = COLUMN_INTEGER };
		table_add_columns(&table, sizeof(int64_t), (struct column[]){ column, column }, 2);
		table_add_row(&table, &(int64_t){ 5 });
		format_json.rows(&(struct printer){ .out = written.writer.out }, &table);
		buffer_printf(&written.expected, "{\"%s\":5,\"%s\":5}", name, name);
	}
	check(&written);
}

GROUP(export_json_writer, cmocka_unit_test(integers_are_spelt_as_printf_spells_them),
      cmocka_unit_test(a_character_is_escaped_at_any_place_in_a_long_string),
      cmocka_unit_test(a_column_name_of_any_length_is_written_whole));
