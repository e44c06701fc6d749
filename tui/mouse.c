/* A click selects, a drag sets the range, and the wheel scrolls or, over the ruler, zooms. */
#include "tui/screen.h"

static int column_at(const struct screen *screen, struct input input)
{
	return input.x - screen->layout.gutter_width;
}

static void press_timeline(struct screen *screen, struct input input)
{
	const struct layout *layout = &screen->layout;
	int column = column_at(screen, input);
	screen->preferences.pane_has_focus = false;
	if (rect_has(layout->lanes, input.y, input.x))
		lanes_click(screen, lanes_index_at(&screen->lanes, input.y - layout->lanes.y),
			    column < 0);
	if (column < 0 || column >= layout->columns)
		return;
	screen->view.selecting = false;
	viewport_go_to_column(&screen->view, column);
	screen->press_column = column;
}

static void drag(struct screen *screen, struct input input)
{
	struct viewport *view = &screen->view;
	if (!view->selecting && column_at(screen, input) != screen->press_column)
		viewport_toggle_range(view);
	viewport_go_to_column(view, column_at(screen, input));
	if (input.kind == INPUT_RELEASE) {
		view->selecting = false;
		screen->press_column = -1;
	}
}

static void turn_wheel(struct screen *screen, struct input input)
{
	const struct layout *layout = &screen->layout;
	enum action action = input.kind == INPUT_WHEEL_UP ? ACTION_UP : ACTION_DOWN;
	if (rect_has(layout->ruler, input.y, input.x)) {
		if (!screen->view.live &&
		    column_at(screen, input) !=
			    viewport_column(&screen->view, screen->view.cursor_ns))
			viewport_go_to_column(&screen->view, column_at(screen, input));
		viewport_zoom(&screen->view, input.kind == INPUT_WHEEL_UP);
	} else if (rect_has(layout->lanes, input.y, input.x)) {
		lanes_act(screen, action);
	} else if (rect_has(layout->pane, input.y, input.x)) {
		panes_act_in_focus(screen, action);
	}
}

void mouse_take(struct screen *screen, struct input input)
{
	const struct layout *layout = &screen->layout;
	bool wheel = input.kind == INPUT_WHEEL_UP || input.kind == INPUT_WHEEL_DOWN;
	if (input.kind == INPUT_PRESS && rect_has(layout->keys, input.y, input.x) &&
	    footer_action_at(screen, input.x) != ACTION_COUNT) {
		screen_act(screen, footer_action_at(screen, input.x));
		return;
	}
	if (screen->overlay) {
		if (wheel)
			screen_act(screen, input.kind == INPUT_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
		return;
	}
	screen_lock(screen);
	if (wheel)
		turn_wheel(screen, input);
	else if (input.kind == INPUT_PRESS && (rect_has(layout->ruler, input.y, input.x) ||
					       rect_has(layout->lanes, input.y, input.x)))
		press_timeline(screen, input);
	else if (input.kind == INPUT_PRESS)
		panes_click(screen, input.y, input.x);
	else if (input.kind != INPUT_OTHER && screen->press_column >= 0)
		drag(screen, input);
	screen_unlock(screen);
}
