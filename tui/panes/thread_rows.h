/* Operations for a pane whose rows start with the struct task_cells of a thread. */
#pragma once

#include "tui/panes/pane.h"

#define TASK_AT(member) offsetof(struct task_cells, member)

/* Enter goes to the thread's lane. */
bool thread_row_act(struct pane *pane, enum action action);
void thread_row_describe(const struct pane *pane, struct buffer *out);
const struct task *thread_row_process(const struct pane *pane);
