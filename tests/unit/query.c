/* Tables of typed rows, and filters of ids. */
#include <math.h>
#include <stdio.h>

#include "query/filter.h"
#include "query/table.h"
#include "store/apply.h"
#include "tests/unit/unit.h"

struct fruit {
	const char *name;
	int64_t count;
	double share_pct;
};
#define ROW struct fruit

static void fill(struct table *table)
{
	static const struct column columns[] = { COLUMN(share_pct, PERCENT), COLUMN(name, TEXT),
						 COLUMN(count, INTEGER) };
	char name[] = "pear";
	TABLE_ADD_COLUMNS(table, columns);
	TABLE_ADD(table, name, UNKNOWN, 20);
	name[0] = 'b';
	TABLE_ADD(table, name, 3, NAN);
	TABLE_ADD(table, NULL, 7, 50);
	TABLE_ADD(table, "fig", 3, 30);
}

static void assert_order(const struct table *table, const char *expected)
{
	char names[64] = "";
	EACH_ROW(const ROW, row, table)
		snprintf(names + strlen(names), sizeof(names) - strlen(names), "%s ",
			 row->name ? row->name : "?");
	assert_string_equal(names, expected);
}

TEST(a_table_owns_its_texts_and_sorts_stably_with_unknown_values_last)
{
	struct table table = { 0 };
	fill(&table);
	assert_order(&table, "pear bear ? fig ");
	table_sort(&table, AT(count), false);
	assert_order(&table, "bear fig ? pear ");
	table_sort(&table, AT(count), true);
	assert_order(&table, "? bear fig pear ");
	table_sort(&table, AT(share_pct), true);
	assert_order(&table, "? fig pear bear ");
	table_sort(&table, AT(name), true);
	assert_order(&table, "pear fig bear ? ");
	table_free(&table);
}

TEST(cells_follow_the_columns_and_not_the_members)
{
	struct table table = { 0 };
	fill(&table);
	TABLE_MARK_ESTIMATED(&table, true, AT(share_pct));
	TABLE_MARK_ESTIMATED(&table, false, AT(count));
	assert_int_equal(table_column_at(&table, AT(count)), 2);
	assert_string_equal(table_label(&table, 0, 0).text, "~20.0%");
	assert_string_equal(table_label(&table, 1, 0).text, "?");
	assert_string_equal(table_label(&table, 0, 2).text, "?");
	assert_string_equal(table_label(&table, 1, 2).text, "3");
	assert_string_equal(table_text(&table, 2, 1), "");
	assert_null(table_row(&table, 4));
	table_free(&table);
}

TEST(texts_larger_than_a_block_of_the_arena_stay_whole)
{
	static char large[100000];
	struct arena arena = { 0 };
	memset(large, 'x', sizeof(large) - 1);
	const char *before = arena_copy_text(&arena, "before");
	const char *copy = arena_copy_text(&arena, large);
	assert_string_equal(arena_printf(&arena, "%s and after", before), "before and after");
	assert_string_equal(copy, large);
	arena_free(&arena);
}

static bool shows(const struct filter *filter, const char *function)
{
	return filter_has_code(filter, "/bin/program", name_id(function));
}

TEST(an_argument_is_split_only_if_the_store_has_no_such_name)
{
	struct store *store;
	struct batch batch = { 0 };
	struct arena arena = { 0 };
	struct filter filter = { 0 };
	assert_int_equal(store_new(&(struct store_options){ .limit_bytes = 64 * MIB }, &store), 0);
	batch_add_string(&batch, 1, "a;b");
	store_apply(store, &batch);
	assert_true(shows(&filter, "anything"));
	assert_true(id_set_add_names(&arena, &filter.functions, "a;b", ";"));
	assert_true(id_set_add_names(&arena, &filter.functions, "c; d", ";"));
	filter_prefer_whole_names(&filter, store, &arena);
	assert_true(shows(&filter, "a;b"));
	assert_false(shows(&filter, "a") || shows(&filter, "b") || shows(&filter, "anything"));
	/* An inlined function's name is not in the store, so the whole argument still matches. */
	assert_true(shows(&filter, "c") && shows(&filter, "d") && shows(&filter, "c; d"));
	arena_free(&arena);
	batch_free(&batch);
	store_free(store);
}

GROUP(query, cmocka_unit_test(a_table_owns_its_texts_and_sorts_stably_with_unknown_values_last),
      cmocka_unit_test(cells_follow_the_columns_and_not_the_members),
      cmocka_unit_test(texts_larger_than_a_block_of_the_arena_stay_whole),
      cmocka_unit_test(an_argument_is_split_only_if_the_store_has_no_such_name));
