/* Walks backwards through the threads' states. */
#include "views/latency/path_search.h"

#include "query/skips.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "store/annotation.h"
#include "views/latency/instances.h"
#include "views/processes/process_facts.h"

/* Without wake-ups, a child's end is taken to have ended any sleep that ends this soon after it. */
#define SOON_NS (20 * MS)

struct walk {
	const struct store *store;
	const struct task *thread;
	int64_t from_ns, time_ns;       /* The path is known from the second on. */
	VEC(const struct task *) ended; /* the threads that have ended, in that order */
	bool lacks_wakers;
};

static const struct track *states_of(const struct task *thread)
{
	return thread ? task_track(thread, LANETOP_ROLE_STATE) : NULL;
}

/* The cursor has no row if the thread had no state yet. */
static struct cursor step_before(const struct task *thread, int64_t time_ns)
{
	return states_of(thread) ? series_at(&states_of(thread)->series, time_ns - 1)
				 : (struct cursor){ 0 };
}

static int64_t last_run_ns(const struct task *thread, const struct query *query)
{
	struct cursor at = step_before(thread, query->to_ns);
	while (at.row && at.row->state != STATE_RUNNING && at.row->time_ns > query->from_ns)
		cursor_previous(&at);
	return at.row && at.row->state == STATE_RUNNING ? MIN(cursor_end_ns(&at), query->to_ns)
							: query->from_ns;
}

/* With a filter, the path ends where the range does, in whatever state the thread then is. */
static void choose_end(struct walk *walk, const struct query *query)
{
	EACH_CHOSEN_THREAD(thread, walk->store, query) {
		int64_t ran_ns = last_run_ns(*thread, query);
		if (states_of(*thread) && (!walk->thread || ran_ns > walk->time_ns)) {
			walk->thread = *thread;
			walk->time_ns = ran_ns;
		}
	}
	if (walk->thread && filter_has_tasks(&query->filter))
		walk->time_ns = MIN(query->to_ns, walk->thread->def.end_ns);
}

static bool keep_longest(void *user, const struct instance *instance)
{
	struct walk *walk = user;
	if (task_is_thread(instance->task) &&
	    (!walk->thread || instance->duration_ns > walk->time_ns - walk->from_ns))
		*walk = (struct walk){ walk->store, instance->task, instance->start_ns,
				       .time_ns = instance->start_ns + instance->duration_ns };
	return true;
}

static int by_end(const void *left, const void *right)
{
	return ORDER((*(const struct task *const *)left)->def.end_ns,
		     (*(const struct task *const *)right)->def.end_ns);
}

static bool list_ended(struct walk *walk)
{
	VEC_EACH(task, &walk->store->tasks)
		if (task_is_thread(*task) && (*task)->def.end_ns != FOREVER &&
		    !VEC_PUSH(&walk->ended, *task))
			return false;
	VEC_SORT(&walk->ended, by_end);
	return true;
}

/* Returns the child whose end probably ended the sleep that began at `slept_ns`, or NULL. */
static const struct task *child_that_ended(const struct walk *walk, int64_t slept_ns)
{
	struct wait wait = wait_at(walk->thread, slept_ns + (walk->time_ns - slept_ns) / 2);
	bool joins = wait.row && strcmp(wait.track->name, "join") == 0;
	int64_t earliest_ns = joins ? slept_ns : MAX(slept_ns, walk->time_ns - SOON_NS);
	const struct task **ended = walk->ended.items;
	for (size_t i = BISECT(at, walk->ended.count, ended[at]->def.end_ns <= walk->time_ns);
	     i-- && ended[i]->def.end_ns > earliest_ns;) {
		const struct task *process = ended[i]->process;
		bool is_child =
			process == walk->thread->process
				? joins
				: process_facts_at(process, ended[i]->def.end_ns).parent_pid ==
					  walk->thread->def.pid;
		if (is_child && step_before(ended[i], ended[i]->def.end_ns).row)
			return ended[i];
	}
	return NULL;
}

static bool add_step(path_steps *steps, struct path_step step)
{
	if (steps->count && VEC_LAST(steps)->thread == step.thread &&
	    VEC_LAST(steps)->state == step.state)
		VEC_LAST(steps)->from_ns = step.from_ns;
	else if (step.from_ns < step.to_ns)
		return VEC_PUSH(steps, step);
	return true;
}

/* Moves the walk to the start of the slice at the cursor, or to what ended that slice. */
static struct path_step step_back(struct walk *walk, struct cursor at)
{
	const struct track *states = states_of(walk->thread);
	struct path_step step = { walk->thread, at.row->state, MAX(at.row->time_ns, walk->from_ns),
				  walk->time_ns };
	bool lacks_wakers = track_estimates(states, STATE_RUNNABLE);
	const struct task *next = NULL;
	walk->lacks_wakers |= lacks_wakers;
	if (step.state == STATE_RUNNABLE) {
		next = thread_last_with(walk->store, row_waker(walk->store, states, at.row),
					at.row->time_ns);
	} else if (lacks_wakers && (step.state == STATE_SLEEPING || step.state == STATE_BLOCKED)) {
		next = child_that_ended(walk, step.from_ns);
		step.from_ns = next ? next->def.end_ns : step.from_ns;
	}
	walk->time_ns = step.from_ns;
	walk->thread = step_before(next, step.from_ns).row ? next : walk->thread;
	return step;
}

static void reverse(path_steps *steps)
{
	for (size_t i = 0; i < steps->count / 2; i++) {
		struct path_step early = steps->items[steps->count - 1 - i];
		steps->items[steps->count - 1 - i] = steps->items[i];
		steps->items[i] = early;
	}
}

bool path_find(const struct store *store, const struct query *query, path_steps *steps,
	       struct table *table)
{
	struct walk walk = { store, .from_ns = query->from_ns };
	if (query->of.name || query->of.kind) {
		table->failed |= !instances_visit(store, query, keep_longest, &walk);
		if (!walk.thread)
			instances_add_notes(store, query, table);
	} else {
		choose_end(&walk, query);
	}
	bool ok = list_ended(&walk);
	for (struct cursor at; ok && walk.time_ns > walk.from_ns && !query_is_cancelled(query) &&
			       (at = step_before(walk.thread, walk.time_ns)).row;)
		ok = add_step(steps, step_back(&walk, at));
	reverse(steps);
	table->failed |= !ok;
	VEC_FREE(&walk.ended);
	bool is_guess = slices_are_estimated(store, query, table);
	if (walk.lacks_wakers)
		table_note(table, "Wake-ups were not seen, so the path changes threads only where "
				  "one starts or ends; root sees every wake-up.");
	else if (query_skipped_ns(store, query))
		table_note(table, "The path cannot change threads where events were skipped; use "
				  "--overhead off.");
	return is_guess || walk.lacks_wakers;
}
