#include "tui/panes/stretch_rows.h"

#include "query/tracks.h"
#include "tui/panes/code_rows.h"

static void add_stack(struct lines *lines, const struct stretch_cells *row)
{
	const char *label = "Stack";
	for (const char *end = row->stack ? strchr(row->stack, '\0') : NULL; end > row->stack;
	     label = "") {
		const char *last = memrchr(row->stack, ';', (size_t)(end - row->stack));
		const char *name = last ? last + 1 : row->stack;
		size_t length = (size_t)(end - name);
		bool is_named = row->function && strlen(row->function) == length &&
				strncmp(name, row->function, length) == 0;
		lines_add_labelled(lines, label, is_named ? BOLD : PLAIN, "%.*s", (int)length,
				   name);
		end = last ? last : row->stack;
	}
	if (!row->stack)
		lines_add_labelled(lines, label, DIM, "not known");
}

static void write_page(struct lines *lines, const struct stretch_cells *row,
		       const struct task *task)
{
	lines_add(lines, BOLD, "%s (%d), for %s from %s; the other tabs now show only this",
		  task->def.name, task_number(task), format_duration(row->duration_ns).text,
		  format_moment(row->start_ns, US).text);
	if (row->running_ns != UNKNOWN)
		lines_add_labelled(lines, "Time", PLAIN,
				   "%s running, %s waiting for a CPU, %s asleep",
				   format_duration(row->running_ns).text,
				   format_duration(row->runnable_ns).text,
				   format_duration(row->waiting_ns).text);
	if (row->cause || row->object)
		lines_add_labelled(lines, "Mostly", PLAIN, "%s%s%s", text_or_empty(row->cause),
				   row->cause && row->object ? ", " : "",
				   text_or_empty(row->object));
	add_stack(lines, row);
}

static void open_page(struct pane *pane, const struct stretch_cells *row, const struct task *task)
{
	struct selection *selection = pane->selection;
	*(struct stretch_page *)pane->state =
		(struct stretch_page){ selection->view, selection->tags, selection->tag_count };
	write_page(&pane->page.lines, row, task);
	pane_select_time(pane, row->start_ns, MAX(row->duration_ns, 1));
	selection->tag_count = 0;
	selection_toggle_tag(selection, task, pane->ui);
	pane->request = (struct pane_request){ .thread = task, .keeps_focus = true };
}

void stretch_rows_ask(const struct pane *pane, struct question *question)
{
	const struct stretch_page *before = pane->state;
	if (!pane->page.lines.all.count)
		return;
	struct time_span span = viewport_selected_span(&before->view);
	question->query.from_ns = span.from_ns;
	question->query.to_ns = span.to_ns;
	question->query.filter.tasks = before->tag_count ? before->tags : NULL;
	question->query.filter.task_count = before->tag_count;
}

bool stretch_rows_act(struct pane *pane, enum action action)
{
	const struct stretch_page *before = pane->state;
	const struct stretch_cells *row = pane_row(pane);
	const struct task *task = row ? map_pointer(&pane->store->tasks_by_id, row->task.id) : NULL;
	bool is_open = pane->page.lines.all.count;
	if (action == ACTION_BACK && is_open) {
		pane->selection->view = before->view;
		pane->selection->tags = before->tags;
		pane->selection->tag_count = before->tag_count;
	}
	if (action != ACTION_ENTER)
		return (row && code_row_open(pane, action, row->function)) ||
		       pane_act(pane, action);
	if (task && !is_open)
		open_page(pane, row, task);
	return true;
}

struct highlight stretch_rows_highlight(const struct pane *pane)
{
	const struct stretch_cells *row = pane_row(pane);
	return highlight_of(HIGHLIGHT_FUNCTION, row ? row->function : NULL);
}
