/*
 * Offers an action in turn to the program as a whole, an open overlay, the region with the focus,
 * the tabs, the layout, the search and the time axis, until one of them uses it.
 */
#include "tui/dispatch.h"

#include "base/text.h"
#include "tui/commands.h"
#include "tui/editing.h"
#include "tui/lanes/navigate.h"
#include "tui/overlays/action_list.h"
#include "tui/pane_list.h"
#include "tui/probing.h"

static bool is_shown(struct screen *screen, const struct pane_type *type)
{
	return screen_active_pane(screen)->type == type;
}

static void open_prompt(struct screen *screen, const char *label,
			void (*on_text)(void *user, const char *text), const char *text)
{
	prompt_open(&screen->ui->prompt,
		    (struct prompt){ label, on_text, screen, .is_incremental = true }, text);
}

/* Shows the given pane, unless a pane of call stacks is already shown. */
static void show_stacks(struct screen *screen, const struct pane_type *type)
{
	if (!screen_active_pane(screen)->type->shows_stacks)
		screen_show_pane(screen, type);
}

static bool act_on_lane(struct screen *screen, enum action action)
{
	const struct lane *lane = lanes_current(screen->lanes);
	const struct task *process = screen_process_to_open(screen);
	if (!lane || (action != ACTION_TAG && action != ACTION_ENTER))
		return lanes_act(screen->lanes, action);
	if (action == ACTION_TAG && lane->task)
		selection_toggle_tag(&screen->selection, lane->task, screen->ui);
	else if (action == ACTION_TAG)
		ui_warn(screen->ui, "Only threads and processes can be tagged.");
	else if (!process)
		screen_show_pane(screen, &pane_details);
	else
		screen_show_process(screen, process);
	return true;
}

void dispatch_show_view(struct screen *screen, struct tab_view entry)
{
	screen_show_pane(screen, entry.pane->type);
	pane_show_view(screen_pane(screen), entry.view);
	screen->return_to = NULL;
}

static void step_through_views(struct screen *screen, int direction)
{
	const struct pane *pane = screen_active_pane(screen);
	struct tab_view entries[MOST_TAB_VIEWS];
	int count = tabs_views(screen->tabs, pane->type->tab, entries);
	int at = 0;
	while (at < count &&
	       (entries[at].pane != pane || entries[at].view != pane_shown_view(pane)))
		at++;
	dispatch_show_view(screen, entries[(at + count + direction) % count]);
}

static void choose_tab(struct screen *screen, enum action action)
{
	enum tab current = screen_active_pane(screen)->type->tab;
	enum tab tab =
		action >= ACTION_TAB_1
			? action - ACTION_TAB_1
			: (current + (action == ACTION_NEXT_TAB ? 1 : TAB_COUNT - 1)) % TAB_COUNT;
	screen_show_pane(screen, tabs_open(screen->tabs, tab)->type);
	screen->return_to = NULL;
}

static void go_back(struct screen *screen)
{
	struct selection *selection = &screen->selection;
	selection->steps.count = MIN(selection->steps.count, screen->return_steps);
	screen_show_pane(screen, screen->return_to);
	screen->return_to = NULL;
}

/* These actions reach the panes even while the lanes have the focus. */
static bool act_on_panes(struct screen *screen, enum action action)
{
	if (action >= ACTION_PREVIOUS_TAB && action <= ACTION_TAB_9) {
		choose_tab(screen, action);
	} else if (action == ACTION_PREVIOUS_VIEW || action == ACTION_NEXT_VIEW) {
		step_through_views(screen, action == ACTION_NEXT_VIEW ? 1 : -1);
	} else if (action == ACTION_NOTES) {
		screen_show_pane(screen, &pane_notes);
	} else if (action == ACTION_BACK && screen->return_to &&
		   !screen->selection.view.selecting) {
		go_back(screen);
	} else if (action == ACTION_OFF_CPU) {
		selection_next_event(&screen->selection, screen->store);
		show_stacks(screen, &pane_flame);
	} else if (action == ACTION_RUNTIME_FRAMES) {
		screen->selection.runtime_frames = !screen->selection.runtime_frames;
		ui_inform(screen->ui,
			  "The frames of the JVM, ART, CPython and V8 themselves are %s.",
			  screen->selection.runtime_frames ? "shown" : "hidden");
	} else if (action == ACTION_GROUP) {
		ui_inform(screen->ui, "Grouped by %s.",
			  selection_next_grouping(&screen->selection));
		show_stacks(screen, &pane_hotspots);
	} else if (action < ACTION_BACK || action > ACTION_INVERT) {
		return false;
	} else if (!screen_act_in_pane(screen, action)) {
		/* A pane that has only one table leads on to the next one of its tab. */
		if (action == ACTION_TREE)
			step_through_views(screen, 1);
		return action == ACTION_TREE;
	}
	return true;
}

static bool act_on_layout(struct screen *screen, enum action action)
{
	struct layout_preferences *preferences = &screen->preferences;
	if (action == ACTION_FOCUS)
		preferences->pane_has_focus = !preferences->pane_has_focus;
	else if (action == ACTION_MAXIMISE)
		preferences->maximised = !preferences->maximised;
	else if (action == ACTION_METERS)
		preferences->hide_meters = !preferences->hide_meters;
	else if (action == ACTION_DIVIDER_UP || action == ACTION_DIVIDER_DOWN)
		layout_move_divider(&screen->layout, preferences,
				    screen->layout.lanes.height +
					    (action == ACTION_DIVIDER_UP ? -1 : 1));
	else
		return false;
	return true;
}

/* Searches the region that has the focus. Direction 0 starts with the current row itself. */
static void find(struct screen *screen, int direction)
{
	const char *text = screen->selection.search;
	struct pane *pane = screen_pane(screen);
	screen->selection.searched_functions = pane->has_focus && pane->type->shows_stacks;
	bool found = pane->has_focus
			     ? (pane->type->find ? pane->type->find : pane_find)(pane, direction)
			     : lanes_find(screen->lanes, text, direction);
	/* The start of the text may have matched while it was typed. */
	if (!found && !pane->has_focus)
		lanes_go_to(screen->lanes, screen->lane_before_search);
	if (!found)
		ui_warn(screen->ui, "No %s contains \"%s\".", pane->has_focus ? "row" : "lane",
			text);
}

static void on_search(void *user, const char *text)
{
	struct screen *screen = user;
	text_copy(screen->selection.search, sizeof(screen->selection.search), text ? text : "");
	screen_lock(screen);
	if (screen->selection.search[0])
		find(screen, 0);
	else if (!screen->preferences.pane_has_focus)
		lanes_go_to(screen->lanes, screen->lane_before_search);
	store_unlock(screen->store);
}

static char *filter_in_focus(struct screen *screen)
{
	return screen->preferences.pane_has_focus ? screen_active_pane(screen)->grid.filter
						  : lanes_filter(screen->lanes);
}

static void on_filter(void *screen, const char *text)
{
	text_copy(filter_in_focus(screen), TYPED_BYTES, text ? text : "");
}

/*
 * Removes the typed filter of the region with the focus, or else the latest filter that was made
 * from a row, or else the other region's typed filter.
 */
static void undo_filter(struct screen *screen)
{
	if (filter_in_focus(screen)[0])
		on_filter(screen, NULL);
	else if (screen->selection.steps.count)
		screen->selection.steps.count--;
	else
		lanes_filter(screen->lanes)[0] = screen_active_pane(screen)->grid.filter[0] = '\0';
}

static bool act_on_search(struct screen *screen, enum action action)
{
	bool repeats = action == ACTION_FIND_NEXT || action == ACTION_FIND_PREVIOUS;
	/* While the flame graph is shown, a search is meant for the graph and not for the lanes. */
	screen->preferences.pane_has_focus |=
		action == ACTION_FIND && is_shown(screen, &pane_flame);
	if ((repeats || action == ACTION_FIND) && lanes_current(screen->lanes))
		screen->lane_before_search = lanes_current(screen->lanes)->key;
	if (repeats && screen->selection.search[0])
		find(screen, action == ACTION_FIND_NEXT ? 1 : -1);
	else if (repeats || action == ACTION_FIND)
		open_prompt(screen, "Find", on_search, "");
	else if (action == ACTION_FILTER)
		open_prompt(screen, "Filter", on_filter, filter_in_focus(screen));
	else if (action == ACTION_UNDO)
		undo_filter(screen);
	else
		return false;
	return true;
}

/* Makes the selected range the baseline. Without a range, it clears the baseline. */
static void toggle_baseline(struct screen *screen)
{
	struct selection *selection = &screen->selection;
	bool had_baseline = selection->baseline.to_ns > 0;
	selection->baseline = viewport_has_range(&selection->view) ? selection->view.range
								   : (struct time_span){ 0 };
	viewport_set_range(&selection->view, (struct time_span){ 0 });
	tabs_reset_sorting(screen->tabs);
	/* Findings cannot be compared. */
	if (selection->baseline.to_ns && is_shown(screen, &pane_findings))
		screen_show_pane(screen, &pane_hotspots);
	if (selection->baseline.to_ns)
		ui_inform(screen->ui,
			  "This range is the baseline. Now select the range to compare with it.");
	else if (!had_baseline)
		ui_warn(screen->ui, "Select a range first. Press %s to start one.",
			ui_key(screen->ui, ACTION_RANGE).text);
}

static void act_on_timeline(struct screen *screen, enum action action)
{
	struct selection *selection = &screen->selection;
	struct viewport *view = &selection->view;
	struct navigation nav = { screen->store, view, screen->ui, lanes_current(screen->lanes) };
	const struct task *thread = NULL;
	/* Esc clears the range first, then the baseline, and then the highlight. */
	bool clears_more = action == ACTION_BACK && !viewport_has_range(view);
	if (action == ACTION_BASELINE || (clears_more && selection->baseline.to_ns))
		toggle_baseline(screen);
	else if (clears_more && selection->highlight.kind && !screen->preferences.pane_has_focus)
		selection->highlight = (struct highlight){ 0 };
	else if (clears_more && screen->outer)
		screen->ending = LEAVES;
	else if (action == ACTION_PIN)
		lanes_act(screen->lanes, action);
	else if (action == ACTION_UNTAG_ALL)
		selection->tag_count = 0;
	else
		thread = navigate(&nav, action);
	if (thread)
		lanes_go_to(screen->lanes, lane_key(LANE_THREAD, thread->def.id));
}

static void toggle_probe(struct screen *screen)
{
	if (!screen->to_probe) {
		ui_warn(screen->ui, "Choose a function in a table first.");
	} else if (probing_toggle(screen->session, screen->ui, screen->to_probe)) {
		screen_lock(screen);
		screen_follow_link(screen, &(struct pane_link){ .view = &view_latency });
		store_unlock(screen->store);
	}
	screen->to_probe = NULL;
}

static void edit_shader(struct screen *screen)
{
	if (editing_run(screen->session, screen->ui, screen->terminal, screen->to_edit)) {
		screen_lock(screen);
		screen_follow_link(screen, &(struct pane_link){ .view = &view_replacements });
		store_unlock(screen->store);
	}
	screen->to_edit = (struct shader_text){ 0 };
}

static void act_on_view(struct screen *screen, enum action action)
{
	bool in_pane = screen->preferences.pane_has_focus;
	/*
	 * A key that was typed ahead is meant for the table that is about to be shown. Any other
	 * key is meant for the rows as they were drawn, so no newer answer may reorder them first.
	 */
	if (in_pane && !screen->is_drawn)
		screen_ask(screen);
	screen_lock(screen);
	if (!(in_pane ? screen_act_in_pane(screen, action) : act_on_lane(screen, action)) &&
	    !act_on_panes(screen, action) && !act_on_layout(screen, action) &&
	    !act_on_search(screen, action))
		act_on_timeline(screen, action);
	store_unlock(screen->store);
	if (action == ACTION_PROBE)
		toggle_probe(screen);
	if (action == ACTION_EDIT_SHADER)
		edit_shader(screen);
	if (screen->ending == LEAVES) {
		screen->ending = STAYS;
		commands_end(screen, false);
	}
}

static void act_on_setup(struct screen *screen, enum action action)
{
	const struct analysis *analysis = setup_act(&screen->setup, action);
	if (!analysis)
		return;
	screen->overlay = OVERLAY_NONE;
	screen_lock(screen);
	screen_follow_link(screen, &(struct pane_link){ .view = analysis->answer });
	store_unlock(screen->store);
}

static void on_action_search(void *user, const char *typed)
{
	struct screen *screen = user;
	if (screen->ui->prompt.label) {
		screen->overlay_list.row = 0;
		return;
	}
	screen->overlay = OVERLAY_NONE;
	enum action action =
		typed ? action_list_at(&screen->ui->keymap, typed, screen->overlay_list.row)
		      : ACTION_COUNT;
	if (action != ACTION_COUNT)
		dispatch_action(screen, action);
}

/* Letters go to the search, so only keys such as the arrows move through the list. */
static bool on_action_key(void *user, int key)
{
	struct screen *screen = user;
	return key >= FUNCTION_KEY(0) &&
	       list_move(&screen->overlay_list, keymap_action(&screen->ui->keymap, key));
}

static void list_actions(struct screen *screen)
{
	screen->overlay = OVERLAY_ACTIONS;
	screen->overlay_list = (struct list){ .count = ACTION_COUNT };
	prompt_open(&screen->ui->prompt,
		    (struct prompt){ "Action", on_action_search, screen, true,
				     .on_key = on_action_key },
		    "");
}

void dispatch_action(struct screen *screen, enum action action)
{
	if ((screen->overlay && action == ACTION_BACK) ||
	    (screen->overlay == OVERLAY_HELP && action == ACTION_QUIT))
		screen->overlay = OVERLAY_NONE;
	else if (action == ACTION_ALL_ACTIONS)
		list_actions(screen);
	else if (commands_act(screen, action))
		return;
	else if (screen->overlay == OVERLAY_HELP)
		list_scroll(&screen->overlay_list,
			    action == ACTION_TAG ? ACTION_PAGE_DOWN : action);
	else if (screen->overlay == OVERLAY_SETUP)
		act_on_setup(screen, action);
	else
		act_on_view(screen, action);
}
