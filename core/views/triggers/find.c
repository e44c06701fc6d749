/* Looks for the times at which a trigger's condition held. */
#include <fnmatch.h>

#include "base/nearest.h"
#include "query/tracks.h"
#include "views/latency/instances.h"
#include "views/latency/stall_search.h"
#include "views/triggers/trigger.h"

/*
 * A stall is known only once the next poll has been seen, and a rate is dated back to the reading
 * before it. So this much older time is searched again.
 */
#define LATE_NS SECOND

struct search {
	const struct trigger *trigger;
	firing_list *firings;
};

static bool add_if_long(const struct search *search, int64_t from_ns, int64_t to_ns)
{
	return (double)(to_ns - from_ns) <= search->trigger->limit ||
	       VEC_PUSH(search->firings, (struct firing){ from_ns, to_ns, search->trigger,
							  format_duration(to_ns - from_ns) });
}

static bool find_stalls(const struct search *search, const struct store *store,
			const struct query *query)
{
	SCOPED_VEC stall_list stalls = { 0 };
	struct query wider = *query;
	wider.from_ns -= LATE_NS;
	bool ok = stalls_find(store, &wider, &stalls);
	VEC_EACH(stall, &stalls)
		ok = ok && add_if_long(search, stall->from_ns, stall->to_ns);
	return ok;
}

/* A probe's slices are named without the library, and for a USDT pair without the end. */
static bool has_name(const struct trigger *trigger, const char *name)
{
	if (!trigger->name || strcmp(trigger->name, name) == 0 ||
	    fnmatch(trigger->name, name, 0) == 0)
		return true;
	char pattern[PATH_MAX];
	for (const char *at = trigger->name; trigger->is_probe && (at = strchr(at, ':')); at++) {
		snprintf(pattern, sizeof(pattern), "%.*s", (int)strcspn(at + 1, ","), at + 1);
		if (fnmatch(pattern, name, 0) == 0)
			return true;
	}
	return false;
}

static bool take_instance(void *user, const struct instance *instance)
{
	const struct search *search = user;
	return (double)instance->duration_ns <= search->trigger->limit ||
	       !has_name(search->trigger, instance->name) ||
	       add_if_long(search, instance->start_ns, instance->start_ns + instance->duration_ns);
}

static bool is_past(const struct trigger *trigger, double value)
{
	return trigger->is_below ? value < trigger->limit : value > trigger->limit;
}

/* A counter fires when it passes the value, and not again until it has been back. */
static bool find_crossings(const struct search *search, const struct query *query,
			   const struct track *track)
{
	const struct row *before = track_last_known(track, query->from_ns);
	bool was_past = before && is_past(search->trigger, before->value);
	EACH_IN_RANGE(at, track, query) {
		const struct row *row = at.row;
		if (isnan(row->value) || row->time_ns <= query->from_ns)
			continue;
		struct firing firing = { row->time_ns, row->time_ns, search->trigger,
					 label_printf("%g", row->value) };
		if (!was_past && is_past(search->trigger, row->value) &&
		    !VEC_PUSH(search->firings, firing))
			return false;
		was_past = is_past(search->trigger, row->value);
	}
	return true;
}

bool trigger_find(const struct trigger *trigger, const struct store *store,
		  const struct query *query, firing_list *firings)
{
	struct search search = { trigger, firings };
	struct query chosen = *query;
	chosen.of =
		(struct instance_choice){ trigger->kind,
					  trigger->kind == INSTANCES_WAITS ? trigger->name : NULL };
	if (trigger->type == TRIGGER_STALL)
		return find_stalls(&search, store, query);
	if (trigger->type == TRIGGER_INSTANCE)
		return instances_visit(store, &chosen, take_instance, &search);
	chosen.from_ns = query->from_ns > 0 ? query->from_ns - LATE_NS : -1;
	bool ok = true;
	VEC_EACH(track, &store->tracks)
		if (trigger->type == TRIGGER_COUNTER &&
		    query_has_counter(&(struct query){ .to_ns = FOREVER }, *track) &&
		    has_name(trigger, (*track)->name))
			ok = ok && find_crossings(&search, &chosen, *track);
	return ok;
}

int trigger_check_counter(const struct trigger *trigger, const struct store *store,
			  struct error *error)
{
	struct nearest nearest = { .typed = trigger->name };
	if (trigger->type != TRIGGER_COUNTER)
		return 0;
	VEC_EACH(track, &store->tracks) {
		if (!query_has_counter(&(struct query){ .to_ns = FOREVER }, *track))
			continue;
		if (has_name(trigger, (*track)->name))
			return 0;
		nearest_offer(&nearest, (*track)->name);
	}
	return error_set(error, -ENOENT,
			 "no counter is named '%s' so far; the nearest is '%s', and the view "
			 "counters has them all",
			 trigger->name, text_or_empty(nearest.best));
}
