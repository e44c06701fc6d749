/*
 * The whole screen of one session: it owns all the parts, keeps them up to date, and draws them.
 * Only the main loop and the handlers of keys and mouse events include this header. [main thread]
 */
#pragma once

#include "tui/lanes/lanes.h"
#include "tui/options.h"
#include "tui/overlays/setup.h"
#include "tui/tabs.h"
#include "tui/terminal/terminal.h"

/* An overlay is shown in place of the lanes and the pane. */
enum overlay {
	OVERLAY_NONE,
	OVERLAY_HELP,
	OVERLAY_SETUP,
	OVERLAY_ACTIONS
};

/* A place for a pane. A wide screen shows two, and any other only the active one. */
struct pane_side {
	struct pane *pane;
	struct worker *worker;
};

struct screen {
	const struct tui_options *options;
	struct terminal *terminal;
	struct ui *ui;
	struct session *session;
	struct store *store;
	/* If this screen profiles a process that was chosen on another screen: that screen. */
	struct screen *outer;

	struct selection selection;
	struct layout_preferences preferences;
	bool lacks_times; /* The file has none, so there are no lanes. */
	struct layout layout;
	struct lanes *lanes;
	struct tabs *tabs;
	struct pane_side sides[2];
	int active;
	/* The pane that Esc goes back to, or NULL, and how many filters there were in it. */
	const struct pane_type *return_to;
	size_t return_steps;
	enum overlay overlay;
	struct list overlay_list;
	struct setup setup;
	enum run_state run_state; /* The state when the store was last locked. */
	bool is_drawn;            /* No key or click has come since the screen was last drawn. */
	bool drags_divider;
	int divider_offset; /* the pointer's row less the height of the lanes, during such a drag */
	uint64_t lane_before_search; /* the key of the lane that a cancelled search goes back to */

	int64_t saved_ns;          /* The user has saved the run up to this time. */
	struct task_def signalled; /* The process that the open prompt is about. */
	int signal;
	const char *to_probe; /* A pane has asked for a probe, which must wait until the lock is
				 released. */
	struct shader_text to_edit; /* So must the editor. */
	/* These are requests to the main loop. The process's id is 0 if there is none. */
	struct task_def to_profile;
	enum {
		STAYS,
		LEAVES,
		QUITS
	} ending;
};

/*
 * Takes the store's read lock, and brings the layout, the viewport and the lanes up to date. The
 * caller releases the lock with store_unlock.
 */
void screen_lock(struct screen *screen);
/* Brings the panes' answers up to date, if that takes only a moment. Call this without the lock. */
void screen_ask(struct screen *screen);
/* Call this without the lock. */
void screen_draw(struct screen *screen);

static inline struct pane *screen_active_pane(const struct screen *screen)
{
	return screen->sides[screen->active].pane;
}

/* The functions below need screen_lock. */

/* Returns the active pane, ready for one call of an operation. */
struct pane *screen_pane(struct screen *screen);
/* If the pane is already on the other side, that side becomes the active one. */
void screen_show_pane(struct screen *screen, const struct pane_type *type);
void screen_follow_link(struct screen *screen, const struct pane_link *link);
/* Limits the panes to one process, and shows its functions, until the user goes back. */
void screen_show_process(struct screen *screen, const struct task *process);
/*
 * Gives an action to the active pane, and does what the pane requests. Returns whether the pane
 * used the action.
 */
bool screen_act_in_pane(struct screen *screen, enum action action);
/*
 * Returns the process whose functions Enter shows from the current lane, or NULL if Enter opens
 * Details.
 */
const struct task *screen_process_to_open(const struct screen *screen);
