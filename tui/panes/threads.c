/*
 * The Threads pane: each thread's time in each state, statistics of its states, its CPUs, or its
 * load. Enter goes to the thread's lane.
 */
#include "views/waits/threads.h"
#include "tui/panes/thread_rows.h"
#include "views/cpu/cpus.h"
#include "views/cpu/load.h"
#include "views/waits/states.h"

/* A bar of several sections, whose full width stands for the table's time. */
struct bar {
	struct pen *pen;
	double cells_per_ns;
	double end_x; /* Where the last section ended, before rounding. */
};

static struct bar begin_bar(struct pen *pen, const struct table *table)
{
	return (struct bar){ pen, pen_room(pen) / (double)MAX(table->to_ns - table->from_ns, 1),
			     pen->x };
}

/* An unknown time is negative, so it adds nothing. */
static void add_section(struct bar *bar, int64_t ns, unsigned style, const char *unicode,
			const char *ascii)
{
	bar->end_x += (double)MAX(ns, 0) * bar->cells_per_ns;
	struct pen section = pen_take(bar->pen, (int)lround(bar->end_x) - bar->pen->x);
	pen_fill(&section, style, unicode, ascii);
}

static void add_state(struct bar *bar, int64_t ns, enum state state)
{
	bool is_bar = state == STATE_RUNNING ||
		      (bar->pen->canvas->colours && state != STATE_SLEEPING && state != STATE_NONE);
	add_section(bar, ns, state_style(state), is_bar ? "━" : state_glyph(state, false),
		    state_glyph(state, true));
}

/* The time spent waiting for locks is part of the time asleep, and is shown apart from the rest. */
static void paint_states(struct pen *pen, struct grid_cell cell)
{
	const struct thread_row *row = cell.row;
	struct bar bar = begin_bar(pen, cell.table);
	int64_t lock_ns = (int64_t)fmin((double)MAX(row->lock_wait_ns, 0),
					number_or_nan(row->ns[STATE_SLEEPING]));
	add_state(&bar, row->ns[STATE_RUNNING], STATE_RUNNING);
	add_state(&bar, row->ns[STATE_RUNNABLE], STATE_RUNNABLE);
	add_section(&bar, lock_ns, LOCKED, pen->canvas->colours ? "━" : "L", "L");
	add_state(&bar, row->ns[STATE_BLOCKED], STATE_BLOCKED);
	add_state(&bar, MAX(row->ns[STATE_SLEEPING], 0) - lock_ns, STATE_SLEEPING);
	add_state(&bar, row->unknown_ns, STATE_NONE);
}

static void paint_load(struct pen *pen, struct grid_cell cell)
{
	const struct load_row *row = cell.row;
	struct bar bar = begin_bar(pen, cell.table);
	add_section(&bar, row->heavy_ns, BAD, "█", "#");
	add_section(&bar, row->medium_ns, WARNING, "▄", "5");
	add_section(&bar, row->light_ns, GOOD, "▁", "_");
}

static void paint_running(struct pen *pen, struct grid_cell cell)
{
	struct bar bar = begin_bar(pen, cell.table);
	add_state(&bar, ((const struct cpu_row *)cell.row)->running_ns, STATE_RUNNING);
}

static void paint_object(struct pen *pen, struct grid_cell cell)
{
	pen_put(pen, PLAIN, text_or_empty(((const struct thread_row *)cell.row)->waited_most_on));
}

#define ROW struct thread_row
static const struct grid_column total_columns[] = {
	{ TASK_AT(pid), "PID", 7, .min_screen_width = 150, .style = DIM },
	{ TASK_AT(tid), "TID", 7, .min_screen_width = 90, .style = DIM },
	{ TASK_AT(comm), "THREAD", 9, .stretch = 1 },
	{ AT(ns[STATE_RUNNING]), "RUNNING", 9, .style = GOOD },
	{ AT(ns[STATE_RUNNABLE]), "FOR A CPU", 11, .style = WARNING },
	{ AT(ns[STATE_BLOCKED]), "BLOCKED", 9, .min_screen_width = 60, .style = WAITING },
	{ AT(ns[STATE_SLEEPING]), "SLEEPING", 9, .min_screen_width = 50 },
	{ AT(lock_wait_ns), "FOR LOCKS", 10, .min_screen_width = 70, .style = LOCKED },
	{ AT(io_wait_ns), "FOR I/O", 8, .min_screen_width = 110 },
	{ AT(switches), "SWITCHES", 10, .min_screen_width = 135 },
	{ AT(ns[STATE_RUNNING]), "SHARE OF TIME", 13, 1, 80, .paint = paint_states },
	{ AT(waited_most_on), "WAITED MOST ON", 14, 1, 120, .paint = paint_object },
};

static const struct grid_column state_columns[] = {
	{ TASK_AT(tid), "TID", 7, 0, 60, .style = DIM },
	{ TASK_AT(comm), "THREAD", 9, .stretch = 1 },
	{ offsetof(struct state_row, state), "STATE", 8, .style = ACCENT },
	{ offsetof(struct state_row, total_ns), "TOTAL", 8, .style = BOLD },
	{ offsetof(struct state_row, count), "COUNT", 8, .min_screen_width = 50 },
	{ offsetof(struct state_row, mean_ns), "MEAN", 8, .min_screen_width = 70 },
	{ offsetof(struct state_row, max_ns), "LONGEST", 9, .style = PLAIN },
};

static const struct grid_column cpu_columns[] = {
	{ offsetof(struct cpu_row, cpu), "CPU", 5, .style = ACCENT },
	{ TASK_AT(tid), "TID", 7, 0, 60, .style = DIM },
	{ TASK_AT(comm), "THREAD", 9, .stretch = 1 },
	{ offsetof(struct cpu_row, running_ns), "RUNNING", 9, .style = GOOD },
	{ offsetof(struct cpu_row, running_ns), "SHARE OF THE CPU", 16, 2, 50,
	  .paint = paint_running },
};

static const struct grid_column load_columns[] = {
	{ TASK_AT(tid), "TID", 7, 0, 60, .style = DIM },
	{ TASK_AT(comm), "THREAD", 9, .stretch = 1 },
	{ offsetof(struct load_row, heavy_ns), "HEAVY", 8, .style = BAD },
	{ offsetof(struct load_row, medium_ns), "MEDIUM", 8, .style = WARNING },
	{ offsetof(struct load_row, light_ns), "LIGHT", 8, .style = GOOD },
	{ offsetof(struct load_row, heavy_ns), "SHARE OF TIME", 13, 2, 70, .paint = paint_load },
};

/* These replace the totals if the run has samples but no thread states. */
static const struct grid_column sample_columns[] = {
	{ TASK_AT(pid), "PID", 7, .min_screen_width = 70, .style = DIM },
	{ TASK_AT(tid), "TID", 7, .style = DIM },
	{ AT(samples), "SAMPLES", 8, .style = BOLD },
	{ AT(ns[STATE_RUNNING]), "RUNNING", 9, .style = GOOD, .is_optional = true },
	{ TASK_AT(comm), "THREAD", 9, .stretch = 1 },
};

#define NO_THREADS "No thread is known in this time."

static const struct grid_format tables[] = {
	{ &view_threads, GRID_COLUMNS(total_columns), NO_THREADS,
	  .default_sort = AT(ns[STATE_RUNNING]) },
	{ &view_states, GRID_COLUMNS(state_columns), NO_THREADS,
	  .default_sort = offsetof(struct state_row, total_ns) },
	{ &view_cpus, GRID_COLUMNS(cpu_columns), NO_THREADS,
	  .default_sort = offsetof(struct cpu_row, running_ns) },
	{ &view_load, GRID_COLUMNS(load_columns), NO_THREADS,
	  .default_sort = offsetof(struct load_row, heavy_ns) },
};

static bool knows_threads(const struct track *track)
{
	return track_has_states(track) || track_has_samples(track);
}

static void prepare(struct pane *pane)
{
	const struct table *table = pane->grid.table;
	int samples = table && !pane->mode ? table_column_at(table, AT(samples)) : -1;
	if (samples >= 0 && !(table->columns.items[samples].flags & COLUMN_FOR_SCRIPTS))
		pane->grid.format =
			(struct grid_format){ &view_threads, GRID_COLUMNS(sample_columns),
					      NO_THREADS, .default_sort = AT(samples) };
}

const struct pane_type pane_threads = {
	TAB_THREADS,
	{ "States", "Statistics", "CPUs", "Load" },
	PANE_TABLES(tables),
	.needs_track = knows_threads,
	.advice = ADVICE_FOR_STATES,
	.enter = "its lane",
	.hints = { { ACTION_TAG, "tag" } },
	.prepare = prepare,
	.act = thread_row_act,
	.process = thread_row_process,
	.describe = thread_row_describe,
};
