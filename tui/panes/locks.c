/* The contended locks. Enter shows one's holders and waiters, and again the stack of one of those.
 */
#include "tui/panes/stack_page.h"
#include "tui/widgets/tab_bar.h"

enum {
	LOCKS,
	DEADLOCKS
};

static void paint_waiting(struct pen *pen, const struct table *table, size_t row)
{
	double all_ns = 0;
	for (size_t other = 0; other < table_rows(table); other++)
		all_ns += table_value(table, other, "wait_ns");
	pen_bar(pen, LOCKED, table_value(table, row, "wait_ns") / all_ns);
}

static void paint_holder(struct pen *pen, const struct table *table, size_t row)
{
	if (!table_cell(table, row, table_column(table, "holder_tid")).known) {
		pen_put(pen, DIM, "?");
		return;
	}
	pen_printf(pen, DIM, "%s%.0f%% ", table_is_estimated(table, "holder_pct") ? "~" : "",
		   table_value(table, row, "holder_pct"));
	pen_fit(pen, PLAIN, table_word(table, row, "holder"));
	if (*table_word(table, row, "holder_site") && pen_room(pen) > 8) {
		pen_put(pen, DIM, " in ");
		pen_fit(pen, PLAIN, table_word(table, row, "holder_site"));
	}
}

static void paint_party(struct pen *pen, const struct table *table, size_t row)
{
	pen_bar(pen, strcmp(table_word(table, row, "party"), "holder") == 0 ? BAD : LOCKED,
		table_value(table, row, "share_pct") / 100);
}

static const struct grid_column lock_columns[] = {
	{ "wait_ns", "WAITED", 8, .style = BOLD },
	{ "waits", "WAITS", 7, .least_width = 60 },
	{ "max_wait_ns", "LONGEST", 9, .least_width = 70 },
	{ "wait_ns", "SHARE", 8, 1, 100, .paint = paint_waiting },
	{ "object", "LOCK", 14, .stretch = 2 },
	{ "kind", "KIND", 6, .least_width = 100, .style = DIM },
	{ "holder", "HELD MOST BY", 14, 4, .paint = paint_holder },
};

static const struct grid_column party_columns[] = {
	{ "party", "", 6, .style = ACCENT },
	{ "wait_ns", "WAITING", 8, .style = BOLD },
	{ "share_pct", "OF ALL", 7, .least_width = 60 },
	{ "share_pct", "SHARE", 8, 1, 80, .paint = paint_party },
	{ "tid", "TID", 7, .least_width = 100, .style = DIM },
	{ "comm", "THREAD", 10, .stretch = 1 },
	{ "site", "UNLOCKED OR WAITED IN", 12, .stretch = 4 },
};

static struct grid grid_of(struct screen *screen)
{
	if (pane_state(screen)->drilled)
		return (struct grid){ party_columns, COUNT_OF(party_columns), NULL,
				      "Nobody waited for it in this time.", true };
	return (struct grid){ lock_columns, COUNT_OF(lock_columns), "wait_ns",
			      "No thread waited for a lock in this time.", false };
}

static void ask(struct screen *screen, struct question *question)
{
	const struct pane_state *state = pane_state(screen);
	question->view = state->mode == DEADLOCKS ? &view_deadlocks
			 : state->drilled         ? &view_parties
						  : &view_locks;
	if (question->view == &view_parties) {
		question->query.filter.objects = state->lock_address;
		question->query.filter.pids = state->lock_pid;
	}
}

static void draw_deadlocks(struct screen *screen, const struct table *table, struct rect area)
{
	struct lines lines = { 0 };
	for (size_t row = 0; row < table_rows(table); row++) {
		lines_add(&lines, BAD | BOLD, "%s (%.0f) has waited %s for %s, held by %s (%.0f)",
			  table_word(table, row, "comm"), table_value(table, row, "tid"),
			  table_label(table, row, table_column(table, "wait_ns")).text,
			  table_word(table, row, "object"), table_word(table, row, "holder"),
			  table_value(table, row, "holder_tid"));
		lines_add_folded(&lines, table_word(table, row, "stack"),
				 table_word(table, row, "site"));
	}
	if (table_rows(table))
		lines_draw(screen, &lines, area);
	else
		lines_draw_nothing(screen, table, "No deadlock was seen in this time.", area);
	lines_free(&lines);
}

static void draw(struct screen *screen, struct rect area)
{
	struct grid grid = grid_of(screen);
	if (pane_state(screen)->mode == LOCKS)
		stack_grid_draw(screen, &grid, area);
	else if (pane_table(screen))
		draw_deadlocks(screen, pane_table(screen), area);
}

void locks_open(struct screen *screen, const struct table *table, size_t row)
{
	struct pane_state next = { .mode = table ? LOCKS : DEADLOCKS };
	if (table && *table_word(table, row, "address")) {
		next.lock_address = pane_keep_text(screen, table_word(table, row, "address"));
		next.lock_pid = pane_keep_text(
			screen, table_label(table, row, table_column(table, "pid")).text);
		next.drilled = pane_keep_text(screen, table_word(table, row, "object"));
	}
	panes_show(screen, &pane_locks);
	next.row_before_drill = pane_state(screen)->list.row;
	*pane_state(screen) = next;
}

static bool act(struct screen *screen, enum action action)
{
	struct pane_state *state = pane_state(screen);
	struct grid grid = grid_of(screen);
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (action == ACTION_TREE || (action == ACTION_BACK && state->mode == DEADLOCKS))
		*state = (struct pane_state){ .mode = !state->mode };
	else if (state->mode == DEADLOCKS)
		return lines_scroll(screen, action);
	else if (action == ACTION_BACK && state->drilled && !state->stack.frames)
		*state = (struct pane_state){ .list.row = state->row_before_drill };
	else if (action == ACTION_ENTER && table && !state->drilled)
		locks_open(screen, table, row);
	else
		return stack_grid_act(screen, &grid, action);
	return true;
}

static void click(struct screen *screen, int row, int x)
{
	struct grid grid = grid_of(screen);
	if (pane_state(screen)->mode == LOCKS)
		grid_click(screen, &grid, row, x);
}

static void describe(struct screen *screen, struct buffer *out)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (pane_state(screen)->drilled)
		stack_grid_describe(screen, out);
	else if (table && pane_state(screen)->mode == LOCKS)
		buffer_printf(out, "%s: the %s at %s in process %.0f",
			      table_word(table, row, "object"), table_word(table, row, "kind"),
			      table_word(table, row, "address"), table_value(table, row, "pid"));
}

static void caption(struct screen *screen, struct pen *pen)
{
	const struct pane_state *state = pane_state(screen);
	if (state->drilled)
		tabs_put_name(pen, ", lock ", state->drilled);
	else if (state->mode == DEADLOCKS)
		pen_put(pen, WARNING, ", deadlocks");
}

const struct pane pane_locks = {
	"Locks",           "Lock",         .ask = ask,           .draw = draw,      .act = act,
	.find = grid_find, .click = click, .describe = describe, .caption = caption
};
