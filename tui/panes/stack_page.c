/* Describes a row about a waiting or a holding thread, and lists the row's call stack. */
#include "tui/panes/stack_page.h"

void lines_add_stack(struct lines *lines, const struct wait_row *row)
{
	const struct call_path *path = &row->path;
	/* The stack frames that the call site leads into are dim, because they are library code. */
	for (size_t i = 0; i < path->depth; i++)
		lines_add_labelled(lines, i ? "" : "Stack",
				   i < path->site    ? DIM
				   : i == path->site ? BOLD
						     : PLAIN,
				   "%s", path->frames[i].name);
	if (!path->depth)
		lines_add_labelled(lines, "Stack", DIM, "not known");
}

void stack_page_draw(struct pane *pane, struct rect area)
{
	struct stack_page *page = pane->state;
	if (page->lines.all.count)
		pane_draw_page(pane, &page->lines, &page->list, area);
	else
		pane_draw_grid(pane, area);
}

void stack_page_describe(const struct pane *pane, struct buffer *out)
{
	const struct stack_page *page = pane->state;
	const struct wait_row *row = pane_row(pane);
	if (!row || page->lines.all.count)
		return;
	buffer_printf(out, "%s (%.0f) %s", text_or_empty(row->task.comm),
		      number_or_nan(row->task.tid), row->is_holder ? "held the lock" : "waited");
	/*
	 * The threads of one lock have no column for the object, which the caption already names.
	 */
	if (row->object &&
	    table_column_at(pane->grid.table, offsetof(struct wait_row, object)) >= 0)
		buffer_printf(out, " for %s", row->object);
	if (row->site)
		buffer_printf(out, "%s in %s", row->is_holder ? ", and unlocked" : "", row->site);
	if (row->line)
		buffer_printf(out, " at %s", row->line);
}

bool stack_page_act(struct pane *pane, enum action action)
{
	struct stack_page *page = pane->state;
	if (page->lines.all.count && action == ACTION_BACK) {
		stack_page_close(pane);
	} else if (page->lines.all.count) {
		return list_scroll(&page->list, action);
	} else if (action == ACTION_ENTER && pane_row(pane)) {
		SCOPED(buffer_free) struct buffer title = { 0 };
		stack_page_describe(pane, &title);
		lines_add(&page->lines, BOLD, "%s", buffer_text(&title));
		lines_add_stack(&page->lines, pane_row(pane));
	} else {
		return pane_act_in_grid(pane, action);
	}
	return true;
}

void stack_page_close(struct pane *pane)
{
	struct stack_page *page = pane->state;
	lines_free(&page->lines);
	page->list = (struct list){ 0 };
}
