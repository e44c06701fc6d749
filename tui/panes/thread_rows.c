/* Finds the thread of the current row. */
#include "tui/panes/thread_rows.h"

static const struct task *current_thread(const struct pane *pane)
{
	const struct task_cells *row = pane_row(pane);
	return row ? map_pointer(&pane->store->tasks_by_id, row->id) : NULL;
}

bool thread_row_act(struct pane *pane, enum action action)
{
	const struct task *thread = current_thread(pane);
	if (thread && action == ACTION_ENTER)
		pane->request.thread = thread;
	else if (thread && action == ACTION_TAG)
		selection_toggle_tag(pane->selection, thread, pane->ui);
	else
		return pane_act(pane, action);
	return true;
}

void thread_row_describe(const struct pane *pane, struct buffer *out)
{
	const struct task *thread = current_thread(pane);
	if (thread)
		buffer_printf(out, "%s (%d), a thread of %s (%d)", thread->def.name,
			      thread->def.tid, thread->process->def.name, thread->def.pid);
}

const struct task *thread_row_process(const struct pane *pane)
{
	return current_thread(pane) ? current_thread(pane)->process : NULL;
}
