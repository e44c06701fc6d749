#include "query/waiting.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/tracks.h"
#include "store/annotation.h"

unsigned wait_kind_class(const char *kind)
{
	if (strcmp(kind, "mutex") == 0 || strcmp(kind, "rwlock") == 0 ||
	    strcmp(kind, KIND_GIL) == 0 || strcmp(kind, KIND_FILE_LOCK) == 0)
		return WAITS_LOCK;
	return strcmp(kind, "io") == 0 ? WAITS_IO : WAITS_OTHER;
}

unsigned track_waits(const struct track *track)
{
	bool has_waits = track->def.kind == LANETOP_TRACK_SLICES && track->task &&
			 track_has_role(track, LANETOP_ROLE_WAIT);
	return has_waits ? wait_kind_class(track->name) : 0;
}

bool track_is_lock(const struct track *track)
{
	return track->def.kind == LANETOP_TRACK_SLICES && track->task &&
	       track_has_role(track, LANETOP_ROLE_LOCK);
}

const struct track *waits_source(const struct store *store)
{
	return track_of_run(store, LANETOP_ROLE_WAIT);
}

const struct track *waits_source_with_kinds(const struct store *store)
{
	return *store_fact(store, FACT_RECORDER) ? NULL : waits_source(store);
}

static bool continues(const struct row *row)
{
	return row && row->flags & ROW_RESUMED && row->state != STATE_NONE;
}

/*
 * Joins the parts of the wait at the cursor that begin before `before_ns`, and moves the cursor
 * past them.
 */
static struct wait take_wait(const struct track *track, struct cursor *at, int64_t before_ns)
{
	struct wait wait = { track, .from_ns = at->row->time_ns, .weight = 1, .count = 1 };
	do {
		wait.row = at->row;
		wait.to_ns = cursor_end_ns(at);
		cursor_next(at);
	} while (continues(at->row) && at->row->time_ns < before_ns);
	return wait;
}

/* A `stand_in` that is not NULL replaces the query's range. */
static bool visit_range(const struct store *store, const struct query *query,
			const struct track *track, const struct stand_in *stand_in,
			wait_visitor *visit, void *user)
{
	int64_t from_ns = stand_in ? stand_in->from_ns : query->from_ns;
	int64_t to_ns = stand_in ? stand_in->to_ns : query->to_ns;
	struct cursor at = series_from(&track->series, from_ns);
	while (at.row && at.row->time_ns < to_ns && !query_is_cancelled(query)) {
		struct wait wait = take_wait(track, &at, to_ns);
		if (stand_in) {
			wait.is_stand_in = true;
			wait.weight = stand_in->weight;
			wait.count = wait.from_ns >= from_ns ? wait.weight : 0;
		}
		wait.from_ns = MAX(wait.from_ns, from_ns);
		wait.to_ns = MIN(wait.to_ns, to_ns);
		if (wait.row->state != STATE_NONE && wait.to_ns > wait.from_ns &&
		    filter_has_object(&query->filter, store, wait.row) && !visit(user, &wait))
			return false;
	}
	return true;
}

bool waits_visit_track(const struct store *store, const struct query *query,
		       const struct track *track, wait_visitor *visit, void *user)
{
	return visit_range(store, query, track, NULL, visit, user);
}

bool waits_visit(const struct store *store, const struct query *query, unsigned kinds,
		 wait_visitor *visit, void *user)
{
	const struct track *skips = skips_track(store);
	bool ok = true;
	VEC_EACH(track, &store->tracks) {
		if (!ok || !(track_waits(*track) & kinds) || !query_has_track(query, *track))
			continue;
		SCOPED_VEC stand_in_list stand_ins = { 0 };
		ok = visit_range(store, query, *track, NULL, visit, user) &&
		     skips_find_stand_ins(skips, *track, query->from_ns, query->to_ns, &stand_ins);
		VEC_EACH(stand_in, &stand_ins)
			ok = ok && visit_range(store, query, *track, stand_in, visit, user);
	}
	return ok;
}

struct wait wait_at(const struct task *thread, int64_t time_ns)
{
	VEC_EACH(track, &thread->tracks) {
		struct cursor at = track_step_at(track_waits(*track) ? *track : NULL, time_ns);
		if (!at.row)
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

struct wait_course wait_course(const struct store *store, const struct wait *wait)
{
	const struct track *states = task_track(wait->track->task, LANETOP_ROLE_STATE);
	struct query span = { .from_ns = wait->from_ns, .to_ns = wait->to_ns };
	struct wait_course course = { .asleep_ns = wait->to_ns - wait->from_ns };
	if (!states)
		return (struct wait_course){ .asleep_ns = wait_weighed_ns(wait) };
	/* The times of a polled wait are too rough to be matched with those of short slices. */
	bool is_exact = !wait->track->def.estimated;
	int32_t waker = 0;
	struct cursor at = series_from(&states->series, wait->from_ns);
	for (; at.row && at.row->time_ns <= wait->to_ns; cursor_next(&at)) {
		enum state state = at.row->state;
		int64_t ns = MAX(query_step_ns(&span, &at), 0);
		course.blocked_ns += state == STATE_BLOCKED ? ns : 0;
		course.asleep_ns -=
			is_exact && (state == STATE_RUNNING || state == STATE_RUNNABLE) ? ns : 0;
		if (!waker && state == STATE_RUNNABLE && at.row->time_ns >= wait->from_ns) {
			waker = row_waker(store, states, at.row);
			course.woken_ns = at.row->time_ns;
		}
	}
	course.asleep_ns = llround(wait->weight * (double)course.asleep_ns);
	course.blocked_ns = llround(wait->weight * (double)course.blocked_ns);
	course.waker = thread_last_with(store, waker, course.woken_ns);
	return course;
}

int64_t waits_total_ns(const struct store *store, const struct query *query,
		       const struct task *thread, unsigned kinds)
{
	int64_t ns = 0;
	VEC_EACH(track, &thread->tracks)
		if (track_waits(*track) & kinds) {
			struct totals totals = query_totals(query, *track);
			ns += totals_known_ns(&totals) + skips_lacking(skips_track(store), *track,
								       query->from_ns, query->to_ns)
								 .ns;
		}
	return ns;
}

bool waits_are_estimated(const struct store *store, const struct query *query, struct table *table)
{
	const struct track *source = waits_source(store);
	if (!source && table) {
		table->unmeasured = true;
		table_note(table,
			   *store_fact(store, FACT_RECORDER)
				   ? "This file has no stacks of waits; record with perf's `-e "
				     "sched:sched_switch -g --switch-events`, or Simpleperf's "
				     "--trace-offcpu."
				   : "No plugin followed waits in this run; use the default preset "
				     "to get them.");
	}
	return source && (source->def.estimated || query_skipped_ns(store, query) ||
			  query_lost_events(store, query, LANETOP_ROLE_WAIT));
}

uint64_t lock_identity(const struct store *store, const struct task *process, uint64_t address,
		       int64_t time_ns)
{
	/* After an exec, the thread that called it has the pid as its tid. Count its execs. */
	const struct task *leader = thread_last_with(store, process->def.pid, time_ns);
	uint64_t parts[] = { process->def.id, address, leader ? leader->def.id : 0, 0 };
	for (size_t i = 0; leader && i < leader->former.count; i++)
		parts[3] += task_def_after(leader, i + 1)->exec_ns <= time_ns;
	return hash_bytes(0, parts, sizeof(parts));
}

struct label address_label(uint64_t address)
{
	return label_printf("0x%" PRIx64, address);
}

const char *object_name(const struct store *store, uint32_t label, uint64_t address,
			struct label *room)
{
	if (*store_string(store, label))
		return store_string(store, label);
	*room = address_label(address);
	return address ? room->text : NULL;
}
