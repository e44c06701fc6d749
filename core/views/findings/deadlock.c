/* Finds threads that wait for each other in a cycle. */
#include "views/findings/rule.h"

#define MOST_CALLERS 4

/* Names the program's own callers of the call site. A recursive call site is named only once. */
static void say_callers(struct findings *findings, const struct call_path *path)
{
	size_t first = path->site + 1;
	for (size_t i = first; i < path->depth; i++)
		first = strcmp(path->frames[i].name, path->frames[path->site].name) == 0 ? i + 1
											 : first;
	for (size_t i = first, named = 0; i < path->depth && named < MOST_CALLERS; i++)
		if (path->frames[i].is_own_code) {
			say_function(findings, " < ", path->frames[i].name);
			named++;
		}
}

void rule_deadlock(struct findings *findings)
{
	const struct table *deadlocks = &findings->evidence->deadlocks;
	const struct wait_row *last = table_row(deadlocks, deadlocks->row_count - 1);
	EACH_ROW(const struct wait_row, row, deadlocks) {
		SAY(findings, "%s %s (%d) waits",
		    findings->text.size ? ";" : "Deadlock:", row->task.comm, (int)row->task.tid);
		say_function(findings, " in ", row->site);
		say_callers(findings, &row->path);
		SAY(findings, " for %s%s %s (%d)",
		    row->is_join ? "the end of" : text_or_empty(row->object),
		    row->is_join ? "" : ", held by", text_or_empty(row->holder),
		    (int)row->holder_tid);
		/*
		 * These threads will never do anything else, so the finding gets the largest share.
		 */
		if (row == last || row[1].cycle != row->cycle)
			finding_add(findings, "deadlock",
				    (struct share){ 100, "its threads' time", 100 },
				    &view_deadlocks, NULL);
	}
}
