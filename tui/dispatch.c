/*
 * Offers an action in turn to the program as a whole, an open overlay, the region with the focus,
 * the tabs, the layout, the search and the time axis, until one of them uses it.
 */
#include "tui/dispatch.h"

#include "base/text.h"
#include "query/tracks.h"
#include "symbols/sources.h"
#include "tui/lanes/navigate.h"
#include "tui/pane_list.h"
#include "tui/save.h"

static bool is_shown(struct screen *screen, const struct pane_type *type)
{
	return tabs_current(screen->tabs)->type == type;
}

static void open_prompt(struct screen *screen, const char *label,
			void (*on_text)(void *user, const char *text), bool is_incremental,
			const char *text)
{
	prompt_open(&screen->ui.prompt,
		    (struct prompt){ label, on_text, screen, .is_incremental = is_incremental },
		    text);
}

static void toggle_collection(struct screen *screen)
{
	session_toggle(screen->session);
	if (session_state(screen->session) == RUN_FINISHED)
		ui_warn(&screen->ui, "The run has ended.");
}

static void take_snapshot(struct screen *screen)
{
	store_lock_read(screen->store);
	bool has_frames = track_of_run(screen->store, LANETOP_ROLE_FRAME) != NULL;
	store_unlock(screen->store);
	if (!has_frames || !session_ask_snapshot(screen->session)) {
		ui_warn(&screen->ui,
			"A snapshot needs a running program that was launched with --preset gpu.");
		return;
	}
	screen_lock(screen);
	screen_follow_link(screen, &(struct pane_link){ .view = &view_draws });
	store_unlock(screen->store);
}

static void toggle_overlay(struct screen *screen, enum overlay overlay)
{
	screen->overlay = screen->overlay == overlay ? OVERLAY_NONE : overlay;
	screen->help_list = screen->setup.list = (struct list){ 0 };
}

static void on_symbol_folders(void *user, const char *folders)
{
	struct screen *screen = user;
	if (folders)
		sources_set_symdirs(session_sources(screen->session), folders);
}

static void on_recording_name(void *user, const char *name)
{
	struct screen *screen = user;
	save_recording(screen->session, &screen->ui, name);
}

static void on_export_name(void *user, const char *name)
{
	struct screen *screen = user;
	struct question question;
	screen_lock(screen);
	pane_question(tabs_current(screen->tabs), &question);
	store_unlock(screen->store);
	save_export(screen->session, &screen->ui, name,
		    question.view ? question.view : &view_hotspots, &question.query);
}

/* The default name is avoided if it could be the file that is being recorded or viewed. */
static const char *name_to_save_as(const struct session *session)
{
	return session_is_live(session) && !session_recording(session).path ? SESSION_DEFAULT_PATH
									    : "lanetop-saved.data";
}

/* These actions work everywhere. They may wait or do I/O, so they run without the store's lock. */
static bool act_on_program(struct screen *screen, enum action action)
{
	struct session *session = screen->session;
	if (action == ACTION_QUIT)
		screen->quit = true;
	else if (action == ACTION_SUSPEND)
		terminal_suspend(&screen->terminal);
	else if (action == ACTION_REDRAW)
		canvas_redraw_all();
	else if (action == ACTION_COLLECT)
		toggle_collection(screen);
	else if (action == ACTION_SNAPSHOT)
		take_snapshot(screen);
	else if (action == ACTION_PTRACE)
		setup_use_ptrace(session, &screen->ui);
	else if (action == ACTION_SYMBOLS)
		open_prompt(screen, "Symbol folders", on_symbol_folders, false,
			    sources_symdirs(session_sources(session)));
	else if (action == ACTION_SAVE)
		open_prompt(screen, "Save as", on_recording_name, false, name_to_save_as(session));
	else if (action == ACTION_EXPORT)
		open_prompt(screen, "Export as (.csv .txt .html .pprof .trace .folded)",
			    on_export_name, false,
			    is_shown(screen, &pane_snapshot) ? "frame.snapshot" : "lanetop.csv");
	else if (action == ACTION_SETUP && !session_is_live(session))
		ui_warn(&screen->ui,
			"Setup is for a live run. The Notes tab lists this recording's settings.");
	else if (action == ACTION_HELP || action == ACTION_SETUP)
		toggle_overlay(screen, action == ACTION_HELP ? OVERLAY_HELP : OVERLAY_SETUP);
	else
		return false;
	return true;
}

/* Shows the given pane, unless a pane of call stacks is already shown. */
static void show_stacks(struct screen *screen, const struct pane_type *type)
{
	if (!tabs_current(screen->tabs)->type->shows_stacks)
		screen_show_pane(screen, type);
}

static bool act_on_lane(struct screen *screen, enum action action)
{
	const struct lane *lane = lanes_current(screen->lanes);
	const struct task *process = screen_process_to_open(screen);
	if (!lane || (action != ACTION_TAG && action != ACTION_ENTER))
		return lanes_act(screen->lanes, action);
	if (action == ACTION_TAG && lane->task)
		selection_toggle_tag(&screen->selection, lane->task, &screen->ui);
	else if (action == ACTION_TAG)
		ui_warn(&screen->ui, "Only threads and processes can be tagged.");
	else if (!process)
		screen_show_pane(screen, &pane_details);
	else if (selection_push_process(&screen->selection, process))
		show_stacks(screen, &pane_hotspots);
	return true;
}

static void choose_tab(struct screen *screen, enum action action)
{
	const struct pane_type *type = tabs_for_action(screen->tabs, action);
	if (!type)
		return;
	screen_show_pane(screen, type);
	screen->return_to = NULL;
}

/* These actions reach the panes even while the lanes have the focus. */
static bool act_on_panes(struct screen *screen, enum action action)
{
	if (action >= ACTION_PREVIOUS_TAB && action <= ACTION_TAB_9) {
		choose_tab(screen, action);
	} else if (action == ACTION_NOTES) {
		screen_show_pane(screen, &pane_notes);
	} else if (action == ACTION_BACK && screen->return_to &&
		   !screen->selection.view.selecting) {
		screen_show_pane(screen, screen->return_to);
	} else if (action == ACTION_OFF_CPU) {
		selection_next_event(&screen->selection, screen->store);
		show_stacks(screen, &pane_flame);
	} else if (action == ACTION_GROUP) {
		ui_inform(&screen->ui, "Grouped by %s.",
			  selection_next_grouping(&screen->selection));
		show_stacks(screen, &pane_hotspots);
	} else {
		return action >= ACTION_BACK && action <= ACTION_INVERT &&
		       screen_act_in_pane(screen, action);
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
		preferences->lane_rows = MAX(
			screen->layout.lanes.height + (action == ACTION_DIVIDER_UP ? -1 : 1), 1);
	else
		return false;
	return true;
}

/* Searches the region that has the focus. Direction 0 starts with the current row itself. */
static void find(struct screen *screen, int direction)
{
	const char *text = screen->selection.search;
	struct pane *pane = screen_pane(screen);
	bool found = pane->has_focus
			     ? (pane->type->find ? pane->type->find : pane_find)(pane, direction)
			     : lanes_find(screen->lanes, text, direction);
	if (!found)
		ui_warn(&screen->ui, "No %s contains \"%s\".", pane->has_focus ? "row" : "lane",
			text);
}

static void on_search(void *user, const char *text)
{
	struct screen *screen = user;
	text_copy(screen->selection.search, sizeof(screen->selection.search), text ? text : "");
	screen_lock(screen);
	if (screen->selection.search[0])
		find(screen, 0);
	store_unlock(screen->store);
}

static char *filter_in_focus(struct screen *screen)
{
	return screen->preferences.pane_has_focus ? tabs_current(screen->tabs)->grid.filter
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
		lanes_filter(screen->lanes)[0] = tabs_current(screen->tabs)->grid.filter[0] = '\0';
}

static bool act_on_search(struct screen *screen, enum action action)
{
	bool repeats = action == ACTION_FIND_NEXT || action == ACTION_FIND_PREVIOUS;
	/* While the flame graph is shown, a search is meant for the graph and not for the lanes. */
	screen->preferences.pane_has_focus |=
		action == ACTION_FIND && is_shown(screen, &pane_flame);
	if (repeats && screen->selection.search[0])
		find(screen, action == ACTION_FIND_NEXT ? 1 : -1);
	else if (repeats || action == ACTION_FIND)
		open_prompt(screen, "Find", on_search, true, "");
	else if (action == ACTION_FILTER)
		open_prompt(screen, "Filter", on_filter, true, filter_in_focus(screen));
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
	selection->baseline =
		viewport_has_range(&selection->view) ? selection->view.range : (struct span){ 0 };
	viewport_set_range(&selection->view, (struct span){ 0 });
	tabs_reset_sorting(screen->tabs);
	/* Findings cannot be compared. */
	if (selection->baseline.to_ns && is_shown(screen, &pane_findings))
		screen_show_pane(screen, &pane_hotspots);
	if (selection->baseline.to_ns)
		ui_inform(&screen->ui,
			  "This range is the baseline. Now select the range to compare with it.");
	else if (!had_baseline)
		ui_warn(&screen->ui, "Select a range first. Press %s to start one.",
			ui_key(&screen->ui, ACTION_RANGE).text);
}

static void act_on_timeline(struct screen *screen, enum action action)
{
	struct selection *selection = &screen->selection;
	struct viewport *view = &selection->view;
	struct navigation nav = { screen->store, view, &screen->ui, lanes_current(screen->lanes) };
	const struct task *thread = NULL;
	bool only_baseline = selection->baseline.to_ns && !viewport_has_range(view);
	if (action == ACTION_BASELINE || (action == ACTION_BACK && only_baseline))
		toggle_baseline(screen);
	else if (action == ACTION_PIN)
		lanes_act(screen->lanes, action);
	else if (action == ACTION_UNTAG_ALL)
		selection->tag_count = 0;
	else
		thread = navigate(&nav, action);
	if (thread)
		lanes_go_to(screen->lanes, lane_key(LANE_THREAD, thread->def.id));
}

void dispatch_action(struct screen *screen, enum action action)
{
	if ((screen->overlay && action == ACTION_BACK) ||
	    (screen->overlay == OVERLAY_HELP && action == ACTION_QUIT)) {
		screen->overlay = OVERLAY_NONE;
	} else if (act_on_program(screen, action)) {
		return;
	} else if (screen->overlay == OVERLAY_HELP) {
		list_scroll(&screen->help_list, action == ACTION_TAG ? ACTION_PAGE_DOWN : action);
	} else if (screen->overlay == OVERLAY_SETUP) {
		setup_act(&screen->setup, action);
	} else {
		bool in_pane = screen->preferences.pane_has_focus;
		/* A key that was typed ahead is meant for the table that is about to be shown. */
		if (in_pane)
			screen_ask(screen);
		screen_lock(screen);
		if (!(in_pane ? screen_act_in_pane(screen, action) : act_on_lane(screen, action)) &&
		    !act_on_panes(screen, action) && !act_on_layout(screen, action) &&
		    !act_on_search(screen, action))
			act_on_timeline(screen, action);
		store_unlock(screen->store);
	}
}
