/*
 * The Locks pane: the locks that threads waited for. Enter shows the threads that held a lock or
 * waited for it, and Enter on such a thread shows its call stack.
 */
#include "base/text.h"
#include "query/tracks.h"
#include "tui/panes/stack_page.h"

#define ROW struct wait_row

enum {
	LOCKS,
	DEADLOCKS,
	THREADS /* The holders and waiters of one lock. */
};

struct locks {
	const char *name; /* The lock whose threads are shown. */
	const struct id_set *address, *pid;
	int lock_row; /* The row that Esc returns to. */
};

static void paint_waiting(struct pen *pen, struct grid_cell cell)
{
	double all_ns = 0;
	EACH_ROW(const ROW, other, cell.table)
		all_ns += (double)other->wait_ns;
	pen_bar(pen, LOCKED, cell.value / all_ns);
}

static void paint_holder(struct pen *pen, struct grid_cell cell)
{
	const ROW *row = cell.row;
	if (isnan(row->share_pct)) {
		pen_put(pen, DIM, "?");
		return;
	}
	pen_printf(pen, DIM, "%s%.0f%% ", table_is_estimated(cell.table, AT(share_pct)) ? "~" : "",
		   row->share_pct);
	pen_put(pen, PLAIN, text_or_empty(row->holder));
	if (row->holder_site && pen_room(pen) > 8) {
		pen_put(pen, DIM, " in ");
		pen_fit_function(pen, PLAIN, row->holder_site);
	}
}

static void paint_thread_share(struct pen *pen, struct grid_cell cell)
{
	pen_bar(pen, ((const ROW *)cell.row)->is_holder ? BAD : LOCKED, cell.value / 100);
}

static const struct grid_column lock_columns[] = {
	{ AT(wait_ns), "WAITED", 8, .style = BOLD },
	{ AT(waits), "WAITS", 7, .min_screen_width = 60 },
	{ AT(max_wait_ns), "LONGEST", 9, .min_screen_width = 70 },
	{ AT(wait_ns), "SHARE", 8, 1, 100, .paint = paint_waiting },
	{ AT(object), "LOCK", 14, .stretch = 2 },
	{ AT(kind), "KIND", 9, .min_screen_width = 100, .style = DIM },
	{ AT(holder), "MOSTLY HELD BY", 14, 4, .paint = paint_holder },
};

static const struct grid_column thread_columns[] = {
	{ AT(relation), "", 6, .style = ACCENT },
	{ AT(wait_ns), "WAITING", 8, .style = BOLD },
	{ AT(share_pct), "OF ALL", 7, .min_screen_width = 60 },
	{ AT(share_pct), "SHARE", 8, 1, 80, .paint = paint_thread_share },
	{ AT(task.tid), "TID", 7, .min_screen_width = 100, .style = DIM },
	{ AT(task.comm), "THREAD", 10, .stretch = 1 },
	{ AT(site), "UNLOCKED OR WAITED IN", 12, 4, .is_function = true },
};

static const struct grid_format tables[] = {
	[LOCKS] = { &view_locks, GRID_COLUMNS(lock_columns),
		    "No thread waited for a lock in this time.", .default_sort = AT(wait_ns) },
	[DEADLOCKS] = { &view_deadlocks, .empty_text = "No deadlock was seen in this time." },
	[THREADS] = { &view_lock_threads, GRID_COLUMNS(thread_columns),
		      "No thread waited for this lock in this time.", .keeps_order = true },
};

static void ask(const struct pane *pane, struct question *question)
{
	const struct locks *locks = pane->state;
	if (pane->mode == THREADS) {
		question->query.filter.wait_objects = locks->address;
		question->query.filter.process_ids = locks->pid;
		question->query.function = locks->address ? NULL : locks->name;
	}
}

static void write_deadlocks(const struct pane *pane, struct lines *lines)
{
	EACH_ROW(const ROW, row, pane->grid.table) {
		lines_add(lines, BAD | BOLD, "%s (%.0f) has waited %s for %s, held by %s (%.0f)",
			  text_or_empty(row->task.comm), number_or_nan(row->task.tid),
			  row_label(pane->grid.table, row, AT(wait_ns)).text,
			  text_or_empty(row->object), text_or_empty(row->holder),
			  number_or_nan(row->holder_tid));
		lines_add_stack(lines, row);
	}
}

static void follow_link(struct pane *pane, const struct pane_link *link)
{
	struct locks *locks = pane->state;
	struct arena *memory = &pane->selection->memory;
	*locks = (struct locks){ .name = arena_copy_text(memory, text_or_empty(link->name)),
				 .lock_row = pane->grid.list.row };
	bool has_lock = link->name && locks->name &&
			(!link->address || (id_set_add(memory, &locks->address, link->address) &&
					    id_set_add(memory, &locks->pid, (uint64_t)link->pid)));
	pane_set_mode(pane, link->view == &view_deadlocks ? DEADLOCKS : has_lock ? THREADS : LOCKS);
}

static int shown_view(const struct pane *pane)
{
	return pane->mode == DEADLOCKS ? DEADLOCKS : LOCKS;
}

static struct highlight highlight(const struct pane *pane)
{
	const struct locks *locks = pane->state;
	if (pane->mode != THREADS)
		return stack_page_highlight(pane);
	return highlight_of_object(locks->name, locks->address ? locks->address->first : 0,
				   locks->pid ? (int64_t)locks->pid->first : UNKNOWN);
}

static bool act(struct pane *pane, enum action action)
{
	struct locks *locks = pane->state;
	const ROW *row = pane_row(pane);
	if (action == ACTION_BACK && pane->mode == DEADLOCKS) {
		pane_set_mode(pane, LOCKS);
	} else if (action == ACTION_ENTER && row && pane->mode == DEADLOCKS) {
		pane->request.thread =
			thread_last_with(pane->store, (int32_t)row->task.tid, row->start_ns);
	} else if (pane->mode == DEADLOCKS) {
		return pane_act(pane, action);
	} else if (action == ACTION_BACK && pane->mode == THREADS && !pane->page.lines.all.count) {
		pane_set_mode(pane, LOCKS);
		pane->grid.list.row = locks->lock_row;
	} else if (action == ACTION_ENTER && row && pane->mode == LOCKS) {
		pane->request.link = (struct pane_link){ &view_locks, row->object,
							 row->address_value, row->task.pid };
	} else {
		return stack_page_act(pane, action);
	}
	return true;
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const ROW *row = pane_row(pane);
	if (pane->mode == THREADS)
		stack_page_describe(pane, out);
	else if (row && pane->mode == LOCKS && !row->address)
		buffer_printf(out, "%s: threads wait for it in a wait of the kind %s",
			      text_or_empty(row->object), row->kind);
	else if (row && pane->mode == LOCKS)
		buffer_printf(out, "%s: the %s at %s in process %.0f", text_or_empty(row->object),
			      row->kind, text_or_empty(row->address), number_or_nan(row->task.pid));
}

static void caption(const struct pane *pane, struct pen *pen)
{
	const struct locks *locks = pane->state;
	if (pane->mode == THREADS)
		pane_put_name(pen, text_starts_with(locks->name, "lock ") ? ", " : ", lock ",
			      locks->name);
}

const struct pane_type pane_locks = {
	TAB_WAITS,
	{ "Locks", "Deadlocks" },
	PANE_TABLES(tables),
	sizeof(struct locks),
	.needs_track = track_announces_waits,
	.advice = ADVICE_FOR_WAITS,
	.enter = "who waited",
	.shown_view = shown_view,
	.ask = ask,
	.open = follow_link,
	.write = write_deadlocks,
	.act = act,
	.highlight = highlight,
	.describe = describe,
	.caption = caption,
};
