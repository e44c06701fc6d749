#include "query/stacks/profile.h"

#include <inttypes.h>
#include <string.h>

#include "query/stacks/running_count.h"
#include "query/usage.h"
#include "query/waiting.h"
#include "store/digest.h"

bool track_samples_event(const struct track *track, const char *event)
{
	return track->def.kind == LANETOP_TRACK_SAMPLES &&
	       track_has_role(track, LANETOP_ROLE_SAMPLE) &&
	       (!event || strcmp(track->name, event) == 0);
}

/* The event can be changed during a run, so the first one may have nothing in this range. */
const struct track *profile_event(const struct store *store, const struct query *query)
{
	const struct track *declared = NULL;
	const struct track *other = NULL;
	if (query_is_off_cpu(query))
		return waits_marker(store);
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

struct gathering {
	const struct store *store;
	const struct query *query;
	struct profile *profile;
	const struct task *thread;
	const char *comm, *wait;
	bool by_thread;
	struct map index;
};

static bool add_tally(void *user, const struct tally *tally)
{
	struct gathering *gathering = user;
	struct profile *profile = gathering->profile;
	if (gathering->wait ? tally->state == STATE_NONE
			    : !filter_has_cpu(&gathering->query->filter, tally->cpu))
		return true;
	struct map_slot *slot = map_insert(
		&gathering->index,
		pair_key(gathering->thread ? gathering->thread->def.id : 0, tally->stack));
	if (!slot ||
	    (!slot->number &&
	     !VEC_PUSH(&profile->stacks, (struct weighed_stack){ .thread = gathering->thread,
								 .stack = tally->stack,
								 .comm = gathering->comm,
								 .wait = gathering->wait })))
		return false;
	if (!slot->number)
		slot->number = profile->stacks.count;
	profile->stacks.items[slot->number - 1].samples += tally->count;
	profile->stacks.items[slot->number - 1].weight += tally->weight;
	profile->samples += tally->count;
	profile->weight += tally->weight;
	if (tally->stack && !store_node(gathering->store, tally->stack).whole)
		profile->truncated += tally->count;
	return !query_is_cancelled(gathering->query);
}

/* What a thread did before an exec goes by the name that it had then. */
static bool gather_track(struct gathering *gathering, const struct track *track)
{
	const struct query *query = gathering->query;
	bool by_thread = gathering->by_thread;
	const struct task *task = track->task;
	size_t earlier = task ? task->former.count : 0;
	bool whole = true;
	for (size_t i = 0; whole && i <= earlier; i++) {
		const struct task_def *def = i < earlier ? &task->former.items[i]
					     : task      ? &task->def
							 : NULL;
		int64_t until_ns =
			i < earlier ? (i + 1 < earlier ? def + 1 : &task->def)->exec_ns : FOREVER;
		if (def && !filter_has_comm(&query->filter, def->name))
			continue;
		if (by_thread || gathering->wait)
			map_free(&gathering->index);
		gathering->thread = by_thread ? task : NULL;
		gathering->comm = by_thread && def ? def->name : NULL;
		whole = series_tally(&track->series, MAX(query->from_ns, i ? def->exec_ns : 0),
				     MIN(query->to_ns, until_ns), add_tally, gathering);
	}
	return whole;
}

static bool add_if_so_many_run(const struct census *census, const struct track *track,
			       const struct row *row)
{
	struct gathering *gathering = census->user;
	gathering->thread = gathering->by_thread ? track->task : NULL;
	gathering->comm = gathering->thread ? track->task->def.name : NULL;
	return (int64_t)census->running != gathering->query->filter.running ||
	       add_tally(gathering, &(struct tally){ row->stack, row->cpu, row->state, 1,
						     row->value > 0 ? row->value : 0 });
}

/* Those of the event, or with NULL the waits. */
static bool gather_tracks(struct gathering *gathering, const char *event)
{
	struct query any_name = *gathering->query;
	any_name.filter.comms = NULL;
	bool whole = true;
	if (event && any_name.filter.running)
		return census_take(gathering->store, gathering->query,
				   &(struct census){ .event = event,
						     .sampled = add_if_so_many_run,
						     .user = gathering }) == 0;
	VEC_EACH(track, &gathering->store->tracks) {
		gathering->wait = event ? NULL : (*track)->name;
		if (whole && (event ? track_samples_event(*track, event) : track_waits(*track)) &&
		    query_has_track((*track)->task ? &any_name : gathering->query, *track))
			whole = gather_track(gathering, *track);
	}
	return whole;
}

int profile_gather(const struct store *store, const struct query *query, bool by_thread,
		   struct profile *profile)
{
	struct query on_cpu = query_on_cpu(query);
	bool with_waits = query_is_off_cpu(query);
	const struct track *event = profile_event(store, &on_cpu);
	if (!profile_event(store, query))
		return 0;
	if (event && with_waits &&
	    (strcmp(query->event, EVENT_BOTH) != 0 || strcmp(event->unit, "ns") != 0))
		event = NULL;
	profile->event = event && !with_waits ? event->name : query->event;
	profile->clock = event && strcmp(event->unit, "ns") == 0 ? event->name : NULL;
	profile->is_clock = with_waits || profile->clock;
	profile->estimated = (event && event->def.estimated) ||
			     (with_waits && waits_are_estimated(store, query, NULL));
	struct gathering gathering = { store, query, profile, .by_thread = by_thread };
	bool whole = (!event || gather_tracks(&gathering, event->name)) &&
		     (!with_waits || query->filter.running || gather_tracks(&gathering, NULL));
	map_free(&gathering.index);
	return whole ? 0 : -ENOMEM;
}

struct sampled {
	const struct filter *filter;
	double ns;
};

static bool add_weight(void *user, const struct tally *tally)
{
	struct sampled *sum = user;
	if (filter_has_cpu(sum->filter, tally->cpu))
		sum->ns += tally->weight;
	return true;
}

static double sampled_ns(const struct query *query, const struct track *track, const char *event)
{
	struct sampled sum = { &query->filter, 0 };
	if (!track_samples_event(track, event))
		return 0;
	if (!query->filter.cpus)
		return series_totals(&track->series, query->from_ns, query->to_ns).sum;
	series_tally(&track->series, query->from_ns, query->to_ns, add_weight, &sum);
	return sum.ns;
}

/* The total is read only now and then, so it is compared with the samples between two readings. */
static double unsampled_by_total(const struct store *store, const struct query *query,
				 const char *event)
{
	const struct track *total = usage_total_track(store, query);
	struct cursor last = total ? series_at(&total->series, query->to_ns) : (struct cursor){ 0 };
	if (!last.row)
		return 0;
	struct cursor first = series_from(&total->series, query->from_ns);
	struct query inner = *query;
	inner.from_ns =
		first.row->time_ns < query->from_ns ? cursor_end_ns(&first) : first.row->time_ns;
	inner.to_ns = last.row->time_ns;
	double left_ns = (double)usage_by_total(total, inner.from_ns, inner.to_ns).ns;
	VEC_EACH(track, &store->tracks)
		left_ns -= sampled_ns(&inner, *track, event);
	return left_ns;
}

/* Less than one sample's worth is rounding. */
static int add_unsampled(struct profile *profile, const struct task *thread, double ns,
			 double least_ns)
{
	return ns <= least_ns || VEC_PUSH(&profile->stacks,
					  (struct weighed_stack){ thread, UNSAMPLED_STACK, 0, ns,
								  thread ? thread->def.name : NULL,
								  NULL })
		       ? 0
		       : -ENOMEM;
}

/* False if nothing is known of the thread's states. */
static bool unsampled_of_thread(const struct query *query, const struct task *thread,
				const char *event, double *ns)
{
	struct usage usage = query_has_task(query, thread) ? usage_of_thread(query, thread)
							   : (struct usage){ 0 };
	*ns = (double)usage.ns;
	VEC_EACH(track, &thread->tracks)
		*ns -= usage.known ? sampled_ns(query, *track, event) : 0;
	return usage.known;
}

/* Stolen time was never the program's. It is known only for all threads together, and shared out.
 */
static double share_not_stolen(const struct store *store, const struct query *query,
			       const char *event)
{
	struct query all = { .from_ns = query->from_ns, .to_ns = query->to_ns };
	double stolen_ns = (double)(usage_stolen(store, &all).ns - usage_unseen(store, &all).ns);
	double left_ns = 0;
	bool known = false;
	VEC_EACH(task, &store->tasks) {
		double ns = 0;
		known |= stolen_ns > 0 && unsampled_of_thread(&all, *task, event, &ns);
		left_ns += ns;
	}
	if (stolen_ns <= 0)
		return 1;
	left_ns = known ? left_ns : unsampled_by_total(store, &all, event);
	return left_ns > stolen_ns ? 1 - stolen_ns / left_ns : 0;
}

int profile_add_unsampled(const struct store *store, const struct query *query, bool by_thread,
			  struct profile *profile)
{
	if (!profile->clock || query->filter.running || query->filter.dsos ||
	    query->filter.symbols || query->filter.focus)
		return 0;
	double period_ns = profile->samples ? profile->weight / (double)profile->samples : 0;
	double share = share_not_stolen(store, query, profile->clock);
	double left_ns = 0;
	bool known = false;
	int err = 0;
	VEC_EACH(task, &store->tasks) {
		double ns;
		if (err || !unsampled_of_thread(query, *task, profile->clock, &ns))
			continue;
		known = true;
		left_ns += ns;
		if (by_thread)
			err = add_unsampled(profile, *task, ns * share, 0);
	}
	if (!known)
		left_ns = unsampled_by_total(store, query, profile->clock);
	profile->lacks_unsampled = !known && profile->samples && !usage_total_track(store, query);
	double unseen_ns =
		(double)MAX(usage_unseen(store, query).ns - usage_stolen(store, query).ns, 0);
	return err ? err
		   : add_unsampled(profile, NULL,
				   unseen_ns + (known && by_thread ? 0 : left_ns * share),
				   period_ns);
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
				  "filter; the default preset has them.");
	if (profile->truncated * 100 > profile->samples)
		table_note(table,
			   "%" PRId64 " of %" PRId64
			   " stacks are [truncated], so their callers' totals are too low.",
			   profile->truncated, profile->samples);
}

void profile_free(struct profile *profile)
{
	VEC_FREE(&profile->stacks);
}
