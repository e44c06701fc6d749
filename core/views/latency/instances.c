/* Reads each kind of instance from its tracks. */
#include "views/latency/instances.h"

#include "query/losses.h"
#include "query/tracks.h"
#include "views/graphics/rendered_frames.h"
#include "views/latency/nesting.h"
#include "views/waits/purposes.h"

struct scan {
	const struct store *store;
	const struct query *query;
	instance_visitor *visit;
	void *user;
	struct purposes *purposes; /* set if the waits for work are to be left out */
};

static const struct {
	const char *role, *advice;
} kinds[] = {
	[INSTANCES_MARKERS] = { LANETOP_ROLE_MARKER,
				"This run has no probes or markers; add --probe FUNCTION, or "
				"choose syscalls, waits or frames with --of." },
	[INSTANCES_SYSCALLS] = { LANETOP_ROLE_SYSCALL, "No plugin followed system calls in this "
						       "run; add --plugins +syscalls, as root." },
	[INSTANCES_WAITS] = { LANETOP_ROLE_WAIT, "No plugin followed waits in this run; use the "
						 "default preset to get them." },
	[INSTANCES_FRAMES] = { LANETOP_ROLE_FRAME, "No plugin followed rendered frames in this "
						   "run; use --preset gpu." },
};

static bool is_chosen(const struct query *query, enum instance_kind kind)
{
	return query->of.kind == kind || query->of.kind == INSTANCES_ALL;
}

static bool has_chosen_name(const struct query *query, const struct instance *instance)
{
	return !query->of.name || strcmp(query->of.name, instance->name) == 0;
}

static bool continues(const struct row *row)
{
	return row && row->flags & ROW_RESUMED && row->state != STATE_NONE;
}

/* Moves the cursor past a slice and the rows that continue it. Returns false unless it is whole. */
static bool take_slice(const struct store *store, const struct query *query, struct cursor *at,
		       struct instance *instance)
{
	const struct row *first = at->row;
	do {
		instance->row = at->row;
		cursor_next(at);
	} while (continues(at->row) && instance->kind != INSTANCES_MARKERS);
	/* A spliced store ends where the last of its slices does. */
	int64_t end_ns = at->row ? at->row->time_ns : store->is_borrowing ? store->end_ns : FOREVER;
	instance->start_ns = first->time_ns;
	instance->duration_ns = end_ns - first->time_ns;
	return first->state != STATE_NONE && !continues(first) && end_ns <= query->to_ns &&
	       !(at->row && at->row->flags & ROW_UNFINISHED);
}

static bool is_idle(const struct scan *scan, const struct track *track,
		    const struct instance *instance)
{
	struct wait wait = { track, instance->row, instance->start_ns,
			     instance->start_ns + instance->duration_ns, .weight = 1 };
	return instance->kind == INSTANCES_WAITS && scan->purposes &&
	       purpose_of(scan->purposes, &wait) == PURPOSE_IDLE;
}

static bool visit_slices(const struct scan *scan, const struct track *track,
			 enum instance_kind kind)
{
	const struct query *query = scan->query;
	struct nesting nesting = nesting_of(track);
	struct cursor at = series_from(&track->series, query->from_ns);
	for (struct cursor before = at; kind != INSTANCES_MARKERS && continues(at.row);
	     at = before) {
		cursor_previous(&before);
		if (!before.row)
			break;
	}
	while (at.row && at.row->time_ns <= query->to_ns && !query_is_cancelled(query)) {
		struct instance instance = { kind, .task = track->task };
		if (!take_slice(scan->store, query, &at, &instance))
			continue;
		instance.name = kind == INSTANCES_WAITS
					? track->name
					: store_string(scan->store, instance.row->label);
		instance.is_inside_itself =
			nesting_has_outer(&nesting, instance.row->label, instance.start_ns);
		if (has_chosen_name(query, &instance) && !is_idle(scan, track, &instance) &&
		    !scan->visit(scan->user, &instance))
			return false;
	}
	return true;
}

static bool visit_frames(const struct scan *scan, const struct track *track)
{
	SCOPED_VEC frame_list frames = { 0 };
	struct query wider = *scan->query;
	const struct row *first = track_step_at(track, wider.from_ns).row;
	wider.from_ns = first ? first->time_ns : wider.from_ns;
	bool ok = rendered_frames_add(&frames, scan->store, &wider, track);
	VEC_EACH(frame, &frames) {
		const struct task *thread =
			thread_last_with(scan->store, frame->tid, frame->end_ns);
		struct instance instance = { INSTANCES_FRAMES, track->name,
					     thread ? thread : track->task,
					     .start_ns = MAX(frame->end_ns - frame->ns, 0),
					     .duration_ns = frame->ns };
		if (ok && frame->ns >= 0 && frame->end_ns <= wider.to_ns &&
		    has_chosen_name(scan->query, &instance))
			ok = scan->visit(scan->user, &instance);
	}
	return ok;
}

bool instances_visit(const struct store *store, const struct query *query, instance_visitor *visit,
		     void *user)
{
	struct scan scan = { store, query, visit, .user = user };
	bool ok = !is_chosen(query, INSTANCES_WAITS) ||
		  (query->of.kind == INSTANCES_WAITS && query->of.name) ||
		  (scan.purposes = purposes_find(store, query));
	VEC_EACH(entry, &store->tracks) {
		const struct track *track = *entry;
		if (!track->task || track->def.kind != LANETOP_TRACK_SLICES ||
		    !query_has_track(query, track))
			continue;
		for (enum instance_kind kind = 0; ok && kind < COUNT_OF(kinds); kind++)
			if (is_chosen(query, kind) && track_has_role(track, kinds[kind].role))
				ok = kind == INSTANCES_FRAMES ? visit_frames(&scan, track)
							      : visit_slices(&scan, track, kind);
	}
	purposes_free(&scan.purposes);
	return ok;
}

static bool add_to_list(void *list, const struct instance *instance)
{
	return VEC_PUSH((instance_list *)list, *instance);
}

static int by_length(const void *left, const void *right)
{
	const struct instance *a = left;
	const struct instance *b = right;
	return a->duration_ns != b->duration_ns ? ORDER(b->duration_ns, a->duration_ns)
						: ORDER(a->start_ns, b->start_ns);
}

bool instances_list(const struct store *store, const struct query *query, instance_list *list)
{
	bool ok = instances_visit(store, query, add_to_list, list);
	VEC_SORT(list, by_length);
	return ok;
}

bool instances_are_estimated(const struct store *store, const struct query *query,
			     enum instance_kind kind)
{
	return query_lost_events(store, query, kinds[kind].role) ||
	       (kind == INSTANCES_WAITS && waits_are_estimated(store, query, NULL));
}

bool instances_add_notes(const struct store *store, const struct query *query, struct table *table)
{
	bool is_estimated = false;
	for (enum instance_kind kind = 0; kind < COUNT_OF(kinds); kind++)
		is_estimated |=
			is_chosen(query, kind) && instances_are_estimated(store, query, kind);
	if (is_chosen(query, INSTANCES_WAITS) && waits_are_estimated(store, query, NULL))
		table_note(table, "Only the waits that were seen are counted here, so short ones "
				  "are too few.");
	table->unmeasured =
		query->of.kind != INSTANCES_ALL && !track_of_run(store, kinds[query->of.kind].role);
	if (table->unmeasured)
		table_note(table, "%s", kinds[query->of.kind].advice);
	else if (query->of.name && !table->row_count)
		table_note(
			table,
			"Nothing named '%s' ended in this range; the view latency has the names.",
			query->of.name);
	else if (query->of.kind == INSTANCES_WAITS && !query->of.name)
		table_note(table, "Waits for work are left out, unless you name their kind, as in "
				  "--of waits:poll.");
	return is_estimated;
}

/* The store keeps each string once. */
uint64_t instance_key(const struct instance *instance)
{
	return hash_number(instance->kind, (uintptr_t)instance->name);
}

/*
 * A burst of calls can use up the budget for stacks, but a call that slept has its wait's stack
 * too.
 */
uint32_t instance_stack(const struct instance *instance)
{
	if (instance->kind != INSTANCES_SYSCALLS && instance->kind != INSTANCES_WAITS)
		return 0;
	const struct row *row = instance->row;
	bool is_doubtful = instance->kind == INSTANCES_SYSCALLS && row->flags & ROW_BORROWED &&
			   instance->duration_ns >= MS;
	const struct row *wait =
		is_doubtful
			? wait_at(instance->task, instance->start_ns + instance->duration_ns / 2)
				  .row
			: NULL;
	return wait && wait->stack && (!row->stack || !(wait->flags & ROW_BORROWED)) ? wait->stack
										     : row->stack;
}

const struct row *instance_object_row(const struct instance *instance)
{
	if (instance->kind != INSTANCES_SYSCALLS || !instance->row->address)
		return instance->kind == INSTANCES_WAITS ? instance->row : NULL;
	VEC_EACH(track, &instance->task->process->tracks)
		if ((*track)->def.address == instance->row->address - 1 &&
		    track_has_role(*track, LANETOP_ROLE_DESCRIPTOR))
			return track_step_at(*track, instance->start_ns).row;
	return NULL;
}

const char *instance_object(const struct store *store, const struct instance *instance,
			    struct label *room)
{
	const struct row *row = instance_object_row(instance);
	if (row)
		return object_name(store, row->label, row->address, room);
	if (instance->kind != INSTANCES_SYSCALLS || !instance->row->address)
		return NULL;
	*room = label_printf("fd %" PRIu64, instance->row->address - 1);
	return room->text;
}
