/* Finds each process's top function and its longest wait, and reports the one that took longer. */
#include "views/processes/activity.h"

#include "query/stacks/stack_reader.h"
#include "query/tracks.h"
#include "views/waits/purposes.h"

#define ROW struct process_row

/* A process is idle if it runs and is held up for less than one part in this many of the time. */
#define IDLE_DIVISOR 200
/* This many polls back, one of them has usually seen the call in which a process is often blocked.
 */
#define POLLS_SEARCHED 10

/* The time that one process spent in one function, or waiting for one thing. */
struct part {
	uint32_t process;
	const char *name;
	double weight;
};

struct parts {
	GROUPS(struct part) list;
	struct stack_reader reader;
	const struct purposes *purposes;
	struct arena *memory;
};

static bool add_stack(void *user, const struct weighed_stack *weighed)
{
	struct parts *parts = user;
	const struct function *function = function_of(&parts->reader, parts->reader.stack.items[0]);
	uint32_t process = weighed->thread ? weighed->thread->process->def.id : 0;
	struct part *part = GROUP_FOR(&parts->list, hash_number(function->symbol_id, process),
				      (struct part){ process, function->symbol, 0 });
	if (part)
		part->weight += weighed->weight;
	return part != NULL;
}

static bool add_wait(void *user, const struct wait *wait)
{
	struct parts *parts = user;
	enum wait_purpose purpose = purpose_of(parts->purposes, wait);
	if (purpose == PURPOSE_IDLE)
		return true;
	struct label room;
	const char *name =
		purpose == PURPOSE_LOCK ? untracked_lock_of(parts->purposes, wait).name : NULL;
	name = name ? name
		    : object_name(parts->reader.store, wait->row->label, wait->row->address, &room);
	name = name ? name : wait->track->name;
	uint32_t process = wait->track->task->process->def.id;
	struct part *part =
		GROUP_FOR(&parts->list, hash_text(process, name),
			  (struct part){ process, arena_copy_text(parts->memory, name), 0 });
	if (part)
		part->weight += (double)wait_weighed_ns(wait);
	return part != NULL;
}

struct leader {
	struct part largest;
	double all;
};

typedef GROUPS(struct leader) leader_list;

/* Finds each process's largest part, and empties the parts. Returns false if memory ran out. */
static bool take_leaders(struct parts *parts, leader_list *leaders)
{
	bool fits = true;
	VEC_EACH(part, &parts->list) {
		struct leader *leader = GROUP_FOR(leaders, part->process, (struct leader){ 0 });
		if (!(fits &= leader != NULL))
			break;
		leader->all += part->weight;
		leader->largest = part->weight > leader->largest.weight ? *part : leader->largest;
	}
	GROUPS_FREE(&parts->list);
	return fits;
}

static struct leader leader_of(const leader_list *leaders, uint32_t process)
{
	uint64_t place = map_number(&leaders->index, process);
	return place && leaders->items ? leaders->items[place - 1] : (struct leader){ 0 };
}

/* Where waits were not collected, the polls of a process say what held it up. */
static struct part polled_wait(const struct store *store, const struct query *query, const ROW *row)
{
	const struct task *process = map_pointer(&store->tasks_by_id, row->id);
	struct cursor at = track_step_at(task_track(process, ROLE_PROCESS_POLLS), query->to_ns);
	/* One poll does not tell how long the sleep lasts, so this counts only for an idle process.
	 */
	if (at.row && at.row->state == STATE_SLEEPING && row->cpu_pct < 100.0 / IDLE_DIVISOR)
		return (struct part){ row->id, store_string(store, at.row->label), INFINITY };
	struct part blocked = { row->id, "I/O", (double)row->blocked_ns };
	for (int i = 0; at.row && i < POLLS_SEARCHED; i++, cursor_previous(&at))
		if (at.row->state == STATE_BLOCKED && at.row->label) {
			blocked.name = store_string(store, at.row->label);
			break;
		}
	return blocked;
}

static void describe(ROW *row, struct leader functions, struct part wait, struct table *table)
{
	struct arena *memory = &table->memory;
	double least_ns = (double)(table->to_ns - table->from_ns) / IDLE_DIVISOR;
	double running_ns = (double)MAX(row->running_ns, 0);
	bool is_known = row->running_ns != UNKNOWN;
	if (row->state && strcmp(row->state, LABEL_STOPPED) == 0) {
		row->activity = LABEL_STOPPED;
	} else if (wait.weight > fmax(running_ns, least_ns)) {
		row->is_held_up = true;
		row->activity = arena_printf(memory, "waits for %s", wait.name);
	} else if (is_known && running_ns < least_ns) {
		row->activity = row->state && strcmp(row->state, "ended") == 0 ? "ended" : "idle";
	} else if (functions.all > 0) {
		row->function = arena_copy_text(memory, functions.largest.name);
		row->function_pct = 100 * functions.largest.weight / functions.all;
		row->activity = arena_printf(memory, "%s %.0f%%", functions.largest.name,
					     row->function_pct);
	}
}

void activity_fill(const struct store *store, const struct query *asked, struct table *table)
{
	struct query of_threads = query_of_threads(asked);
	struct query query = query_on_cpu(&of_threads);
	struct parts parts = { .reader = { store, &query, .effort = EFFORT_CHEAP },
			       .memory = &table->memory };
	SCOPED_GROUPS leader_list functions = { 0 };
	SCOPED_GROUPS leader_list waits = { 0 };
	table->failed |= !stack_reader_walk(&parts.reader, WALK_BY_THREAD, add_stack, &parts) ||
			 !take_leaders(&parts, &functions);
	bool has_waits = waits_source_with_kinds(store) && !query_will_repeat(&query);
	SCOPED(purposes_free)
	struct purposes *purposes = has_waits ? purposes_find(store, &query) : NULL;
	parts.purposes = purposes;
	table->failed |= has_waits &&
			 (!purposes || !waits_visit(store, &query, WAITS_ALL, add_wait, &parts) ||
			  !take_leaders(&parts, &waits));
	EACH_ROW(ROW, row, table) {
		struct part wait = leader_of(&waits, row->id).largest;
		describe(row, leader_of(&functions, row->id),
			 wait.name ? wait : polled_wait(store, &query, row), table);
	}
	GROUPS_FREE(&parts.list);
	stack_reader_free(&parts.reader);
}
