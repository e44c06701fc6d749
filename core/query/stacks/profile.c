#include "query/stacks/profile.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/stacks/running_count.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "store/digest.h"

/* The event can be changed during a run, so the first event may have no samples in this range. */
const struct track *profile_event(const struct store *store, const struct query *query)
{
	const struct track *declared = NULL;
	const struct track *other = NULL;
	if (query_is_off_cpu(query))
		return waits_source(store);
	VEC_EACH(track, &store->tracks) {
		if (!track_samples_event(*track, query->event))
			continue;
		declared = declared ? declared : *track;
		const struct row *first = series_from(&(*track)->series, query->from_ns).row;
		if (!first || first->time_ns >= query->to_ns)
			continue;
		if ((*track)->def.name == declared->def.name)
			return declared;
		other = other ? other : *track;
	}
	return other ? other : declared;
}

size_t sampled_events(const struct store *store, const char **events)
{
	size_t count = 0;
	VEC_EACH(track, &store->tracks) {
		bool is_new = count < MOST_SAMPLED && track_samples_event(*track, NULL);
		for (size_t i = 0; is_new && i < count; i++)
			is_new = strcmp(events[i], (*track)->name) != 0;
		if (is_new)
			events[count++] = (*track)->name;
	}
	return count;
}

size_t events_with_stacks(const struct store *store, const char **events)
{
	size_t count = sampled_events(store, events);
	events[count] = EVENT_OFF_CPU;
	return count + (waits_source(store) != NULL);
}

struct gathering {
	const struct store *store;
	const struct query *query;
	struct profile *profile;
	const struct task *thread;
	const char *comm, *wait;
	bool by_thread;
	const struct track *skips;
	double weight; /* of the tallies that are being added */
};

static bool add_tally(void *user, const struct tally *tally)
{
	struct gathering *gathering = user;
	struct profile *profile = gathering->profile;
	if (gathering->wait ? tally->state == STATE_NONE
			    : !filter_has_cpu(&gathering->query->filter, tally->cpu))
		return true;
	const struct task *thread = gathering->thread;
	struct weighed_stack empty = { thread, tally->stack, .comm = gathering->comm,
				       .wait = gathering->wait };
	struct weighed_stack *sum = GROUP_FOR(
		&profile->stacks, pair_key(thread ? thread->def.id : 0, tally->stack), empty);
	if (!sum)
		return false;
	int64_t count = llround(gathering->weight * (double)tally->count);
	sum->samples += count;
	sum->weight += gathering->weight * tally->weight;
	profile->samples += count;
	profile->weight += gathering->weight * tally->weight;
	if (tally->stack && !store_node(gathering->store, tally->stack).whole)
		profile->truncated += count;
	return !query_is_cancelled(gathering->query);
}

static bool gather_range(struct gathering *gathering, const struct track *track, int64_t from_ns,
			 int64_t to_ns)
{
	SCOPED_VEC stand_in_list stand_ins = { 0 };
	bool ok = series_tally(&track->series, from_ns, to_ns, add_tally, gathering) &&
		  (!gathering->wait ||
		   skips_find_stand_ins(gathering->skips, track, from_ns, to_ns, &stand_ins));
	VEC_EACH(stand_in, &stand_ins) {
		gathering->weight = stand_in->weight;
		ok = ok && series_tally(&track->series, stand_in->from_ns, stand_in->to_ns,
					add_tally, gathering);
	}
	gathering->weight = 1;
	return ok;
}

/* What a thread did before an exec is listed under the name that it had then. */
static bool gather_track(struct gathering *gathering, const struct track *track)
{
	const struct query *query = gathering->query;
	bool by_thread = gathering->by_thread;
	const struct task *task = track->task;
	size_t earlier = task ? task->former.count : 0;
	bool ok = true;
	for (size_t i = 0; ok && i <= earlier; i++) {
		const struct task_def *def = task ? task_def_after(task, i) : NULL;
		int64_t until_ns = i < earlier ? task_def_after(task, i + 1)->exec_ns : FOREVER;
		if (def && !filter_has_thread_name(&query->filter, def->name))
			continue;
		/* Without the index, this track's stacks get entries of their own. */
		if (by_thread || gathering->wait)
			map_free(&gathering->profile->stacks.index);
		gathering->thread = by_thread ? task : NULL;
		gathering->comm = by_thread && def ? def->name : NULL;
		ok = gather_range(gathering, track, MAX(query->from_ns, i ? def->exec_ns : 0),
				  MIN(query->to_ns, until_ns));
	}
	return ok;
}

static bool add_if_so_many_run(const struct running_count *count, const struct track *track,
			       const struct row *row)
{
	struct gathering *gathering = count->user;
	gathering->thread = gathering->by_thread ? track->task : NULL;
	gathering->comm = gathering->thread ? track->task->def.name : NULL;
	return (int64_t)count->running != gathering->query->filter.running ||
	       add_tally(gathering, &(struct tally){ row->stack, row->cpu, row->state, 1,
						     row->value > 0 ? row->value : 0 });
}

/* Gathers the samples of an event, or the waits if the event is NULL. */
static bool gather_tracks(struct gathering *gathering, const char *event)
{
	struct query any_name = *gathering->query;
	any_name.filter.thread_names = NULL;
	bool ok = true;
	struct running_count count = { .event = event,
				       .sampled = add_if_so_many_run,
				       .user = gathering };
	if (event && any_name.filter.running)
		return running_count_scan(gathering->store, gathering->query, &count);
	VEC_EACH(track, &gathering->store->tracks) {
		gathering->wait = event ? NULL : (*track)->name;
		if (ok && (event ? track_samples_event(*track, event) : track_waits(*track)) &&
		    query_has_track((*track)->task ? &any_name : gathering->query, *track))
			ok = gather_track(gathering, *track);
	}
	return ok;
}

bool profile_gather(const struct store *store, const struct query *query, bool by_thread,
		    struct profile *profile)
{
	struct query on_cpu = query_on_cpu(query);
	bool with_waits = query_is_off_cpu(query);
	const struct track *event = profile_event(store, &on_cpu);
	if (!profile_event(store, query))
		return true;
	if (event && with_waits &&
	    (strcmp(query->event, EVENT_BOTH) != 0 || strcmp(event->unit, "ns") != 0))
		event = NULL;
	profile->event = event && !with_waits ? event->name : query->event;
	profile->clock = event && strcmp(event->unit, "ns") == 0 ? event->name : NULL;
	profile->is_clock = with_waits || profile->clock;
	profile->estimated = (event && event->def.estimated) ||
			     (with_waits && waits_are_estimated(store, query, NULL));
	struct gathering gathering = {
		store,      query, profile, .by_thread = by_thread, .skips = skips_track(store),
		.weight = 1
	};
	return (!event || gather_tracks(&gathering, event->name)) &&
	       (!with_waits || query->filter.running || gather_tracks(&gathering, NULL));
}

void profile_add_notes(const struct store *store, const struct query *query,
		       const struct profile *profile, struct table *table)
{
	const struct track *other =
		profile->event ? NULL : profile_event(store, &(struct query){ .to_ns = FOREVER });
	table->unmeasured = !profile->event;
	if (query_is_off_cpu(query))
		waits_are_estimated(store, query, table);
	else if (other)
		table_note(
			table,
			"The event '%s' was not sampled, but '%s' was; choose that with --event.",
			query->event, other->name);
	else if (!profile->event)
		table_note(table, "No plugin took samples in this run.");
	else if (!profile->is_clock && !profile->samples)
		table_note(table,
			   "%s gave no sample here: it did not happen, or this CPU does not "
			   "implement it.",
			   profile->event);
	if (query->filter.running)
		states_were_lost(store, query, table);
	if (profile->lacks_unsampled && !*store_fact(store, FACT_RECORDER))
		table_note(table, "Without thread states, [unsampled] time is not known for this "
				  "filter; use the default preset to get them.");
	if (profile->truncated * 100 > profile->samples)
		table_note(table,
			   "%" PRId64 " of %" PRId64
			   " stacks are [truncated], so their callers' totals are too low.",
			   profile->truncated, profile->samples);
}

void profile_free(struct profile *profile)
{
	GROUPS_FREE(&profile->stacks);
}
