/* Says in words what a table's figures lack. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "query/usage.h"

static bool has_role(const char *roles, const char *role)
{
	return !roles || text_list_has(roles, ",", role);
}

static bool concerns(const struct store *store, const struct gap *gap, const char *roles,
		     struct map *by_source)
{
	if (!roles || (!gap->source && !gap->track))
		return true;
	if (gap->track) {
		const struct track *track = map_pointer(&store->tracks_by_id, gap->track);
		return track && has_role(roles, track->role);
	}
	struct map_slot *slot = map_insert(by_source, gap->source);
	if (slot && !slot->number) {
		slot->number = 1;
		VEC_EACH(track, &store->tracks)
			if (slot->number == 1 && (*track)->def.source == gap->source &&
			    has_role(roles, (*track)->role))
				slot->number = 2;
	}
	return !slot || slot->number == 2;
}

/* Shared out by time, and so that neighbouring ranges add up to the whole. */
static int64_t lost_before(const struct gap *gap, int64_t time_ns)
{
	if (time_ns <= gap->from_ns || time_ns >= gap->to_ns)
		return time_ns > gap->from_ns ? gap->count : 0;
	return (int64_t)((double)gap->count * (double)(time_ns - gap->from_ns) /
			 (double)(gap->to_ns - gap->from_ns));
}

struct losses query_losses(const struct store *store, const struct query *query, const char *roles)
{
	struct losses losses = { 0 };
	struct map by_source = { 0 };
	int64_t counted_ns[GAP_KIND_COUNT] = { 0 };
	/* A loss is noticed a moment after the run's end, so the last range takes the rest. */
	int64_t to_ns = query->to_ns < store->end_ns ? query->to_ns : FOREVER;
	VEC_EACH(gap, &store->gaps) {
		bool overlaps = gap->from_ns < query->to_ns &&
				(gap->to_ns > query->from_ns ||
				 (gap->count && gap->from_ns == query->from_ns));
		if (!overlaps || !concerns(store, gap, roles, &by_source))
			continue;
		losses.any[gap->kind] = true;
		losses.count[gap->kind] +=
			lost_before(gap, to_ns) - lost_before(gap, query->from_ns);
		losses.split |= gap->count && (gap->from_ns < query->from_ns || gap->to_ns > to_ns);
		int64_t start_ns = MAX(MAX(gap->from_ns, query->from_ns), counted_ns[gap->kind]);
		counted_ns[gap->kind] = MAX(start_ns, MIN(gap->to_ns, query->to_ns));
		losses.ns[gap->kind] += counted_ns[gap->kind] - start_ns;
	}
	map_free(&by_source);
	return losses;
}

int64_t query_collected_ns(const struct store *store, int64_t from_ns, int64_t to_ns,
			   const char *roles)
{
	struct losses losses =
		query_losses(store, &(struct query){ .from_ns = from_ns, .to_ns = to_ns }, roles);
	return MAX(to_ns - from_ns - losses.ns[GAP_NOT_COLLECTED] - losses.ns[GAP_DAMAGED], 0);
}

bool states_were_lost(const struct store *store, const struct query *query, struct table *table)
{
	if (!any_track_has_role(store, LANETOP_ROLE_STATE) && store->tasks.count &&
	    !*store_fact(store, FACT_RECORDER))
		table_note(
			table,
			"No plugin followed thread states in this run; the default preset does.");
	return query_losses(store, query, LANETOP_ROLE_STATE).any[GAP_LOST_EVENTS];
}

static void note_losses(const struct store *store, const struct losses *losses, struct table *table)
{
	const char *recorder = store_fact(store, FACT_RECORDER);
	if (*recorder && (losses->any[GAP_LOST_SAMPLES] || losses->any[GAP_LOST_EVENTS]))
		table_note(table,
			   "%s lost records here, so figures are too low; record at a lower rate, "
			   "or with a larger buffer (-m).",
			   recorder);
	if (!*recorder && losses->any[GAP_LOST_SAMPLES])
		table_note(table,
			   "%" PRId64
			   " samples were lost while lanetop was stopped or could not keep up; "
			   "lower -f, or copy less with --call-graph dwarf,8192.",
			   losses->count[GAP_LOST_SAMPLES]);
	if (!*recorder && losses->any[GAP_LOST_EVENTS])
		table_note(table,
			   "%" PRId64 " events were lost, so %s of this range is not fully known; "
			   "profile fewer threads, or leave a CPU free for lanetop.",
			   losses->count[GAP_LOST_EVENTS],
			   format_duration(losses->ns[GAP_LOST_EVENTS]).text);
	if (losses->any[GAP_DAMAGED])
		table_note(table,
			   "%s of this range is missing from the file: it is damaged there, or the "
			   "disk could not keep up.",
			   format_duration(losses->ns[GAP_DAMAGED]).text);
	if (losses->ns[GAP_NOT_COLLECTED])
		table_note(table,
			   "%s of this range was not collected by one plugin or more, and is "
			   "missing from their figures.",
			   format_duration(losses->ns[GAP_NOT_COLLECTED]).text);
}

static void note_stolen(const struct store *store, const struct query *query, struct table *table)
{
	int64_t stolen_ns = usage_stolen(store, query).ns - usage_unseen(store, query).ns;
	int64_t used_ns = usage_by_total(usage_find_track(store, LANETOP_ROLE_CPU_TIME),
					 query->from_ns, query->to_ns)
				  .ns;
	if (stolen_ns > 10 * MS && stolen_ns > used_ns / 50)
		table_note(table,
			   "The hypervisor took about %s of the time that threads were running; "
			   "running times include it, and hotspots do not.",
			   format_duration(stolen_ns).text);
}

static void note_filters(const struct view *view, const struct filter *filter, struct table *table)
{
	const struct {
		unsigned kind;
		bool given;
		const char *flag;
	} filters[] = {
		{ FILTER_TASKS, filter->pids, "--pids" },
		{ FILTER_TASKS, filter->tids, "--tids" },
		{ FILTER_TASKS, filter->comms, "--comms" },
		{ FILTER_CODE, filter->dsos, "--dsos" },
		{ FILTER_CODE, filter->symbols, "--symbols" },
		{ FILTER_CODE, filter->focus, "--focus" },
		{ FILTER_OBJECTS, filter->objects, "--objects" },
		{ FILTER_RUNNING, filter->running, "--running" },
		{ FILTER_CPUS, filter->cpus, "--cpu" },
		{ FILTER_PERCENT, filter->percent_limit > 0, "--percent-limit" },
	};
	for (size_t i = 0; i < COUNT_OF(filters); i++)
		if (filters[i].given && !(view->filters & filters[i].kind))
			table_note(table, "The %s view cannot apply %s, and is not filtered by it.",
				   view->name, filters[i].flag);
}

void query_add_notes(const struct store *store, const struct view *view, const struct query *query,
		     struct table *table)
{
	struct query clipped = query_clip(store, query);
	const char *roles = view->filters & FILTER_RUNNING && query_is_off_cpu(query)
				    ? LANETOP_ROLE_SAMPLE "," LANETOP_ROLE_WAIT
				    : view->roles;
	struct losses losses = query_losses(store, &clipped, roles);
	VEC_EACH(remark, &store->remarks)
		table_note(table, "%s", *remark);
	note_losses(store, &losses, table);
	note_stolen(store, &clipped, table);
	if (store->incomplete)
		table_note(table, "Memory ran out, and some records are missing; free some, or "
				  "lower memory_limit.");
	if (query->from_ns < store->begin_ns && store->pool.spill_error)
		table_note(table,
			   "The time before %s was dropped, since no temporary file could hold it "
			   "(%s); set TMPDIR, or raise memory_limit.",
			   format_moment(store->begin_ns, MS).text,
			   strerror(-store->pool.spill_error));
	else if (query->from_ns < store->begin_ns && store->is_from_file)
		table_note(table, "This recording holds its run from %s on.",
			   format_moment(store->begin_ns, MS).text);
	else if (query->from_ns < store->begin_ns)
		table_note(table,
			   "The time before %s is no longer in memory; raise memory_limit to keep "
			   "more.",
			   format_moment(store->begin_ns, MS).text);
	if (query->from_ns && query->from_ns >= store->end_ns)
		table_note(table, "The range starts after the run's end at %s, and is empty.",
			   format_moment(store->end_ns, MS).text);
	VEC_EACH(note, &store->notes)
		if (!note->role ||
		    (strcmp(store_string(store, note->role), LANETOP_ROLE_COUNTERS) == 0
			     ? view == &view_counters
			     : has_role(roles, store_string(store, note->role))))
			table_note(table, "%s", store_string(store, note->text));
	note_filters(view, &query->filter, table);
}
