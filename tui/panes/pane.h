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

/* What a pane asks the screen to do once the current key or click has been handled. */
struct pane_request {
	struct pane_link link;     /* Follow this link, unless its view is NULL. */
	bool can_return;           /* Esc then comes back to this pane. */
	bool repeats_action;       /* The pane that the link leads to gets the same action. */
	const struct task *thread; /* Move the focus to this thread's lane, unless it is NULL. */
};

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
	bool is_hidden; /* The pane has no tab, unless it is the current one. */

	const struct session *session;
	const struct store *store;
	struct selection *selection;
	struct ui *ui;
	const struct layout *layout;
	struct answer *answer; /* The latest answer. It may be one to another pane's question. */
	int output_fd;         /* The file with the launched command's output, or -1. */

	/* The screen sets these before it calls an operation. */
	const struct lane *lane; /* The current lane, or NULL. */
	bool has_focus;
	bool offers_ptrace; /* There are no samples, but sampling with ptrace could be turned on. */
};

/*
 * All members but the titles are optional. Without `draw`, `act`, `find` or `click`, the standard
 * operation below does the work. Unless a comment says otherwise, an operation is called with the
 * store's read lock held, so it must not do I/O.
 */
struct pane_type {
	const char *title, *short_title;
	const struct grid_format *tables; /* The views that the pane can show, one for each mode. */
	size_t table_count;
	size_t state_bytes;
	const struct view *second_view; /* Its table is the answer's `second`. */
	/* The pane has a tab only once the store has a track for which this is true. */
	bool (*needs_track)(const struct track *track);
	bool shows_stacks; /* The keys that choose a grouping or an event apply to this pane. */

	/* Frees what the state points to. It is called without the lock. */
	void (*close)(struct pane *pane);
	/* Is called without the lock before each screen update, even while the pane is hidden. */
	void (*poll)(struct pane *pane);
	/* Adjusts the question, which already holds the selection and the current mode's view. */
	void (*ask)(const struct pane *pane, struct question *question);
	/*
	 * Is called before each operation below, except in a comparison. It may compute a layout
	 * for the table, or change the grid's format.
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
	/* The row counts from the top of the pane. */
	void (*click)(struct pane *pane, int row, int x);
	/* Appends a sentence about the current row, for the status line. */
	void (*describe)(const struct pane *pane, struct buffer *out);
	/* Adds words to the caption above the pane. */
	void (*caption)(const struct pane *pane, struct pen *pen);
};

/* Fills in the members `tables` and `table_count` of a type. */
#define PANE_TABLES(array) array, COUNT_OF(array)

/* For the screen. */

/* Writes the question that the pane needs answered. */
void pane_question(const struct pane *pane, struct question *question);
/* Gives the pane's grid its format, and the latest table if that is of the right kind. */
void pane_prepare(struct pane *pane);

/* For the panes. */

/*
 * Returns the grid's current row, or NULL. It is also NULL in a comparison, whose rows have another
 * type.
 */
const void *pane_row(const struct pane *pane);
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
 */
void pane_draw(struct pane *pane, struct rect area);
bool pane_act(struct pane *pane, enum action action);
bool pane_find(struct pane *pane, int direction);
void pane_click(struct pane *pane, int row, int x);
