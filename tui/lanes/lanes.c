/* Moves between lanes, and folds, tags, pins and finds them. */
#include "tui/panes/code_rows.h"

static void remember_row(struct lanes *lanes)
{
	const struct shown_lane *shown = &lanes->shown.items[lanes->list.row];
	lanes->current = shown->lane->key;
	lanes->current_is_pinned = shown->pinned;
}

static void change_marks(struct lanes *lanes, uint64_t key, unsigned clear, unsigned flip)
{
	map_set_number(&lanes->marks, key, (map_number(&lanes->marks, key) & ~clear) ^ flip);
}

static void set_open(struct lanes *lanes, const struct lane *lane, bool open)
{
	if (lane->descendants)
		change_marks(lanes, lane->key, MARK_OPENED | MARK_FOLDED,
			     open ? MARK_OPENED : MARK_FOLDED);
}

static const struct lane *parent_of(const struct lane *lane)
{
	for (const struct lane *above = lane; above->depth;)
		if ((--above)->depth < lane->depth)
			return above;
	return NULL;
}

static void fold(struct lanes *lanes, const struct lane *lane)
{
	if (!lane->open && parent_of(lane))
		lane = parent_of(lane);
	set_open(lanes, lane, false);
	lanes->current = lane->key;
}

static void toggle_all(struct lanes *lanes, const struct lane *current)
{
	bool opens = false;
	VEC_EACH(lane, &lanes->all)
		opens |= !lane->depth && lane->descendants && !lane->open;
	VEC_EACH(lane, &lanes->all)
		if (!lane->depth)
			set_open(lanes, lane, opens);
	while (!opens && parent_of(current))
		current = parent_of(current);
	lanes->current = current->key;
}

size_t lanes_tagged(const struct lanes *lanes, uint32_t *tasks, size_t most)
{
	size_t count = 0;
	MAP_EACH(slot, &lanes->marks)
		if (slot->number & MARK_TAGGED && count++ < most)
			tasks[count - 1] = (uint32_t)slot->key;
	return count;
}

void lanes_toggle_tag(struct screen *screen, uint64_t key)
{
	struct lanes *lanes = &screen->lanes;
	if (map_number(&lanes->marks, key) & MARK_TAGGED ||
	    lanes_tagged(lanes, NULL, 0) < MOST_TAGS)
		change_marks(lanes, key, 0, MARK_TAGGED);
	else
		screen_say(screen, true,
			   "At most %d lanes can be tagged; tag their process instead.", MOST_TAGS);
}

static void tag(struct screen *screen, const struct lane *lane)
{
	if (lane->task)
		lanes_toggle_tag(screen,
				 lane_key(task_is_thread(lane->task) ? LANE_THREAD : LANE_PROCESS,
					  lane->task->def.id));
	else
		screen_say(screen, true, "Only threads and processes can be tagged.");
}

bool lanes_enter_hotspots(const struct screen *screen)
{
	const struct lane *lane = lanes_current(&screen->lanes);
	return lane && lane->kind == LANE_PROCESS && store_is_wide(screen->store);
}

bool lanes_act(struct screen *screen, enum action action)
{
	struct lanes *lanes = &screen->lanes;
	const struct lane *lane = lanes_current(lanes);
	if (!lane)
		return false;
	if (list_move(&lanes->list, action))
		remember_row(lanes);
	else if (action == ACTION_EXPAND)
		set_open(lanes, lane, true);
	else if (action == ACTION_COLLAPSE)
		fold(lanes, lane);
	else if (action == ACTION_TOGGLE_ALL)
		toggle_all(lanes, lane);
	else if (action == ACTION_TAG)
		tag(screen, lane);
	else if (action == ACTION_ENTER && lanes_enter_hotspots(screen))
		focus_on_process(screen, lane->task);
	else if (action == ACTION_ENTER)
		panes_show(screen, &pane_details);
	else
		return false;
	return true;
}

void lanes_toggle_pin(struct lanes *lanes)
{
	if (!lanes_current(lanes))
		return;
	remember_row(lanes);
	change_marks(lanes, lanes->current, 0, MARK_PINNED);
}

void lanes_untag_all(struct lanes *lanes)
{
	MAP_EACH(slot, &lanes->marks)
		slot->number &= ~MARK_TAGGED;
}

void lanes_go_to(struct screen *screen, uint64_t key)
{
	struct lanes *lanes = &screen->lanes;
	lanes->current = key;
	lanes->current_is_pinned = false;
	lanes_build(screen);
	VEC_EACH(lane, &lanes->all)
		for (const struct lane *above = lane;
		     lane->key == key && (above = parent_of(above));)
			set_open(lanes, above, true);
	lanes_build(screen);
	if (lanes_current(lanes) && lanes_current(lanes)->key != key)
		lanes->filter[0] = '\0';
}

bool lanes_find(struct screen *screen, int direction)
{
	const struct lanes *lanes = &screen->lanes;
	const struct lane *current = lanes_current(lanes);
	int count = (int)lanes->all.count;
	int at = current ? (int)(current - lanes->all.items) + direction : 0;
	bool found = false;
	for (int tried = 0; tried < count && !found; tried++, at += direction ? direction : 1) {
		const struct lane *lane = &lanes->all.items[(at + count) % count];
		found = lane_matches(lane, screen->found);
		if (found)
			lanes_go_to(screen, lane->key);
	}
	return found;
}

/* A second click on a name folds or unfolds it. */
void lanes_click(struct screen *screen, int row, bool on_name)
{
	struct lanes *lanes = &screen->lanes;
	if (row >= (int)lanes->shown.count)
		return;
	if (on_name && row == lanes->list.row)
		set_open(lanes, lanes_current(lanes), !lanes_current(lanes)->open);
	lanes->list.row = row;
	remember_row(lanes);
}

static int rows_that_stay(const struct lanes *lanes)
{
	int rows = 0;
	while (rows < (int)lanes->shown.count && rows < lanes->list.height / 2 &&
	       lanes->shown.items[rows].pinned)
		rows++;
	return rows;
}

int lanes_index_at(const struct lanes *lanes, int row)
{
	return row < rows_that_stay(lanes) ? row : lanes->list.top + row;
}

void lanes_fit(struct lanes *lanes, int height)
{
	list_fit(&lanes->list, (int)lanes->shown.count, height);
	lanes->list.top = CLAMP(lanes->list.row - rows_that_stay(lanes), 0, lanes->list.top);
}
