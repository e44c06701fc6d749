/*
 * The interface between a pane and the rest of the screen. A pane shows one kind of answer under
 * the lanes. It is one file that defines a constant struct pane_type, and it has one line in
 * tui/pane_list.h. Panes do not know each other: a pane leads to another by posting a link to a
 * view. [main thread]
 */
#pragma once

#include "session/session.h"
#include "tui/lanes/lane.h"
#include "tui/state/selection.h"
#include "tui/state/worker.h"
#include "tui/widgets/grid.h"
#include "tui/widgets/layout.h"
#include "tui/widgets/lines.h"

/* Leads to the first pane that has a table of a view. Its texts last only until it is followed. */
struct pane_link {
	const struct view *view;
	const char *name; /* The function, lock or other object to show there, or NULL. */
	uint64_t address; /* For a lock, its address and its process. Otherwise the address is 0. */
	int64_t pid;
};

struct shader_text {
	const char *id, *source;
};

/* What a pane asks the screen to do once the current key or click has been handled. */
struct pane_request {
	struct pane_link link; /* Follow this link, unless its view is NULL. */
	bool can_return; /* Esc then comes back to this pane, and undoes a filter that it has added.
			  */
	bool repeats_action;       /* The pane that the link leads to gets the same action. */
	const struct task *thread; /* Move the focus to this thread's lane, unless it is NULL. */
	bool keeps_focus;  /* The lane becomes the current one, but the pane keeps the focus. */
	const char *probe; /* Start or stop a probe on this function, unless it is NULL. */
	const struct task *process; /* Profile this process, unless it is NULL. */
	struct shader_text shader;  /* Open this in the editor, unless its id is NULL. */
};

/* The tabs, in the order of their digits. */
enum tab {
	TAB_FINDINGS,
	TAB_FUNCTIONS,
	TAB_FLAME,
	TAB_THREADS,
	TAB_WAITS,
	TAB_PROCESSES,
	TAB_COUNTERS,
	TAB_GRAPHICS,
	TAB_DETAILS,
	TAB_COUNT
};

#define MOST_VIEWS 7
#define MOST_HINTS 3

/* One pane, with everything that it may use. */
struct pane {
	const struct pane_type *type;
	void *state;      /* The pane's private struct. It starts zeroed. */
	size_t mode;      /* Which of the type's tables is shown. Change it with pane_set_mode. */
	struct grid grid; /* A pane that draws no grid still uses its table, list and filter. */
	struct pane_request request;
	/*
	 * While the page has lines, they are shown in place of the grid, until the user goes back.
	 */
	struct {
		struct lines lines;
		struct list list;
	} page;
	/* If `prepare` sets these, they replace the type's until the mode changes. */
	const char *enter;
	const struct hint *hints;
	bool has_data; /* The store has had a track that the pane needs. */

	const struct session *session;
	const struct store *store;
	struct selection *selection;
	struct ui *ui;
	const struct layout *layout;
	struct answer *answer; /* The latest answer. It may be one to another pane's question. */
	int output_fd;         /* The file with the launched command's output, or -1. */

	/* The screen sets these before it calls an operation. */
	const struct lane *lane; /* The current lane, or NULL. */
	struct rect area;
	bool has_focus;
	bool offers_ptrace; /* There are no samples, but sampling with ptrace could be turned on. */
};

/*
 * All members but the tab and the views are optional. Without `open`, `draw`, `act`, `find` or
 * `click`, the standard operation below does the work. Unless a comment says otherwise, an
 * operation is called with the store's read lock held, so it must not do I/O.
 */
struct pane_type {
	enum tab tab;
	/* Their titles, for the row under the tabs. Normally, view N is the pane's mode N. */
	const char *views[MOST_VIEWS];
	const struct grid_format *tables; /* One for each mode. */
	size_t table_count;
	size_t state_bytes;
	const struct view *second_view; /* Its table is the answer's `second`. */
	/* The pane is dim, and gives its advice, until the store has a track for which this is
	 * true. */
	bool (*needs_track)(const struct track *track);
	const char *advice;                /* It says how to get the data. */
	const char *enter;                 /* A few words on what Enter does. */
	struct hint hints[MOST_HINTS + 1]; /* further keys for the status line */
	bool shows_stacks; /* The keys that choose a grouping or an event apply to this pane. */
	bool fills_screen; /* While it has data and the focus, the lanes and the other pane are
			      hidden. */
	bool draws_comparisons; /* It draws them in its own way, and not as a grid. */
	bool always_highlights; /* Its highlight applies even while the lanes have the focus. */

	bool (*offers_view)(const struct pane *pane, int view);
	int (*shown_view)(const struct pane *pane);
	void (*show_view)(struct pane *pane, int view);
	/* Frees what the state points to. It is called without the lock. */
	void (*close)(struct pane *pane);
	/* Is called without the lock before each screen update, even while the pane is hidden. */
	void (*poll)(struct pane *pane);
	/* Adjusts the question, which already holds the selection, the baseline and the mode's
	 * view. */
	void (*ask)(const struct pane *pane, struct question *question);
	/*
	 * Is called before each operation below, in a comparison only with `draws_comparisons`. It
	 * may compute a layout for the table, or change the grid's format.
	 */
	void (*prepare)(struct pane *pane);
	/* Is called when a link has led to this pane. */
	void (*open)(struct pane *pane, const struct pane_link *link);
	/* Adds the lines of a pane that has no tables, or of a table that has no columns. */
	void (*write)(const struct pane *pane, struct lines *lines);
	void (*draw)(struct pane *pane, struct rect area);
	/* Returns false if the pane has no use for the action. */
	bool (*act)(struct pane *pane, enum action action);
	/* Moves to the next match of the search text. Returns false if there is none. */
	bool (*find)(struct pane *pane, int direction);
	/* The place counts from the pane's corner. Returns whether the click is to act as Enter. */
	bool (*click)(struct pane *pane, int row, int x);
	/* Is called when the mouse moves, but only while a picture is shown. */
	void (*hover)(struct pane *pane, int row, int x);
	/* Returns what the lanes should highlight while the pane has the focus. */
	struct highlight (*highlight)(const struct pane *pane);
	/* Returns the process that the current row is about, or NULL. */
	const struct task *(*process)(const struct pane *pane);
	/* Appends a sentence about the current row, for the status line. */
	void (*describe)(const struct pane *pane, struct buffer *out);
	/* Adds words to the caption above the pane. */
	void (*caption)(const struct pane *pane, struct pen *pen);
};

/* Fills in the members `tables` and `table_count` of a type. */
#define PANE_TABLES(array) .tables = (array), .table_count = COUNT_OF(array)

/* For the screen. */

/* Writes the question that the pane needs answered. */
void pane_question(const struct pane *pane, struct question *question);
/* Gives the pane's grid its format, and the latest table if that is of the right kind. */
void pane_prepare(struct pane *pane);
bool pane_offers_view(const struct pane *pane, int view);
int pane_shown_view(const struct pane *pane);
void pane_show_view(struct pane *pane, int view);

/* For the panes. */

/* These are for `needs_track`. */
bool track_has_samples(const struct track *track);
bool track_has_states(const struct track *track);
bool track_announces_waits(const struct track *track);
#define ADVICE_FOR(data, question, preset) \
	"To collect " data ", choose \"" question "\" in Setup, or start with --preset " preset "."
#define ADVICE_FOR_SAMPLES ADVICE_FOR("call stacks", "Where does the CPU time go?", "hotspots")
#define ADVICE_FOR_STATES \
	ADVICE_FOR("thread states", "Does the program use all the CPUs?", "concurrency")
#define ADVICE_FOR_WAITS ADVICE_FOR("waits", "Why do threads wait?", "locks")
#define ADVICE_FOR_FRAMES "To collect rendered frames, launch the program with --preset gpu."

/*
 * Returns the grid's current row, or NULL. It is also NULL in a comparison, whose rows have another
 * type.
 */
const void *pane_row(const struct pane *pane);
/* Makes a stretch of time the range, and zooms to it. */
void pane_select_time(struct pane *pane, int64_t from_ns, int64_t length_ns);
void pane_close_page(struct pane *pane);
/* Switches to another of the type's tables, resets the grid, and closes the page. */
void pane_set_mode(struct pane *pane, size_t mode);
/* Draws some words and then a function's or object's name, which is shortened to fit a caption. */
void pane_put_name(struct pen *pen, const char *words, const char *name);
/* Explains why a table has no rows to show, with the table's notes and the given text. */
void pane_draw_empty(const struct pane *pane, const struct table *table, const char *text,
		     struct rect area);

/*
 * The standard operations. They work on the page if it is open, and else on the text or the grid.
 * Enter opens a page that lists all the figures of the current row.
 */
void pane_open(struct pane *pane, const struct pane_link *link);
void pane_draw(struct pane *pane, struct rect area);
bool pane_act(struct pane *pane, enum action action);
bool pane_find(struct pane *pane, int direction);
bool pane_click(struct pane *pane, int row, int x);
/* Makes a row of a flat table current, and centres it if it was out of sight. NULL does nothing. */
void pane_go_to_row(struct pane *pane, const void *row);
