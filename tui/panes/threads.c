/* What each thread did. Enter goes to its lane. */
#include <math.h>

#include "tui/panes/grid.h"

static void paint_states(struct pen *pen, const struct table *table, size_t row)
{
	static const struct {
		const char *column;
		enum state state;
	} parts[] = { { "running_ns", STATE_RUNNING },
		      { "runnable_ns", STATE_RUNNABLE },
		      { "blocked_ns", STATE_BLOCKED },
		      { "sleeping_ns", STATE_SLEEPING },
		      { "unknown_ns", STATE_NONE } };
	int start = pen->x;
	double cells_per_ns = pen_room(pen) / (double)MAX(table->to_ns - table->from_ns, 1);
	double passed_ns = 0;
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		passed_ns +=
			fmax(table_number(table, row, table_column(table, parts[i].column)), 0);
		struct pen part =
			pen_take(pen, start + (int)lround(passed_ns * cells_per_ns) - pen->x);
		pen_fill(&part, state_style(parts[i].state),
			 parts[i].state == STATE_RUNNING ? "━" : state_glyph(parts[i].state, false),
			 state_glyph(parts[i].state, true));
	}
}

static const struct grid_column columns[] = {
	{ "pid", "PID", 7, .least_width = 120, .style = DIM },
	{ "tid", "TID", 7, .least_width = 60, .style = DIM },
	{ "comm", "THREAD", 9, .stretch = 1 },
	{ "running_ns", "RUNNING", 9, .style = GOOD },
	{ "runnable_ns", "RUNNABLE", 9, .style = WARNING },
	{ "blocked_ns", "BLOCKED", 8, .least_width = 60, .style = BAD },
	{ "sleeping_ns", "SLEEPING", 9, .least_width = 50 },
	{ "switches", "SWITCHES", 10, .least_width = 100 },
	{ "running_ns", "SHARE OF TIME", 13, 1, 80, .paint = paint_states },
};

static const struct grid grid = { columns, COUNT_OF(columns), "running_ns",
				  "No thread lived in this time.", false };

static void ask(struct screen *screen, struct question *question)
{
	(void)screen;
	question->view = &view_threads;
}

static void draw(struct screen *screen, struct rect area)
{
	grid_draw(screen, &grid, area);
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
	if (thread && action == ACTION_ENTER) {
		lanes_go_to(screen, lane_key(LANE_THREAD, thread->def.id));
		screen->wishes.pane_has_focus = false;
	} else if (thread && action == ACTION_TAG) {
		lanes_toggle_tag(screen, lane_key(LANE_THREAD, thread->def.id));
	} else {
		return grid_act(screen, &grid, action);
	}
	return true;
}

static void click(struct screen *screen, int row, int x)
{
	grid_click(screen, &grid, row, x);
}

static void describe(struct screen *screen, struct buffer *out)
{
	const struct task *thread = current_thread(screen);
	if (thread)
		buffer_printf(out, "%s (%d), a thread of %s (%d)", thread->def.name,
			      thread->def.tid, thread->process->def.name, thread->def.pid);
}

const struct pane pane_threads = { "Threads",           .ask = ask,        .draw = draw,
				   .act = act,          .find = grid_find, .click = click,
				   .describe = describe };
