/* Finds the region under the mouse pointer, and passes the event on to it. */
#include "tui/mouse.h"

#include "tui/dispatch.h"

static bool is_over(struct rect region, struct input input)
{
	return input.y >= region.y && input.y < region.y + region.height && input.x >= region.x &&
	       input.x < region.x + region.width;
}

static void press_timeline(struct screen *screen, struct input input, int column)
{
	const struct layout *layout = &screen->layout;
	struct viewport *view = &screen->selection.view;
	screen->preferences.pane_has_focus = false;
	if (is_over(layout->lanes, input))
		lanes_click(screen->lanes, input.y - layout->lanes.y, column < 0);
	if (column < 0 || column >= layout->columns)
		return;
	view->selecting = false;
	viewport_go_to_column(view, column);
	view->drag_column = column;
}

static void press(struct screen *screen, struct input input, int column)
{
	const struct layout *layout = &screen->layout;
	if (is_over(layout->ruler, input) || is_over(layout->lanes, input))
		press_timeline(screen, input, column);
	else if (is_over(layout->tabs, input) && tabs_at(screen->tabs, input.x))
		screen_show_pane(screen, tabs_at(screen->tabs, input.x));
	else if (is_over(layout->pane, input))
		screen_click_in_pane(screen, input.y - layout->pane.y, input.x);
}

static void drag(struct viewport *view, int column, bool is_released)
{
	if (!view->selecting && column != view->drag_column)
		viewport_toggle_range(view);
	viewport_go_to_column(view, column);
	if (is_released) {
		view->selecting = false;
		view->drag_column = -1;
	}
}

static void turn_wheel(struct screen *screen, struct input input, int column, enum action action)
{
	const struct layout *layout = &screen->layout;
	struct viewport *view = &screen->selection.view;
	if (is_over(layout->ruler, input)) {
		if (!view->live && column != viewport_column(view, view->cursor_ns))
			viewport_go_to_column(view, column);
		viewport_zoom(view, action == ACTION_UP);
	} else if (is_over(layout->lanes, input)) {
		lanes_act(screen->lanes, action);
	} else if (is_over(layout->pane, input)) {
		screen_act_in_pane(screen, action);
	}
}

void mouse_take(struct screen *screen, struct input input)
{
	struct viewport *view = &screen->selection.view;
	bool is_wheel = input.kind == INPUT_WHEEL_UP || input.kind == INPUT_WHEEL_DOWN;
	enum action action = ACTION_COUNT;
	if (is_wheel)
		action = input.kind == INPUT_WHEEL_UP ? ACTION_UP : ACTION_DOWN;
	else if (input.kind == INPUT_PRESS && is_over(screen->layout.keys, input))
		action = footer_action_at(&screen->key_bar, input.x);
	if (action != ACTION_COUNT && (!is_wheel || screen->overlay)) {
		dispatch_action(screen, action);
	} else if (!screen->overlay) {
		screen_lock(screen);
		int column = input.x - screen->layout.names_width;
		if (is_wheel)
			turn_wheel(screen, input, column, action);
		else if (input.kind == INPUT_PRESS)
			press(screen, input, column);
		else if (input.kind != INPUT_OTHER && view->drag_column >= 0)
			drag(view, column, input.kind == INPUT_RELEASE);
		store_unlock(screen->store);
	}
}
