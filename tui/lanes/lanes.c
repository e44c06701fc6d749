/* Chooses which lanes of the tree are shown, and moves between them. */
#include "tui/lanes/lanes.h"

#include "tui/lanes/tree.h"
#include "views/graphics/rendered_frames.h"

struct lanes {
	struct lane_tree tree;
	VEC(struct shown_lane) shown;
	struct list list;
	bool current_is_pinned; /* The current row is the pinned copy of the current lane. */
	char filter[TYPED_BYTES];
	int rows_wanted;
	uint64_t filter_hash; /* of the filter for which rows_wanted holds */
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

static bool show(struct lanes *lanes, const struct lane *lane, bool pinned)
{
	bool is_tall = !pinned && lane->kind == LANE_TRACK && track_has_frames(lane->track);
	int rows = is_tall ? CLAMP(lanes->tree.screen_height / 8, 1, 5) : 1;
	for (int row = 0; row < rows; row++)
		if (!VEC_PUSH(&lanes->shown, (struct shown_lane){ lane, pinned, row, rows }))
			return false;
	return true;
}

/* A filter shows the lanes that match and their ancestors, even inside folded groups. */
static void choose_shown(struct lanes *lanes)
{
	const char *filter = lanes->filter;
	lanes->shown.count = 0;
	VEC_EACH(lane, &lanes->tree.all)
		if (lane->marks & MARK_PINNED && !show(lanes, lane, true))
			return;
	for (size_t i = 0; i < lanes->tree.all.count; i++) {
		struct lane *lane = &lanes->tree.all.items[i];
		lane->open &= !filter[0];
		for (size_t below = 1; filter[0] && !lane->open && below <= lane->descendants;
		     below++)
			lane->open = lane_matches(lane + below, filter);
		bool shown = !filter[0] || lane->open || lane_matches(lane, filter);
		if (shown && !show(lanes, lane, false))
			return;
		i += lane->open ? 0 : lane->descendants;
	}
}

/*
 * Until the user chooses a lane, the first with the highest rank is current. That is the graph of
 * frames, or else the busiest thread, or on a whole machine the busiest process.
 */
static int default_rank(const struct store *store, const struct lane *lane)
{
	if (lane->kind == LANE_TRACK && track_has_frames(lane->track) && !store_is_wide(store))
		return 3;
	if (lane->kind == LANE_THREAD)
		return store_is_wide(store) ? 0 : 2;
	return lane->kind == LANE_PROCESS;
}

static void find_current_row(struct lanes *lanes)
{
	const struct lane_tree *tree = &lanes->tree;
	int best = 0;
	VEC_EACH(shown, &lanes->shown) {
		int score = tree->current ? 0 : default_rank(tree->store, shown->lane);
		if (shown->lane->key == tree->current)
			score = 1 + (shown->pinned == lanes->current_is_pinned);
		if (score > best)
			lanes->list.row = (int)(shown - lanes->shown.items);
		best = MAX(best, score);
	}
}

void lanes_build(struct lanes *lanes, int screen_height, bool is_for_drawing)
{
	const struct viewport *view = &lanes->tree.selection->view;
	if (is_for_drawing || !lanes->shown.count || !viewport_follows_run(view))
		ranking_update(&lanes->tree.ranking, lanes->tree.store, view);
	lanes->tree.screen_height = screen_height;
	lane_tree_build(&lanes->tree);
	choose_shown(lanes);
	find_current_row(lanes);
	list_fit(&lanes->list, (int)lanes->shown.count, lanes->list.height);
	uint64_t filter_hash = hash_text(0, lanes->filter);
	lanes->rows_wanted =
		MAX(lanes->list.count, filter_hash == lanes->filter_hash ? lanes->rows_wanted : 0);
	lanes->filter_hash = filter_hash;
}

void lanes_forget(struct lanes *lanes)
{
	lanes->shown.count = 0;
}

int lanes_rows_wanted(const struct lanes *lanes)
{
	return lanes->rows_wanted;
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
	int row = lanes->list.row;
	/* The last row of a tall lane is scrolled into view first. */
	lanes->list.row += lanes->shown.count ? lanes->shown.items[row].rows - 1 : 0;
	list_fit(&lanes->list, (int)lanes->shown.count, height);
	lanes->list.row = row;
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
	const struct shown_lane *shown =
		index < (int)lanes->shown.count ? &lanes->shown.items[index] : NULL;
	*is_current = shown && index - shown->row == lanes->list.row;
	return shown;
}

static void make_current(struct lanes *lanes, const struct shown_lane *shown)
{
	lanes->list.row = (int)(shown - lanes->shown.items) - shown->row;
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
	for (size_t i = 1; !open && i <= lane->descendants; i++)
		if (lane[i].key == lanes->tree.revealed)
			lanes->tree.revealed = 0;
	/* A lane that the user unfolds stays in sight. */
	for (const struct lane *above = lane; open && (above = lane_parent(above));)
		change_marks(lanes, above->key, MARK_OPENED | MARK_FOLDED, MARK_OPENED);
	lanes->rows_wanted = 0;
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
	if (action == ACTION_EXPAND)
		set_open(lanes, lane, true);
	if (action == ACTION_DOWN)
		lanes->list.row += lanes->shown.items[lanes->list.row].rows - 1;
	if (list_move(&lanes->list, action) || action == ACTION_PIN || action == ACTION_EXPAND)
		make_current(lanes, &lanes->shown.items[lanes->list.row]);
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
	lanes->tree.current = lanes->tree.revealed = key;
	lanes->current_is_pinned = false;
	lanes->rows_wanted = 0;
	lanes_build(lanes, lanes->tree.screen_height, false);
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
