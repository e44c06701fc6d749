/* What each thread did: its states, their statistics, its CPUs, or its load. Enter goes to its
 * lane. */
#include <math.h>

#include "tui/widgets/grid.h"

struct part {
	double ns;
	unsigned style;
	const char *unicode, *ascii;
};

static void paint_parts(struct pen *pen, const struct table *table, const struct part *parts,
			size_t count)
{
	int start = pen->x;
	double cells_per_ns = pen_room(pen) / (double)MAX(table->to_ns - table->from_ns, 1);
	double passed_ns = 0;
	for (size_t i = 0; i < count; i++) {
		passed_ns += fmax(parts[i].ns, 0);
		struct pen part =
			pen_take(pen, start + (int)lround(passed_ns * cells_per_ns) - pen->x);
		pen_fill(&part, parts[i].style, parts[i].unicode, parts[i].ascii);
	}
}

static struct part part_of(enum state state, double ns)
{
	return (struct part){ ns, state_style(state),
			      state == STATE_RUNNING ? "━" : state_glyph(state, false),
			      state_glyph(state, true) };
}

static void paint_states(struct pen *pen, const struct table *table, size_t row)
{
	double asleep_ns = table_value(table, row, "sleeping_ns");
	double lock_ns = fmin(fmax(table_value(table, row, "lock_wait_ns"), 0), asleep_ns);
	const struct part parts[] = { part_of(STATE_RUNNING, table_value(table, row, "running_ns")),
				      part_of(STATE_RUNNABLE,
					      table_value(table, row, "runnable_ns")),
				      { lock_ns, LOCKED, "L", "L" },
				      part_of(STATE_BLOCKED, table_value(table, row, "blocked_ns")),
				      part_of(STATE_SLEEPING, asleep_ns - lock_ns),
				      part_of(STATE_NONE, table_value(table, row, "unknown_ns")) };
	paint_parts(pen, table, parts, COUNT_OF(parts));
}

static void paint_load(struct pen *pen, const struct table *table, size_t row)
{
	const struct part parts[] = { { table_value(table, row, "heavy_ns"), BAD, "█", "#" },
				      { table_value(table, row, "medium_ns"), WARNING, "▄", "5" },
				      { table_value(table, row, "light_ns"), GOOD, "▁", "_" } };
	paint_parts(pen, table, parts, COUNT_OF(parts));
}

static void paint_running(struct pen *pen, const struct table *table, size_t row)
{
	struct part part = part_of(STATE_RUNNING, table_value(table, row, "running_ns"));
	paint_parts(pen, table, &part, 1);
}

static void paint_object(struct pen *pen, const struct table *table, size_t row)
{
	pen_fit(pen, PLAIN, table_word(table, row, "waited_most_on"));
}

#define THREAD_COLUMNS                                        \
	{ "tid", "TID", 7, .least_width = 60, .style = DIM }, \
	{                                                     \
		"comm", "THREAD", 9, .stretch = 1             \
	}

static const struct grid_column totals[] = {
	{ "pid", "PID", 7, .least_width = 150, .style = DIM },
	{ "tid", "TID", 7, .least_width = 90, .style = DIM },
	{ "comm", "THREAD", 9, .stretch = 1 },
	{ "running_ns", "RUNNING", 9, .style = GOOD },
	{ "runnable_ns", "RUNNABLE", 9, .style = WARNING },
	{ "blocked_ns", "BLOCKED", 8, .least_width = 60, .style = BAD },
	{ "sleeping_ns", "SLEEPING", 9, .least_width = 50 },
	{ "lock_wait_ns", "FOR LOCKS", 10, .least_width = 70, .style = LOCKED },
	{ "io_wait_ns", "FOR I/O", 8, .least_width = 110 },
	{ "switches", "SWITCHES", 10, .least_width = 135 },
	{ "running_ns", "SHARE OF TIME", 13, 1, 80, .paint = paint_states },
	{ "waited_most_on", "WAITED MOST ON", 14, 1, 120, .paint = paint_object },
};

static const struct grid_column stays[] = {
	THREAD_COLUMNS,
	{ "state", "STATE", 8, .style = ACCENT },
	{ "total_ns", "TOTAL", 8, .style = BOLD },
	{ "count", "COUNT", 8, .least_width = 50 },
	{ "mean_ns", "MEAN", 8, .least_width = 70 },
	{ "max_ns", "LONGEST", 9, .style = PLAIN },
};

static const struct grid_column on_cpus[] = {
	{ "cpu", "CPU", 5, .style = ACCENT },
	THREAD_COLUMNS,
	{ "running_ns", "RUNNING", 9, .style = GOOD },
	{ "running_ns", "SHARE OF THE CPU", 16, 2, 50, .paint = paint_running },
};

static const struct grid_column loads[] = {
	THREAD_COLUMNS,
	{ "heavy_ns", "HEAVY", 8, .style = BAD },
	{ "medium_ns", "MEDIUM", 8, .style = WARNING },
	{ "light_ns", "LIGHT", 8, .style = GOOD },
	{ "heavy_ns", "SHARE OF TIME", 13, 2, 70, .paint = paint_load },
};

#define GRID(columns, sort)                                                                 \
	{                                                                                   \
		columns, COUNT_OF(columns), sort, "No thread is known in this time.", false \
	}

static const struct mode {
	const char *name;
	const struct view *view;
	struct grid grid;
} modes[] = {
	{ "totals", &view_threads, GRID(totals, "running_ns") },
	{ "statistics", &view_states, GRID(stays, "total_ns") },
	{ "by CPU", &view_cpus, GRID(on_cpus, "running_ns") },
	{ "load", &view_load, GRID(loads, "heavy_ns") },
};

static const struct mode *mode_of(struct screen *screen, int ahead)
{
	return &modes[(size_t)(pane_state(screen)->mode + ahead) % COUNT_OF(modes)];
}

static void ask(struct screen *screen, struct question *question)
{
	question->view = mode_of(screen, 0)->view;
}

static void draw(struct screen *screen, struct rect area)
{
	grid_draw(screen, &mode_of(screen, 0)->grid, area);
}

static const struct task *current_thread(struct screen *screen)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (!table)
		return NULL;
	const struct task *thread =
		map_pointer(&screen->store->tasks_by_tid,
			    (uint64_t)table_cell(table, row, table_column(table, "tid")).integer);
	while (thread && thread->def.start_ns >= table->to_ns)
		thread = thread->earlier;
	return thread;
}

static bool act(struct screen *screen, enum action action)
{
	const struct task *thread = current_thread(screen);
	if (action == ACTION_TREE) {
		*pane_state(screen) =
			(struct pane_state){ .mode = (int)(mode_of(screen, 1) - modes) };
	} else if (thread && action == ACTION_ENTER) {
		lanes_go_to(screen, lane_key(LANE_THREAD, thread->def.id));
		screen->preferences.pane_has_focus = false;
	} else if (thread && action == ACTION_TAG) {
		lanes_toggle_tag(screen, lane_key(LANE_THREAD, thread->def.id));
	} else {
		return grid_act(screen, &mode_of(screen, 0)->grid, action);
	}
	return true;
}

static void click(struct screen *screen, int row, int x)
{
	grid_click(screen, &mode_of(screen, 0)->grid, row, x);
}

static void describe(struct screen *screen, struct buffer *out)
{
	const struct task *thread = current_thread(screen);
	if (thread)
		buffer_printf(out, "%s (%d), a thread of %s (%d)", thread->def.name,
			      thread->def.tid, thread->process->def.name, thread->def.pid);
}

static void caption(struct screen *screen, struct pen *pen)
{
	if (pane_state(screen)->mode)
		pen_printf(pen, WARNING, ", %s", mode_of(screen, 0)->name);
	pen_printf(pen, DIM, " (%s: %s)", screen_key(screen, ACTION_TREE).text,
		   mode_of(screen, 1)->name);
}

const struct pane pane_threads = {
	"Threads",         "Thr",          .ask = ask,           .draw = draw,      .act = act,
	.find = grid_find, .click = click, .describe = describe, .caption = caption
};
