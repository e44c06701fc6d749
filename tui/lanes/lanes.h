/* The swimlanes. Everything here needs the store's lock, and a lane lasts only while it is held. */
#ifndef TUI_LANES_LANES_H
#define TUI_LANES_LANES_H

#include "query/waiting.h"
#include "tui/state/viewport.h"
#include "tui/terminal/canvas.h"
#include "tui/widgets/list.h"
#include "views/waits/blame.h"

struct screen;

enum lane_kind {
	LANE_CPUS = 1,
	LANE_LOCKS,
	LANE_PLUGIN,
	LANE_PROCESS,
	LANE_THREAD,
	LANE_TRACK,
	LANE_CHART_ROW
};

/* What the user has done to a lane. */
#define MARK_OPENED 1U
#define MARK_FOLDED 2U
#define MARK_PINNED 4U
#define MARK_TAGGED 8U

/* A row of the leaves, then one for each depth, each with a name or NULL for each column. */
struct chart {
	int depth;
	const char *names[];
};

struct lane {
	const struct chart *chart; /* for samples, while the lane can be seen */
	int chart_row;
	uint64_t key; /* its kind and id: the same from frame to frame */
	enum lane_kind kind;
	int depth;
	size_t descendants; /* they follow it in `all` */
	size_t members;     /* its CPUs, threads or tracks */
	unsigned marks;
	bool open;
	const struct task *task;
	const struct track *track; /* a thread's is that of its states, or else of its samples */
};

struct shown_lane {
	const struct lane *lane;
	bool pinned; /* the copy at the top */
};

struct lanes {
	struct map marks; /* by key */
	char filter[TYPED_BYTES];
	uint64_t current; /* a key, or 0 for the first thread */
	bool current_is_pinned;
	struct list list;
	struct map ranks; /* by task, on a whole machine; higher comes first */
	struct span ranked;
	VEC(struct lane) all; /* parents first */
	VEC(struct shown_lane) shown;
	VEC(struct chart *) charts;
};

/* tree.c */
void lanes_build(struct screen *screen);
void lanes_free(struct lanes *lanes);
/* NULL if there are no lanes. */
const struct lane *lanes_current(const struct lanes *lanes);
/* Every thread has a Callstack lane, so those never match. */
bool lane_matches(const struct lane *lane, const char *typed);
/* Which lane a row of the screen shows. Pinned ones stay while the others scroll. */
int lanes_index_at(const struct lanes *lanes, int row);
void lanes_fit(struct lanes *lanes, int height);
void lane_add_name(const struct lane *lane, struct buffer *out);

static inline uint64_t lane_key(enum lane_kind kind, uint32_t id)
{
	return pair_key(kind, id);
}

/* rank.c */
void lanes_rank(struct screen *screen);

/* select.c */
/* Whether Enter leads to the hotspots of a process, and not to Details. */
bool lanes_enter_hotspots(const struct screen *screen);
bool lanes_act(struct screen *screen, enum action action);
bool lanes_find(struct screen *screen, int direction);
void lanes_click(struct screen *screen, int row, bool on_name);
/* Makes a lane current, unfolding what hides it. */
void lanes_go_to(struct screen *screen, uint64_t key);
void lanes_toggle_tag(struct screen *screen, uint64_t key);
void lanes_untag_all(struct lanes *lanes);
void lanes_toggle_pin(struct lanes *lanes);
/* Writes the ids of the tagged threads and processes, and returns how many there are. */
size_t lanes_tagged(const struct lanes *lanes, uint32_t *tasks, size_t most);

/* paint.c */
struct paint {
	const char *unicode, *ascii; /* NULL leaves the cell blank */
	unsigned style;
	const char *label; /* starts here, and may take `label_width` cells */
	int label_width;
	bool is_function; /* so the label may be shortened, and need not fit whole */
};

/* A group draws a summary only if `alone`: otherwise its members are in sight. */
void lane_paint(const struct screen *screen, const struct lane *lane, bool alone,
		struct paint *cells);
/* The figure at the right of a lane, for the time that the panes describe. */
struct label lane_figure(const struct screen *screen, const struct lane *lane);
unsigned thread_colour(const struct task *thread);

/* chart.c: the caller frees the chart. */
struct chart *chart_new(const struct screen *screen, const struct track *track);
const char *chart_name(const struct screen *screen, const struct lane *lane, int column);
void chart_paint(const struct screen *screen, const struct lane *lane, struct paint *cells);

/* frames.c */
void frame_lane_paint(const struct screen *screen, const struct track *track, struct paint *cells);
void frame_describe(const struct screen *screen, const struct row *row, struct buffer *out);

/* events.c */
/* The row of a track that the cursor means. Its `row` is NULL if there is none. */
struct cursor event_at_cursor(const struct screen *screen, const struct track *track);
/* The time that a row covers, as far as the run does. */
struct span event_span(const struct screen *screen, const struct cursor *at);
/* The track whose events stand for a lane, or NULL. */
const struct track *lane_events(const struct lane *lane);
/* The runnable slice that tells who woke a thread from this one, or for it; or NULL. */
const struct row *event_wake_up(const struct track *track, struct cursor at);
/* One sentence on the current lane at the cursor. */
void lanes_describe(const struct screen *screen, struct buffer *out);
void add_thread_name(const struct screen *screen, int32_t tid, int64_t time_ns, struct buffer *out);

/* waits.c: each goes by the cursor, if that is inside. */
struct wait wait_of_slice(const struct screen *screen, const struct track *track,
			  const struct cursor *at);
struct holder holder_of_wait(const struct screen *screen, const struct wait *wait);
void wait_describe(const struct screen *screen, const struct wait *wait, struct buffer *out);
void lock_describe(const struct screen *screen, const struct track *track, const struct cursor *at,
		   struct buffer *out);

/* navigate.c and timeline.c */
void timeline_act(struct screen *screen, enum action action);
void timeline_draw(struct screen *screen);

#endif
