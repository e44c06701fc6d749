/* The view critical_parts: how much of the critical path lies in each thread. */
#include "views/latency/critical_path.h"
#include "views/latency/path_search.h"
#include "views/processes/process_facts.h"

#define ROW struct path_part_row
#define LONGEST_WHOLE_COMMAND 80

struct part {
	const struct task *thread;
	int64_t ns[STATE_COUNT];
	VEC(struct time_span) spans;
};

static bool add_step(struct part *part, const struct path_step *step)
{
	part->ns[step->state] += step->to_ns - step->from_ns;
	if (!part->spans.count || VEC_LAST(&part->spans)->to_ns != step->from_ns)
		return VEC_PUSH(&part->spans, (struct time_span){ step->from_ns, step->to_ns });
	VEC_LAST(&part->spans)->to_ns = step->to_ns;
	return true;
}

static const char *shorten_if_long(struct arena *memory, const char *command)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	if (strlen(command) <= LONGEST_WHOLE_COMMAND)
		return command;
	command_shorten(&text, command);
	return arena_copy_text(memory, buffer_text(&text));
}

static void add_row(struct stack_reader *reader, const struct part *part, int64_t whole_ns,
		    struct table *table)
{
	struct time_span longest = { 0 };
	int64_t path_ns = 0;
	VEC_EACH(span, &part->spans) {
		path_ns += span->to_ns - span->from_ns;
		longest = span->to_ns - span->from_ns > longest.to_ns - longest.from_ns ? *span
											: longest;
	}
	ROW row = { stretch_cells_of(part->thread, longest.from_ns,
				     longest.to_ns - longest.from_ns),
		    thread_command_at(part->thread, longest.to_ns),
		    path_ns,
		    part->ns[STATE_RUNNING],
		    part->ns[STATE_RUNNABLE],
		    part->ns[STATE_SLEEPING] + part->ns[STATE_BLOCKED],
		    100 * (double)path_ns / (double)whole_ns,
		    .spans = { arena_copy(&table->memory, part->spans.items,
					  part->spans.count * sizeof(longest)),
			       part->spans.count } };
	row.short_command = shorten_if_long(&table->memory, row.command);
	stretch_explain(&row.stretch, reader, table);
	table_add_row(table, &row);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		STRETCH_TASK_COLUMNS,
		COLUMN(path_ns, DURATION),
		COLUMN(share_pct, PERCENT),
		COLUMN(running_ns, DURATION),
		COLUMN(runnable_ns, DURATION),
		COLUMN(waiting_ns, DURATION),
		COLUMN(command, TEXT, COLUMN_FOR_SCRIPTS),
		COLUMN(short_command, TEXT, COLUMN_WIDE),
	};
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_VEC path_steps steps = { 0 };
	SCOPED_GROUPS GROUPS(struct part) parts = { 0 };
	SCOPED(stack_reader_free)
	struct stack_reader reader = { store, query, .effort = EFFORT_CHEAP };
	TABLE_MARK_ESTIMATED(table, path_find(store, query, &steps, table), AT(path_ns),
			     AT(share_pct));
	VEC_EACH(step, &steps) {
		struct part *part = GROUP_FOR(&parts, step->thread->def.id,
					      (struct part){ .thread = step->thread });
		table->failed |= !part || !add_step(part, step);
	}
	VEC_EACH(part, &parts) {
		if (!table->failed && steps.count)
			add_row(&reader, part, VEC_LAST(&steps)->to_ns - steps.items->from_ns,
				table);
		VEC_FREE(&part->spans);
	}
	table_sort(table, AT(path_ns), true);
}

const struct view view_critical_parts = {
	"critical_parts", "What the critical path is made of, by thread and command", FILTER_TASKS,
	LANETOP_ROLE_STATE, .run = run
};
