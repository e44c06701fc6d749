/* Describes a row about a waiting or a holding thread, and lists the row's call stack. */
#include "tui/panes/stack_page.h"

#include "base/names/shorten.h"

void lines_add_stack(struct lines *lines, const struct wait_row *row)
{
	const struct call_path *path = &row->path;
	/* The stack frames that the call site leads into are dim, because they are library code. */
	for (size_t i = 0; i < path->depth; i++) {
		unsigned style = i < path->site ? DIM : i == path->site ? BOLD : PLAIN;
		lines_add_labelled(lines, i ? "" : "Stack", style, "%s", path->frames[i].name);
	}
	if (!path->depth)
		lines_add_labelled(lines, "Stack", DIM, "not known");
}

void stack_page_describe(const struct pane *pane, struct buffer *out)
{
	const struct wait_row *row = pane_row(pane);
	if (!row || pane->page.lines.all.count)
		return;
	if (row->task.tid == UNKNOWN)
		buffer_printf(out, "%" PRId64 " threads", row->threads);
	else
		buffer_printf(out, "%s (%" PRId64 ")", text_or_empty(row->task.comm),
			      row->task.tid);
	buffer_add_text(out, row->is_holder ? " held the lock" : " waited");
	/*
	 * The threads of one lock have no column for the object, which the caption already names.
	 */
	bool names_object = row->object && table_column_at(pane->grid.table,
							   offsetof(struct wait_row, object)) >= 0;
	/* A wait without an object is named after its system call, which may be its site too. */
	if (names_object && strcmp(row->object, text_or_empty(row->site)) != 0)
		buffer_printf(out, " for %s", row->object);
	/* A lock without a name is called after the place of its waits, as in "mutex in pop_job".
	 */
	const char *place = names_object ? strstr(row->object, " in ") : NULL;
	if (row->site &&
	    !(place && !row->is_holder && strcmp(place + strlen(" in "), row->site) == 0)) {
		buffer_add_text(out, row->is_holder ? ", and unlocked in " : " in ");
		shorten_name(out, row->site, NAME_WIDTH_IN_SENTENCE);
	}
	if (row->line)
		buffer_printf(out, " at %s", row->line);
	if (row->idle)
		buffer_add_text(out, ", while idle");
}

bool stack_page_act(struct pane *pane, enum action action)
{
	const struct wait_row *row = pane_row(pane);
	if (action == ACTION_PROBE && row)
		pane->request.probe = row->site;
	if (action != ACTION_ENTER || pane->page.lines.all.count || !row)
		return pane_act(pane, action);
	SCOPED(buffer_free) struct buffer title = { 0 };
	stack_page_describe(pane, &title);
	lines_add(&pane->page.lines, BOLD, "%s", buffer_text(&title));
	lines_add_stack(&pane->page.lines, row);
	return true;
}

struct highlight stack_page_highlight(const struct pane *pane)
{
	const struct wait_row *row = pane_row(pane);
	return row ? highlight_of_object(row->object, row->address_value, row->task.pid)
		   : (struct highlight){ 0 };
}
