/* Finds the region under the mouse pointer, and passes the event on to it. */
#include "tui/mouse.h"

#include "tui/dispatch.h"
#include "tui/timeline/overview.h"

static bool is_over(struct rect region, struct input input)
{
	return rect_has(region, input.y, input.x);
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

/* Makes the pane under the pointer the active one. */
static void choose_side(struct screen *screen, struct input input)
{
	const struct layout *layout = &screen->layout;
	if (layout->has_two_panes && input.y >= layout->caption.y)
		screen->active = input.x >= layout_side(layout, layout->pane, 1).x;
}

/* Returns whether the click is to act as Enter. */
static bool press(struct screen *screen, struct input input, int column)
{
	const struct layout *layout = &screen->layout;
	struct viewport *view = &screen->selection.view;
	screen->drags_divider = is_over(layout->legend, input) || is_over(layout->tabs, input);
	screen->divider_offset = input.y - layout->lanes.height;
	if (is_over(layout->overview, input) && column >= 0)
		viewport_go_to(view, overview_time_at(view, column));
	if (is_over(layout->ruler, input) || is_over(layout->lanes, input))
		press_timeline(screen, input, column);
	if (!is_over(layout->pane, input))
		return false;
	bool had_focus = screen->preferences.pane_has_focus;
	int before = screen->active;
	choose_side(screen, input);
	screen->preferences.pane_has_focus = true;
	struct pane *pane = screen_pane(screen);
	bool opens = (pane->type->click ? pane->type->click : pane_click)(
		pane, input.y - pane->area.y, input.x - pane->area.x);
	return opens && had_focus && before == screen->active;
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
	if (is_over(layout->ruler, input) || is_over(layout->overview, input)) {
		if (!view->live && column != viewport_column(view, view->cursor_ns))
			viewport_go_to_column(view, column);
		viewport_zoom(view, action == ACTION_UP);
	} else if (is_over(layout->lanes, input)) {
		lanes_act(screen->lanes, action);
	} else if (is_over(layout->pane, input)) {
		choose_side(screen, input);
		screen_act_in_pane(screen, action);
	}
}

static void hover(struct screen *screen, struct input input)
{
	struct pane *pane = screen_pane(screen);
	if (pane->type->hover)
		pane->type->hover(pane, input.y - pane->area.y, input.x - pane->area.x);
}

static void take_in_body(struct screen *screen, struct input input, enum action wheel)
{
	struct viewport *view = &screen->selection.view;
	bool opens = false;
	screen_lock(screen);
	int column = input.x - screen->layout.names_width;
	if (wheel != ACTION_COUNT)
		turn_wheel(screen, input, column, wheel);
	else if (input.kind == INPUT_PRESS)
		opens = press(screen, input, column);
	else if (input.kind == INPUT_HOVER)
		hover(screen, input);
	else if (input.kind == INPUT_DRAG && screen->drags_divider)
		layout_move_divider(&screen->layout, &screen->preferences,
				    input.y - screen->divider_offset);
	else if (input.kind != INPUT_OTHER && view->drag_column >= 0)
		drag(view, column, input.kind == INPUT_RELEASE);
	screen->drags_divider &= input.kind != INPUT_RELEASE;
	store_unlock(screen->store);
	if (opens)
		dispatch_action(screen, ACTION_ENTER);
}

static void take_in_action_list(struct screen *screen, struct input input, enum action wheel)
{
	struct list *list = &screen->overlay_list;
	int row = input.y - screen->layout.body.y - 1;
	list_move(list, wheel);
	if (input.kind != INPUT_PRESS || row < 0 || row >= list->height ||
	    list->top + row >= list->count)
		return;
	list->row = list->top + row;
	prompt_take_key(&screen->ui->prompt, '\r', &screen->ui->message);
}

static void press_button(struct screen *screen, struct input input, struct button button)
{
	if (!button.pane) {
		dispatch_action(screen, button.action);
		return;
	}
	screen_lock(screen);
	choose_side(screen, input);
	dispatch_show_view(screen, (struct tab_view){ button.pane, button.view });
	store_unlock(screen->store);
}

void mouse_take(struct screen *screen, struct input input)
{
	const struct ui *ui = screen->ui;
	enum action wheel = input.kind == INPUT_WHEEL_UP     ? ACTION_UP
			    : input.kind == INPUT_WHEEL_DOWN ? ACTION_DOWN
							     : ACTION_COUNT;
	const struct button *button = NULL;
	for (size_t i = 0; input.kind == INPUT_PRESS && i < ui->button_count; i++)
		button = is_over(ui->buttons[i].place, input) ? &ui->buttons[i] : button;
	if (screen->overlay == OVERLAY_ACTIONS)
		take_in_action_list(screen, input, wheel);
	else if (ui->prompt.label)
		return;
	else if (button)
		press_button(screen, input, *button);
	else if (!screen->overlay)
		take_in_body(screen, input, wheel);
	else if (wheel != ACTION_COUNT)
		dispatch_action(screen, wheel);
	else if (screen->overlay == OVERLAY_SETUP && input.kind == INPUT_PRESS &&
		 setup_click(&screen->setup, input.y - screen->layout.body.y))
		dispatch_action(screen, ACTION_ENTER);
}
