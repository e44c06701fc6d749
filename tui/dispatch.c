/* Gives each action to the part that it is for: a prompt, an overlay, the focus, or the screen. */
#include "base/text.h"
#include "symbols/sources.h"
#include "tui/panes/code_rows.h"

static void toggle_collection(struct screen *screen)
{
	struct scheduler *scheduler = screen->options->scheduler;
	if (scheduler)
		scheduler_toggle(scheduler);
	if (!scheduler || scheduler_state(scheduler) == RUN_FINISHED)
		screen_say(screen, true, "The run has ended.");
}

static void take_snapshot(struct screen *screen)
{
	struct scheduler *scheduler = screen->options->scheduler;
	screen_lock(screen);
	bool has_frames = pane_frames.has_data(screen);
	screen_unlock(screen);
	if (!has_frames || !scheduler || !scheduler_ask_snapshot(scheduler)) {
		screen_say(
			screen, true,
			"A snapshot needs a running program that was launched with --preset gpu.");
		return;
	}
	screen_lock(screen);
	picture_close(&screen->panes.picture); /* it is of the snapshot before */
	panes_show(screen, &pane_snapshot);
	screen_unlock(screen);
}

static void toggle_overlay(struct screen *screen, const struct overlay *overlay)
{
	screen->overlay = screen->overlay == overlay ? NULL : overlay;
	screen->overlay_list = (struct list){ 0 };
}

static void set_symbol_folders(struct screen *screen, const char *folders)
{
	if (folders)
		sources_set_symdirs(screen->options->query.sources, folders);
}

/* These hold everywhere, and must not run under the store's lock. */
static bool act_on_program(struct screen *screen, enum action action)
{
	if (action == ACTION_QUIT)
		screen->quit = true;
	else if (action == ACTION_SUSPEND)
		terminal_suspend(&screen->terminal);
	else if (action == ACTION_REDRAW)
		canvas_forget_screen();
	else if (action == ACTION_COLLECT)
		toggle_collection(screen);
	else if (action == ACTION_SNAPSHOT)
		take_snapshot(screen);
	else if (action == ACTION_PTRACE)
		setup_use_ptrace(screen);
	else if (action == ACTION_SYMBOLS)
		prompt_open(screen,
			    (struct prompt){ "Symbol folders", .ended = set_symbol_folders },
			    sources_symdirs(screen->options->query.sources));
	else if (action == ACTION_SAVE)
		save_begin(screen);
	else if (action == ACTION_EXPORT)
		export_begin(screen);
	else if (action == ACTION_SETUP && !screen->options->scheduler)
		screen_say(screen, true,
			   "Setup is for a live run; Notes lists the settings of this one.");
	else if (action == ACTION_HELP || action == ACTION_SETUP)
		toggle_overlay(screen, action == ACTION_HELP ? &overlay_help : &overlay_setup);
	else
		return false;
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

/* Direction 0 starts at the current row itself. */
static void find(struct screen *screen, int direction)
{
	bool found = screen->preferences.pane_has_focus ? panes_find(screen, direction)
							: lanes_find(screen, direction);
	if (!found && screen->found[0])
		screen_say(screen, true, "No %s has \"%s\".",
			   screen->preferences.pane_has_focus ? "row" : "lane", screen->found);
}

static void find_typed(struct screen *screen, const char *text)
{
	text_copy(screen->found, sizeof(screen->found), text ? text : "");
	screen_lock(screen);
	if (screen->found[0])
		find(screen, 0);
	screen_unlock(screen);
}

static char *filter_in_focus(struct screen *screen)
{
	return screen->preferences.pane_has_focus ? panes_filter(&screen->panes)
						  : screen->lanes.filter;
}

static void filter_typed(struct screen *screen, const char *text)
{
	text_copy(filter_in_focus(screen), TYPED_BYTES, text ? text : "");
}

static bool act_on_search(struct screen *screen, enum action action)
{
	/* The flame graph has no rows, so there a search is never meant for the lanes. */
	screen->preferences.pane_has_focus |=
		action == ACTION_FIND && panes_is_shown(screen, &pane_flame);
	if (action == ACTION_FIND ||
	    ((action == ACTION_FIND_NEXT || action == ACTION_FIND_PREVIOUS) && !screen->found[0]))
		prompt_open(screen,
			    (struct prompt){ "Find", .changed = find_typed, .ended = find_typed },
			    "");
	else if (action == ACTION_FIND_NEXT || action == ACTION_FIND_PREVIOUS)
		find(screen, action == ACTION_FIND_NEXT ? 1 : -1);
	else if (action == ACTION_FILTER)
		prompt_open(
			screen,
			(struct prompt){ "Filter", .changed = filter_typed, .ended = filter_typed },
			filter_in_focus(screen));
	else if (action == ACTION_UNDO && filter_in_focus(screen)[0])
		filter_typed(screen, NULL);
	else if (action == ACTION_UNDO && focus_undo(screen))
		return true;
	else if (action == ACTION_UNDO)
		screen->lanes.filter[0] = panes_filter(&screen->panes)[0] = '\0';
	else
		return false;
	return true;
}

void screen_act(struct screen *screen, enum action action)
{
	if (screen->overlay && (action == ACTION_BACK ||
				(action == ACTION_QUIT && screen->overlay == &overlay_help))) {
		screen->overlay = NULL;
	} else if (act_on_program(screen, action)) {
		return;
	} else if (screen->overlay) {
		screen->overlay->act(screen, action);
	} else {
		screen_lock(screen);
		bool in_pane = screen->preferences.pane_has_focus;
		/* A key that was typed ahead is meant for the table that is about to be shown. */
		if (in_pane)
			screen_ask(screen);
		if (!(in_pane ? panes_act_in_focus(screen, action) : lanes_act(screen, action)) &&
		    !panes_act(screen, action) && !act_on_layout(screen, action) &&
		    !act_on_search(screen, action))
			timeline_act(screen, action);
		screen_unlock(screen);
	}
}

void screen_take_input(struct screen *screen, struct input input)
{
	/* The end of a click must not wipe out the answer to its start. */
	if (input.kind == INPUT_KEY || input.kind == INPUT_PRESS)
		screen->message.text[0] = '\0';
	if (input.kind != INPUT_KEY && !screen->prompt.label)
		mouse_take(screen, input);
	else if (input.kind == INPUT_KEY && screen->prompt.label)
		prompt_take_key(screen, input.key);
	else if (input.kind == INPUT_KEY &&
		 keymap_action(&screen->keymap, input.key) != ACTION_COUNT)
		screen_act(screen, keymap_action(&screen->keymap, input.key));
}
