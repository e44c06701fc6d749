/* Chooses which lanes of the tree are shown, and moves between them. */
#include "tui/lanes/lanes.h"

#include "tui/lanes/tree.h"

struct lanes {
	struct lane_tree tree;
	VEC(struct shown_lane) shown;
	struct list list;
	bool current_is_pinned; /* The current row is the pinned copy of the current lane. */
	char filter[TYPED_BYTES];
};

struct lanes *lanes_new(const struct store *store, const struct selection *selection)
{
	return NEW(struct lanes, .tree = { .store = store, .selection = selection });
}

void lanes_free(struct lanes *lanes)
{
	if (!lanes)
		return;
	lane_tree_free(&lanes->tree);
	VEC_FREE(&lanes->shown);
	free(lanes);
}

/* A filter shows the lanes that match and their ancestors, even inside folded groups. */
static void choose_shown(struct lanes *lanes)
{
	const char *filter = lanes->filter;
	lanes->shown.count = 0;
	VEC_EACH(lane, &lanes->tree.all)
		if (lane->marks & MARK_PINNED &&
		    !VEC_PUSH(&lanes->shown, (struct shown_lane){ lane, true }))
			return;
	for (size_t i = 0; i < lanes->tree.all.count; i++) {
		struct lane *lane = &lanes->tree.all.items[i];
		lane->open &= !filter[0];
		for (size_t below = 1; filter[0] && !lane->open && below <= lane->descendants;
		     below++)
			lane->open = lane_matches(lane + below, filter);
		bool shown = !filter[0] || lane->open || lane_matches(lane, filter);
		if (shown && !VEC_PUSH(&lanes->shown, (struct shown_lane){ lane, false }))
			return;
		i += lane->open ? 0 : lane->descendants;
	}
}

/*
 * Until the user chooses a lane, the first thread is current, or on a whole machine the busiest
 * process.
 */
static void find_current_row(struct lanes *lanes)
{
	const struct lane_tree *tree = &lanes->tree;
	enum lane_kind default_kind = tree->ranked.to_ns ? LANE_PROCESS : LANE_THREAD;
	int best = 0;
	VEC_EACH(shown, &lanes->shown) {
		int score = !tree->current && shown->lane->kind == default_kind;
		if (shown->lane->key == tree->current)
			score = 2 + (shown->pinned == lanes->current_is_pinned);
		if (score > best)
			lanes->list.row = (int)(shown - lanes->shown.items);
		best = MAX(best, score);
	}
}

void lanes_build(struct lanes *lanes, int screen_height)
{
	lanes->tree.screen_height = screen_height;
	lane_tree_build(&lanes->tree);
	choose_shown(lanes);
	find_current_row(lanes);
	list_fit(&lanes->list, (int)lanes->shown.count, lanes->list.height);
}

/* Returns how many pinned lanes stay at the top. They take at most half of the rows. */
static int fixed_rows(const struct lanes *lanes)
{
	int rows = 0;
	while (rows < (int)lanes->shown.count && rows < lanes->list.height / 2 &&
	       lanes->shown.items[rows].pinned)
		rows++;
	return rows;
}

void lanes_fit(struct lanes *lanes, int height)
{
	list_fit(&lanes->list, (int)lanes->shown.count, height);
	lanes->list.top = CLAMP(lanes->list.row - fixed_rows(lanes), 0, lanes->list.top);
}

const struct list *lanes_list(const struct lanes *lanes)
{
	return &lanes->list;
}

char *lanes_filter(struct lanes *lanes)
{
	return lanes->filter;
}

const struct lane *lanes_current(const struct lanes *lanes)
{
	return lanes->shown.count ? lanes->shown.items[lanes->list.row].lane : NULL;
}

const struct shown_lane *lanes_at(const struct lanes *lanes, int row, bool *is_current)
{
	int index = row < fixed_rows(lanes) ? row : lanes->list.top + row;
	*is_current = index == lanes->list.row;
	return index < (int)lanes->shown.count ? &lanes->shown.items[index] : NULL;
}

static void make_current(struct lanes *lanes, const struct shown_lane *shown)
{
	lanes->list.row = (int)(shown - lanes->shown.items);
	lanes->tree.current = shown->lane->key;
	lanes->current_is_pinned = shown->pinned;
}

static void change_marks(struct lanes *lanes, uint64_t key, unsigned clear, unsigned flip)
{
	map_set_number(&lanes->tree.marks, key,
		       (map_number(&lanes->tree.marks, key) & ~clear) ^ flip);
}

static void set_open(struct lanes *lanes, const struct lane *lane, bool open)
{
	if (lane->descendants)
		change_marks(lanes, lane->key, MARK_OPENED | MARK_FOLDED,
			     open ? MARK_OPENED : MARK_FOLDED);
}

/* Folds a lane, or its parent if the lane is not open. */
static void fold(struct lanes *lanes, const struct lane *lane)
{
	if (!lane->open && lane_parent(lane))
		lane = lane_parent(lane);
	set_open(lanes, lane, false);
	lanes->tree.current = lane->key;
}

/* Opens all top-level groups if any is folded, and otherwise folds them all. */
static void toggle_all(struct lanes *lanes, const struct lane *current)
{
	bool opens = false;
	VEC_EACH(lane, &lanes->tree.all)
		opens |= !lane->depth && lane->descendants && !lane->open;
	VEC_EACH(lane, &lanes->tree.all)
		if (!lane->depth)
			set_open(lanes, lane, opens);
	while (!opens && lane_parent(current))
		current = lane_parent(current);
	lanes->tree.current = current->key;
}

bool lanes_act(struct lanes *lanes, enum action action)
{
	const struct lane *lane = lanes_current(lanes);
	if (!lane)
		return false;
	if (action == ACTION_PIN)
		change_marks(lanes, lane->key, 0, MARK_PINNED);
	if (list_move(&lanes->list, action) || action == ACTION_PIN)
		make_current(lanes, &lanes->shown.items[lanes->list.row]);
	else if (action == ACTION_EXPAND)
		set_open(lanes, lane, true);
	else if (action == ACTION_COLLAPSE)
		fold(lanes, lane);
	else if (action == ACTION_TOGGLE_ALL)
		toggle_all(lanes, lane);
	else
		return false;
	return true;
}

void lanes_click(struct lanes *lanes, int row, bool is_on_name)
{
	bool is_current;
	const struct shown_lane *shown = lanes_at(lanes, row, &is_current);
	if (!shown)
		return;
	if (is_on_name && is_current)
		set_open(lanes, shown->lane, !shown->lane->open);
	make_current(lanes, shown);
}

void lanes_go_to(struct lanes *lanes, uint64_t key)
{
	lanes->tree.current = key;
	lanes->current_is_pinned = false;
	/* The tree always includes the current lane, so this first build is sure to find it. */
	lanes_build(lanes, lanes->tree.screen_height);
	VEC_EACH(lane, &lanes->tree.all)
		for (const struct lane *above = lane;
		     lane->key == key && (above = lane_parent(above));)
			set_open(lanes, above, true);
	lanes_build(lanes, lanes->tree.screen_height);
	if (lanes_current(lanes) && lanes_current(lanes)->key != key)
		lanes->filter[0] = '\0';
}

bool lanes_find(struct lanes *lanes, const char *text, int direction)
{
	const struct lane *all = lanes->tree.all.items;
	const struct lane *current = lanes_current(lanes);
	struct row_search search = { .from = current ? (int)(current - all) : 0,
				     .direction = current ? direction : 0 };
	VEC_EACH(lane, &lanes->tree.all)
		if (lane_matches(lane, text))
			row_search_offer(&search, (int)(lane - all));
	if (search.found)
		lanes_go_to(lanes, all[search.best].key);
	return search.found;
}
