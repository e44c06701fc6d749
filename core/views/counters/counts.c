#include "views/counters/counts.h"

#include "base/formula.h"
#include "base/text.h"
#include "query/losses.h"
#include "query/tracks.h"

/* Whether the track counts for one thread or one CPU, and not for the whole target. */
static bool is_placed(const struct track *track)
{
	return track->task || track->def.cpu >= 0;
}

const char *metric_formula(const struct track *metric)
{
	return metric->role + strlen(LANETOP_ROLE_FORMULA);
}

static size_t index_of(const struct counts *counts, const char *name)
{
	size_t index = 0;
	while (index < counts->events.count && strcmp(counts->events.items[index]->name, name) != 0)
		index++;
	return index;
}

static bool names_event(const struct track *track)
{
	return track_has_role(track, LANETOP_ROLE_COUNT) ||
	       track_has_role(track, LANETOP_ROLE_COUNT_ABSENT) ||
	       track_has_role(track, LANETOP_ROLE_COUNT_DENIED);
}

static struct count_place *place_for(struct counts *counts, const struct task *thread, int cpu)
{
	size_t sums = counts->sums.count;
	struct count_place *place =
		GROUP_FOR(&counts->places, pair_key(thread ? thread->def.id : 0, (uint32_t)cpu),
			  (struct count_place){ thread, cpu, 0, sums });
	for (size_t i = 0; place && place->first == sums && i < counts->events.count; i++)
		place = VEC_PUSH(&counts->sums, (struct event_sum){ 0 }) ? place : NULL;
	return place;
}

static bool add_track(struct counts *counts, const struct track *track)
{
	struct totals totals = query_totals(counts->query, track);
	size_t event = index_of(counts, track->name);
	if (!totals_known_ns(&totals))
		return true;
	struct count_place *place =
		place_for(counts, counts->query->per_thread ? track->task : NULL,
			  counts->query->per_cpu ? track->def.cpu : -1);
	if (!place)
		return false;
	double sum = totals.sum / (double)SECOND;
	struct event_sum *sums = counts->sums.items + place->first;
	if (track_has_role(track, LANETOP_ROLE_COUNT_ENABLED)) {
		place->enabled_ns += sum;
	} else if (event < counts->events.count &&
		   track_has_role(track, LANETOP_ROLE_COUNT_MISSED)) {
		sums[event].missed_ns += sum;
	} else if (event < counts->events.count) {
		sums[event].count += sum;
		sums[event].is_known = true;
	}
	return true;
}

static int by_place(const void *left, const void *right)
{
	const struct count_place *a = left;
	const struct count_place *b = right;
	return a->thread != b->thread && a->thread && b->thread
		       ? ORDER(a->thread->def.id, b->thread->def.id)
		       : ORDER(a->cpu, b->cpu);
}

#define ROW struct place_cells

void counts_gather(const struct store *store, const struct query *query, struct counts *counts,
		   struct table *table)
{
	static const struct column of_thread[] = { TASK_COLUMNS };
	static const struct column of_cpu = COLUMN(cpu, INTEGER, COLUMN_KEY);
	table_add_columns(table, sizeof(ROW), of_thread,
			  query->per_thread ? COUNT_OF(of_thread) : 0);
	table_add_columns(table, sizeof(ROW), &of_cpu, query->per_cpu);
	bool has_threads = false;
	bool has_cpus = false;
	VEC_EACH(entry, &store->tracks) {
		const struct track *track = *entry;
		if (names_event(track) && index_of(counts, track->name) == counts->events.count)
			table->failed |= !VEC_PUSH(&counts->events, track);
		if (text_starts_with(track->role, LANETOP_ROLE_FORMULA))
			table->failed |= !VEC_PUSH(&counts->metrics, track);
		has_threads |= names_event(track) && track->task;
		has_cpus |= names_event(track) && track->def.cpu >= 0;
	}
	counts->query = query;

	counts->collected_ns = (double)query_collected_ns(store, query, LANETOP_ROLE_COUNT);
	if (!counts->events.count) {
		table->unmeasured = true;
		table_note(table, "No event was counted in this run; use `lanetop stat`, or "
				  "--preset microarch.");
		return;
	}
	bool wants_threads = query->per_thread || filter_has_tasks(&query->filter);
	bool wants_cpus = query->per_cpu || query->filter.cpus;
	if (wants_threads && !has_threads)
		table_note(table, "No thread was counted by itself, so these are the counts of "
				  "all; collect with --per-thread.");
	if (wants_cpus && !has_cpus)
		table_note(table, "No CPU was counted by itself, so these are the counts of all; "
				  "collect with --per-cpu.");

	bool uses_places = (wants_threads && has_threads) || (wants_cpus && has_cpus);
	VEC_EACH(track, &store->tracks)
		if ((track_has_role(*track, LANETOP_ROLE_COUNT) ||
		     text_starts_with((*track)->role, LANETOP_ROLE_COUNT ".")) &&
		    is_placed(*track) == uses_places &&
		    (!(*track)->task || query_has_task(query, (*track)->task)) &&
		    ((*track)->def.cpu < 0 || filter_has_cpu(&query->filter, (*track)->def.cpu)))
			table->failed |= !add_track(counts, *track);
	table->failed |= !counts->places.count && !uses_places && !place_for(counts, NULL, -1);
	VEC_SORT(&counts->places, by_place);
}

void counts_free(struct counts *counts)
{
	VEC_FREE(&counts->events);
	VEC_FREE(&counts->metrics);
	GROUPS_FREE(&counts->places);
	VEC_FREE(&counts->sums);
}

struct place_cells place_cells(const struct count_place *place)
{
	return (struct place_cells){ task_cells(place->thread),
				     known_if(place->cpu >= 0, place->cpu) };
}

struct evaluation {
	const struct counts *counts;
	const struct count_place *place;
	bool is_scaled;
};

static double value_of(void *user, const char *name)
{
	struct evaluation *evaluation = user;
	const struct counts *counts = evaluation->counts;
	size_t event = index_of(counts, name);
	if (event == counts->events.count)
		return strcmp(name, "time") == 0 ? counts->collected_ns : NAN;
	const struct event_sum *sum = &counts->sums.items[evaluation->place->first + event];
	evaluation->is_scaled |= sum->missed_ns >= 1;
	return sum->is_known ? sum->count : NAN;
}

double counts_evaluate(const struct counts *counts, const struct count_place *place,
		       const struct track *metric, bool *is_scaled)
{
	struct evaluation evaluation = { counts, place, false };
	double value = formula_evaluate(metric_formula(metric), value_of, &evaluation);
	*is_scaled |= evaluation.is_scaled && !isnan(value);
	return value;
}
