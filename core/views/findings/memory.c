/* Finds a process whose resident memory grows steadily, and the code that touches the new pages. */
#include "query/tracks.h"
#include "views/findings/rule.h"

#define EVENT_OF_FAULTS "page-faults"
#define SHORTEST_RANGE_NS SECOND
#define FEWEST_READINGS 4
/* Memory is read a few times a second, and only changes are stored. No change took longer than
 * this. */
#define LONGEST_CHANGE_NS (SECOND / 2)
#define LEAST_GROWTH_BYTES (16 * MIB)
/* The growth is steady if each part of the time has at least this much of an even share of it. */
#define PARTS 4
#define SHARE_OF_EVEN_GROWTH 0.4
#define FEWEST_FAULT_SAMPLES 5
/* Growth takes no time by itself, so it ranks below whatever takes half of the thread time. */
#define RANK_FACTOR 0.5

struct growth {
	const struct task *process;
	int64_t from_ns, to_ns;
	double first_bytes, last_bytes;
	int readings;
};

/* Interpolates, because a part of a short run can be shorter than the time between two readings. */
static double level_at(const struct track *track, int64_t time_ns)
{
	struct cursor at = track_step_at(track, time_ns);
	if (!at.row)
		return NAN;
	struct row before = *at.row;
	cursor_next(&at);
	if (!at.row || at.row->state == STATE_NONE)
		return before.value;
	int64_t start_ns = MAX(before.time_ns, at.row->time_ns - LONGEST_CHANGE_NS);
	double share = (double)MAX(time_ns - start_ns, 0) / (double)(at.row->time_ns - start_ns);
	return before.value + share * (at.row->value - before.value);
}

/* Takes the first and the last reading in the range. */
static struct growth growth_of(const struct query *query, const struct track *resident)
{
	struct growth growth = { .process = resident->task };
	EACH_IN_RANGE(at, resident, query)
		if (at.row->state != STATE_NONE) {
			growth.to_ns = MAX(at.row->time_ns, query->from_ns);
			growth.last_bytes = level_at(resident, growth.to_ns);
			if (!growth.readings++) {
				growth.from_ns = growth.to_ns;
				growth.first_bytes = growth.last_bytes;
			}
		}
	return growth;
}

static bool is_steady(const struct query *query, const struct track *resident,
		      const struct growth *growth)
{
	int64_t length_ns = growth->to_ns - growth->from_ns;
	double bytes = growth->last_bytes - growth->first_bytes;
	int64_t range_ns = query->to_ns - query->from_ns;
	if (range_ns < SHORTEST_RANGE_NS || growth->readings < FEWEST_READINGS ||
	    2 * length_ns < range_ns || !(bytes >= (double)LEAST_GROWTH_BYTES))
		return false;
	int64_t part_ns = length_ns / PARTS;
	for (int64_t end_ns = growth->to_ns, part = 0; part < PARTS; part++, end_ns -= part_ns)
		if (!(level_at(resident, end_ns) - level_at(resident, end_ns - part_ns) >=
		      SHARE_OF_EVEN_GROWTH * bytes / PARTS))
			return false;

	/* A program that only touches what it allocated at its start will stop growing. */
	const struct track *allocated = task_track(growth->process, LANETOP_ROLE_ALLOCATED);
	int64_t middle_ns = growth->from_ns + length_ns / 2;
	return !(2 * (level_at(allocated, growth->to_ns) - level_at(allocated, middle_ns)) <
		 growth->last_bytes - level_at(resident, middle_ns));
}

static bool pick_callers(const struct stack_reader *reader, const void *user, struct chain *chain)
{
	(void)user;
	chain_add_callers(chain, reader, reader->stack.items);
	return true;
}

static void say_faults(struct findings *findings, const struct task *process)
{
	struct query faults = *findings->query;
	faults.event = EVENT_OF_FAULTS;
	faults.filter = (struct filter){ .tasks = &process->def.id, .task_count = 1 };
	SCOPED(stack_reader_free)
	struct stack_reader reader = { findings->store, &faults, .effort = EFFORT_CHEAP };
	struct culprits culprits = { 0 };
	findings->table->failed |= !stack_reader_walk(&reader, 0, NULL, NULL) ||
				   !culprits_find(&reader, pick_callers, NULL, &culprits);
	if (culprits.samples < FEWEST_FAULT_SAMPLES || !culprits.chain.length)
		return;
	SAY(findings, "; %.0f%% of its page faults are",
	    percent(culprits.first_weight, culprits.weight));
	say_chain(findings, " in ", &reader, &culprits.chain);
	SAY(findings, " (--event " EVENT_OF_FAULTS " shows all)");
	findings->blamed_function = reader.functions.items[culprits.chain.functions[0]].symbol_id;
}

void rule_memory(struct findings *findings)
{
	struct growth worst = { 0 };
	VEC_EACH(track, &findings->store->tracks) {
		if (!(*track)->task || !track_has_role(*track, LANETOP_ROLE_RESIDENT) ||
		    !query_has_track(findings->query, *track))
			continue;
		struct growth growth = growth_of(findings->query, *track);
		if (growth.last_bytes - growth.first_bytes > worst.last_bytes - worst.first_bytes &&
		    is_steady(findings->query, *track, &growth))
			worst = growth;
	}
	if (!worst.process)
		return;
	double bytes = worst.last_bytes - worst.first_bytes;
	double pct = percent(bytes, worst.last_bytes);
	SAY(findings,
	    "The resident memory of %s (%d) grows steadily, by %s a second, so that %.0f%% of its "
	    "%s is new",
	    worst.process->def.name, worst.process->def.pid,
	    format_size(bytes * (double)SECOND / (double)(worst.to_ns - worst.from_ns)).text, pct,
	    format_size(worst.last_bytes).text);
	say_faults(findings, worst.process);
	finding_add(findings, "memory", (struct share){ pct, "resident memory", RANK_FACTOR * pct },
		    &view_counters, &(struct wait_row){ .task = task_cells(worst.process) });
}
