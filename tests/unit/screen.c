/* Tests the layout and the viewport, which are pure calculations. */
#include "tests/unit/unit.h"
#include "tui/state/viewport.h"
#include "tui/widgets/layout.h"

TEST(the_parts_tile_the_screen_at_every_size)
{
	for (int height = MIN_HEIGHT; height < 70; height++)
		for (int variant = 0; variant < 64; variant++) {
			struct layout_preferences preferences = {
				variant & 1, variant & 2, variant & 4,      (variant >> 3) / 7.0,
				variant,     variant % 5, variant % 3 == 0, variant % 7 == 0
			};
			struct layout layout =
				layout_compute(height, MIN_WIDTH + 3 * variant, &preferences);
			const struct rect parts[] = { layout.title, layout.meters,  layout.overview,
						      layout.ruler, layout.lanes,   layout.legend,
						      layout.tabs,  layout.caption, layout.pane,
						      layout.footer };
			int y = 0;
			for (size_t i = 0; i < COUNT_OF(parts); y += parts[i++].height)
				assert_true(!parts[i].height || parts[i].y == y);
			assert_int_equal(y, height);
			assert_true(
				(preferences.pane_has_focus ? layout.pane : layout.lanes).height >=
				2);
		}
}

TEST(the_cursor_stays_in_the_run_and_on_the_screen)
{
	struct viewport view;
	struct time_span run = { 0, 1 };
	uint64_t seed = 4;
	viewport_init(&view);
	for (int step = 0; step < 100000; step++) {
		run.to_ns += random_below(&seed, 1000000);
		run.from_ns = MAX(run.to_ns - 20 * SECOND, 0);
		viewport_update(&view, run, step / 1000 + 10);
		uint32_t choice = random_below(&seed, 8);
		if (choice < 2)
			(choice ? viewport_move : viewport_pan)(&view,
								(int)random_below(&seed, 41) - 20);
		else if (choice < 5)
			viewport_zoom(&view, choice != 2);
		else if (choice == 5)
			viewport_toggle_range(&view);
		else if (choice == 6 && viewport_has_range(&view))
			viewport_fit(&view, view.range);
		else
			viewport_go_to(&view, run.from_ns + random_below(&seed, UINT32_MAX));
		assert_in_range(view.cursor_ns, run.from_ns, run.to_ns - 1);
		assert_in_range(viewport_column(&view, view.cursor_ns), 0, view.columns - 1);
		assert_int_equal(view.from_ns % view.step_ns, 0);
	}
}

TEST(a_range_covers_the_columns_at_both_ends)
{
	struct viewport view;
	viewport_init(&view);
	viewport_update(&view, (struct time_span){ 0, 5 * SECOND }, 56);
	viewport_go_to_column(&view, 12);
	viewport_toggle_range(&view);
	viewport_move(&view, -2);
	assert_int_equal(view.range.from_ns, 1000 * MS);
	assert_int_equal(view.range.to_ns, 1300 * MS);
	viewport_fit(&view, view.range);
	assert_true(view.from_ns <= 1000 * MS && view.from_ns + 56 * view.step_ns >= 1300 * MS &&
		    view.step_ns == 6 * MS);
}

GROUP(screen, cmocka_unit_test(the_parts_tile_the_screen_at_every_size),
      cmocka_unit_test(the_cursor_stays_in_the_run_and_on_the_screen),
      cmocka_unit_test(a_range_covers_the_columns_at_both_ends));
