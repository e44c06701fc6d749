/* The processes by their CPU time, as top has them. */
#include <math.h>

#include "query/query.h"

struct load {
	const struct task *process;
	int64_t threads, running_ns, runnable_ns;
	bool known;
};

static double last_level(const struct task *process, const char *role, int64_t time_ns)
{
	const struct track *track = task_track(process, role);
	struct cursor at = track ? series_at(&track->series, time_ns) : (struct cursor){ 0 };
	if (at.row && at.row->state == STATE_NONE)
		cursor_previous(&at);
	return at.row ? at.row->value : NAN;
}

static void put_load(const struct query *query, const struct load *load, double length_ns,
		     struct table *table)
{
	table_put_integer(table, load->process->def.pid);
	table_put_text(table, load->process->def.name);
	table_put_integer(table, load->threads);
	table_put_real(table, load->known && length_ns > 0
				      ? 100 * (double)load->running_ns / length_ns
				      : NAN);
	table_put_if(table, load->known, load->running_ns);
	table_put_if(table, load->known, load->runnable_ns);
	table_put_real(table, last_level(load->process, LANETOP_ROLE_RESIDENT, query->to_ns));
	table_put_text(table, "bytes");
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "pid", COLUMN_INTEGER, 0 },         { "comm", COLUMN_TEXT, 0 },
		{ "threads", COLUMN_INTEGER, 0 },     { "cpu_pct", COLUMN_PERCENT, 0 },
		{ "running_ns", COLUMN_DURATION, 0 }, { "runnable_ns", COLUMN_DURATION, 0 },
		{ "resident", COLUMN_QUANTITY, 0 },   { "unit", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	uint32_t estimated = states_were_lost(store, query, table) ? UINT32_MAX : 0;
	VEC(struct load) loads = { 0 };
	struct map index = { 0 };
	VEC_EACH(task, &store->tasks) {
		if (!task_is_thread(*task) || !query_has_task(query, *task))
			continue;
		struct map_slot *slot = map_insert(&index, (*task)->process->def.id);
		if (slot && !slot->number &&
		    VEC_PUSH(&loads, (struct load){ .process = (*task)->process }))
			slot->number = loads.count;
		if ((table->failed |= !slot || !slot->number || !loads.items))
			break;
		const struct track *track = task_track(*task, LANETOP_ROLE_STATE);
		struct totals totals =
			track ? series_totals(&track->series, query->from_ns, query->to_ns)
			      : (struct totals){ 0 };
		struct load *load = &loads.items[slot->number - 1];
		load->threads++;
		load->running_ns += totals.ns[STATE_RUNNING];
		load->runnable_ns += totals.ns[STATE_RUNNABLE];
		load->known |= totals_known_ns(&totals) > 0;
		estimated |= track ? track->def.estimated : 0;
	}
	double length_ns =
		(double)query_collected_ns(store, query->from_ns, query->to_ns, LANETOP_ROLE_STATE);
	VEC_EACH(load, &loads)
		put_load(query, load, length_ns, table);
	if (estimated >> STATE_RUNNING & 1) {
		table_mark_estimated(table, "cpu_pct");
		table_mark_estimated(table, "running_ns");
	}
	if (estimated >> STATE_RUNNABLE & 1)
		table_mark_estimated(table, "runnable_ns");
	table_sort(table, table_column(table, "running_ns"), true);
	map_free(&index);
	VEC_FREE(&loads);
	return 0;
}

const struct view view_processes = { "processes",
				     "Each process's share of a CPU, and its resident memory",
				     FILTER_TASKS, LANETOP_ROLE_STATE, run };
