/* The tabs under the lanes. A pane is one file with one constant struct. [holds the read lock] */
#ifndef TUI_PANE_HOST_H
#define TUI_PANE_HOST_H

#include "tui/state/worker.h"
#include "tui/terminal/canvas.h"
#include "tui/widgets/list.h"
#include "tui/widgets/picture.h"

#define MOST_PANES 16

struct screen;

struct opened_stack {
	const char *frames; /* NULL if none is open */
	const char *site, *title;
	struct list list;
};

/* What a pane remembers while another is shown. */
struct pane_state {
	struct list list;
	char filter[TYPED_BYTES];
	int sort; /* 1 + the grid's column; 0 for the view's own order */
	bool inverted;
	const char *drilled; /* what Enter opened, or NULL */
	const char *lock_address, *lock_pid;
	struct opened_stack stack;
	bool shows_source;
	int row_before_drill;
	int mode;               /* flat, or which way round a tree is */
	int64_t chosen, zoomed; /* frames, by their paths */
};

struct pane {
	const char *title, *short_title;
	/* All but `draw` are optional. */
	bool (*has_data)(struct screen *screen);
	/* Names the view that it shows, and may narrow the query. */
	void (*ask)(struct screen *screen, struct question *question);
	void (*draw)(struct screen *screen, struct rect area);
	/* False passes the action on. */
	bool (*act)(struct screen *screen, enum action action);
	bool (*find)(struct screen *screen, int direction);
	void (*click)(struct screen *screen, int row, int x);
	/* A line on the current row, for the status line. */
	void (*describe)(struct screen *screen, struct buffer *out);
	/* Adds to the caption. */
	void (*caption)(struct screen *screen, struct pen *pen);
};

extern const struct pane pane_hotspots, pane_flame, pane_threads, pane_counters, pane_details,
	pane_notes, pane_output, pane_locks, pane_concurrency, pane_findings, pane_waits,
	pane_markers, pane_frames, pane_snapshot;

/* A filter that the user has made from a row. */
struct narrowing {
	struct filter filter;
	const char *name;
	bool is_of_lane;
};

struct panes {
	VEC(struct narrowing) narrowings;
	size_t grouping;
	const char *event;  /* of the views of stacks */
	struct map plotted; /* the counters that the user has chosen, by id */
	struct map folds;   /* of the trees' branches */
	struct worker *worker;
	size_t current;
	const struct pane *came_from; /* where Esc goes back to */
	struct pane_state states[MOST_PANES];
	struct question asked;
	int64_t asked_ns;
	struct answer answer;
	VEC(char *) kept_text; /* for queries, which may still be running when a pane moves on */
	struct buffer output;  /* the end of what the command wrote */
	int64_t output_bytes;
	struct picture picture;
};

int panes_open(struct screen *screen);
void panes_close(struct panes *panes);
/* Gives the worker the current pane's question if its answer is stale; true if it did. */
bool panes_ask(struct screen *screen);
void panes_form_question(struct screen *screen, struct question *question);
void panes_take_answer(struct screen *screen);
void panes_draw(struct screen *screen);
void panes_show(struct screen *screen, const struct pane *pane);

/* Actions for the pane that has the focus, and those that reach it from anywhere. */
bool panes_act_in_focus(struct screen *screen, enum action action);
bool panes_act(struct screen *screen, enum action action);
bool panes_find(struct screen *screen, int direction);
void panes_click(struct screen *screen, int y, int x);
bool panes_describe(struct screen *screen, struct buffer *out);
void panes_forget_sorting(struct panes *panes);
char *panes_filter(struct panes *panes);

bool panes_is_shown(const struct screen *screen, const struct pane *pane);

/* For the panes themselves. */
struct filter panes_current_filter(const struct screen *screen);
/* hotspots.c: shows a function's callers and callees, or its source. */
void hotspots_open_function(struct screen *screen, const char *function, bool source);
/* Shows the first rows of its flat table in another pane. */
void hotspots_draw_top(struct screen *screen, const struct table *table, struct rect area);
/* locks.c: shows the lock that a row has in pid, object and address; or with NULL, the deadlocks.
 */
void locks_open(struct screen *screen, const struct table *table, size_t row);
struct pane_state *pane_state(struct screen *screen);
/* The answer to the current pane's view, or NULL while there is none. */
struct table *pane_table(struct screen *screen);
/* A copy that lasts as long as the screen, or NULL. */
const char *pane_keep_text(struct screen *screen, const char *text);
/* output.c: reads what is new, and keeps the file small. */
void output_follow(struct screen *screen);

#endif
