/*
 * The whole screen: it owns all the parts, keeps them up to date, and draws them. Only the main
 * loop and the handlers of keys and mouse events include this header. [main thread]
 */
#pragma once

#include "tui/footer.h"
#include "tui/lanes/lanes.h"
#include "tui/setup.h"
#include "tui/tabs.h"
#include "tui/terminal/terminal.h"

/* An overlay is shown in place of the lanes and the pane. */
enum overlay {
	OVERLAY_NONE,
	OVERLAY_HELP,
	OVERLAY_SETUP
};

struct screen {
	struct session *session;
	struct store *store;
	struct terminal terminal;
	struct ui ui;
	struct selection selection;
	struct layout_preferences preferences;
	struct layout layout;
	struct key_bar key_bar;
	struct lanes *lanes;
	struct tabs *tabs;
	const struct pane_type *return_to; /* The pane that Esc goes back to, or NULL. */
	struct worker *worker;
	enum overlay overlay;
	struct list help_list;
	struct setup setup;
	enum run_state run_state; /* The state when the store was last locked. */
	bool quit;
};

/*
 * Takes the store's read lock, and brings the layout, the viewport and the lanes up to date. The
 * caller releases the lock with store_unlock.
 */
void screen_lock(struct screen *screen);
/* Brings the pane's answer up to date, if that takes only a moment. Call this without the lock. */
void screen_ask(struct screen *screen);
/* Call this without the lock. */
void screen_draw(struct screen *screen);

/* The functions below need screen_lock. */

/* Returns the current pane, ready for one call of an operation. */
struct pane *screen_pane(struct screen *screen);
void screen_show_pane(struct screen *screen, const struct pane_type *type);
void screen_follow_link(struct screen *screen, const struct pane_link *link);
/*
 * Gives an action to the current pane, and does what the pane requests. Returns whether the pane
 * used the action.
 */
bool screen_act_in_pane(struct screen *screen, enum action action);
/* The same for a click. The row counts from the top of the pane. */
void screen_click_in_pane(struct screen *screen, int row, int x);
/*
 * Returns the process whose hotspots Enter opens from the current lane, or NULL if Enter opens
 * Details.
 */
const struct task *screen_process_to_open(const struct screen *screen);
