#include "query/waiting.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "query/usage.h"

unsigned track_waits(const struct track *track)
{
	if (track->def.kind != LANETOP_TRACK_SLICES || !track->task ||
	    !track_has_role(track, LANETOP_ROLE_WAIT))
		return 0;
	if (strcmp(track->name, "mutex") == 0 || strcmp(track->name, "rwlock") == 0)
		return WAITS_LOCK;
	return strcmp(track->name, "io") == 0 ? WAITS_IO : WAITS_IDLE;
}

bool track_is_lock(const struct track *track)
{
	return track->def.kind == LANETOP_TRACK_SLICES && track->task &&
	       track_has_role(track, LANETOP_ROLE_LOCK);
}

const struct track *waits_marker(const struct store *store)
{
	return usage_find_track(store, LANETOP_ROLE_WAIT);
}

const struct track *waits_marker_of_kinds(const struct store *store)
{
	return *store_fact(store, FACT_RECORDER) ? NULL : waits_marker(store);
}

static bool continues(const struct row *row)
{
	return row && row->flags & ROW_RESUMED && row->state != STATE_NONE;
}

/* Moves the cursor past the wait that it is at, as far as that begins before a time. */
static struct wait take_wait(const struct track *track, struct cursor *at, int64_t before_ns)
{
	struct wait wait = { track, .from_ns = at->row->time_ns };
	do {
		wait.row = at->row;
		wait.to_ns = cursor_end_ns(at);
		cursor_next(at);
	} while (continues(at->row) && at->row->time_ns < before_ns);
	return wait;
}

bool waits_visit(const struct store *store, const struct query *query, unsigned kinds,
		 bool (*visit)(void *user, const struct wait *wait), void *user)
{
	VEC_EACH(track, &store->tracks) {
		if (!(track_waits(*track) & kinds) || !query_has_track(query, *track))
			continue;
		struct cursor at = series_from(&(*track)->series, query->from_ns);
		while (at.row && at.row->time_ns < query->to_ns && !query_is_cancelled(query)) {
			struct wait wait = take_wait(*track, &at, query->to_ns);
			wait.from_ns = MAX(wait.from_ns, query->from_ns);
			wait.to_ns = MIN(wait.to_ns, query->to_ns);
			if (wait.row->state != STATE_NONE && wait.to_ns > wait.from_ns &&
			    filter_has_object(store, &query->filter, wait.row) &&
			    !visit(user, &wait))
				return false;
		}
	}
	return true;
}

struct wait wait_at(const struct task *thread, int64_t time_ns)
{
	VEC_EACH(track, &thread->tracks) {
		struct cursor at = track_waits(*track) ? series_at(&(*track)->series, time_ns)
						       : (struct cursor){ 0 };
		if (!at.row || at.row->state == STATE_NONE)
			continue;
		for (struct cursor before = at; continues(at.row); at = before) {
			cursor_previous(&before);
			if (!before.row || before.row->state == STATE_NONE)
				break;
		}
		return take_wait(*track, &at, FOREVER);
	}
	return (struct wait){ 0 };
}

int64_t waits_total_ns(const struct query *query, const struct task *thread, unsigned kinds)
{
	int64_t ns = 0;
	VEC_EACH(track, &thread->tracks)
		if (track_waits(*track) & kinds) {
			struct totals totals =
				series_totals(&(*track)->series, query->from_ns, query->to_ns);
			ns += totals_known_ns(&totals);
		}
	return ns;
}

bool waits_are_estimated(const struct store *store, const struct query *query, struct table *table)
{
	const struct track *marker = waits_marker(store);
	if (!marker && table) {
		table->unmeasured = true;
		table_note(
			table,
			*store_fact(store, FACT_RECORDER)
				? "This file has no stacks of waits; record with perf's `-e "
				  "sched:sched_switch -g --switch-events`, or Simpleperf's "
				  "--trace-offcpu."
				: "No plugin followed waits in this run; the default preset does.");
	}
	return marker && (marker->def.estimated ||
			  query_losses(store, query, LANETOP_ROLE_WAIT).any[GAP_LOST_EVENTS]);
}

void waits_mark_figures(const struct store *store, const struct query *query, struct table *table)
{
	if (!waits_are_estimated(store, query, table))
		return;
	table_mark_estimated(table, "wait_ns");
	table_mark_estimated(table, "waits");
	table_mark_estimated(table, "max_wait_ns");
}

const struct task *thread_last_with(const struct store *store, int32_t tid, int64_t time_ns)
{
	const struct task *task = tid > 0 ? map_pointer(&store->tasks_by_tid, (uint64_t)tid) : NULL;
	while (task && task->def.start_ns > time_ns && task->earlier)
		task = task->earlier;
	return task;
}

uint64_t lock_identity(const struct store *store, const struct task *process, uint64_t address,
		       int64_t time_ns)
{
	/* Whichever thread execs is the leader afterwards. */
	const struct task *leader = thread_last_with(store, process->def.pid, time_ns);
	uint64_t parts[] = { process->def.id, address, leader ? leader->def.id : 0, 0 };
	for (size_t i = 0; leader && i < leader->former.count; i++)
		parts[3] +=
			(i + 1 < leader->former.count ? &leader->former.items[i + 1] : &leader->def)
				->exec_ns <= time_ns;
	return hash_bytes(0, parts, sizeof(parts));
}

struct label address_label(uint64_t address)
{
	struct label label;
	snprintf(label.text, sizeof(label.text), "0x%" PRIx64, address);
	return label;
}

const char *object_name(const struct store *store, uint32_t label, uint64_t address,
			struct label *room)
{
	if (*store_string(store, label))
		return store_string(store, label);
	*room = address_label(address);
	return address ? room->text : NULL;
}

bool filter_has_object(const struct store *store, const struct filter *filter,
		       const struct row *row)
{
	return !filter->objects ||
	       text_list_has(filter->objects, ";", store_string(store, row->label)) ||
	       text_list_has(filter->objects, ";", address_label(row->address).text);
}
