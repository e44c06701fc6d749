/* Which tasks, CPUs and code a query is about. */
#include <string.h>

#include "base/text.h"
#include "query/query.h"

static bool differs(void *user, int64_t first, int64_t last)
{
	int32_t id = *(const int32_t *)user;
	return id < first || id > last;
}

/* The list has been checked, so parsing stops early only at a match. */
static bool list_has_id(const char *list, int32_t id)
{
	return !list || !parse_ranges(list, differs, &id);
}

bool filter_has_tasks(const struct filter *filter)
{
	return filter->pids || filter->tids || filter->comms || filter->task_count;
}

bool query_has_task(const struct query *query, const struct task *task)
{
	const struct filter *filter = &query->filter;
	if (task->def.start_ns >= query->to_ns || task->def.end_ns < query->from_ns)
		return false;
	bool chosen = !filter->task_count;
	for (size_t i = 0; i < filter->task_count; i++)
		chosen |= filter->tasks[i] == task->def.id ||
			  filter->tasks[i] == task->process->def.id;
	return chosen && list_has_id(filter->pids, task->def.pid) &&
	       list_has_id(filter->tids, task->def.tid) && filter_has_comm(filter, task->def.name);
}

bool query_has_track(const struct query *query, const struct track *track)
{
	return track->task ? query_has_task(query, track->task) : !filter_has_tasks(&query->filter);
}

bool filter_has_cpu(const struct filter *filter, int cpu)
{
	return !filter->cpus || cpus_has(filter->cpus, cpu);
}

bool filter_has_code(const struct filter *filter, const char *dso_path, const char *symbol)
{
	return (!filter->dsos || text_list_has(filter->dsos, ",", dso_path) ||
		text_list_has(filter->dsos, ",", text_base_name(dso_path))) &&
	       (!filter->symbols || text_list_has(filter->symbols, ";", symbol));
}

bool filter_has_comm(const struct filter *filter, const char *comm)
{
	return !filter->comms || strcmp(filter->comms, comm) == 0 ||
	       text_list_has(filter->comms, ",", comm);
}
