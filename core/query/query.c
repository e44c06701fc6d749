#include "query/query.h"

#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"
#include "query/splice.h"

const struct view *const views[] = { &view_summary,     &view_findings,
				     &view_hotspots,    &view_processes,
				     &view_threads,     &view_states,
				     &view_cpus,        &view_load,
				     &view_concurrency, &view_locks,
				     &view_holders,     &view_waits,
				     &view_deadlocks,   &view_slices,
				     &view_counters,    &view_series,
				     &view_tracks,      &view_tree,
				     &view_calls,       &view_source,
				     &view_stacks,      &view_events,
				     &view_stat,        &view_metrics,
				     &view_markers,     &view_frames,
				     &view_slow_frames, &view_passes,
				     &view_draws,       &view_shaders,
				     &view_textures,    &view_arrays,
				     &view_facts,       NULL };

int view_find(const char *name, const struct view **out, struct error *error)
{
	struct nearest nearest = { .typed = name };
	for (const struct view *const *view = views; *view; view++) {
		if (strcmp((*view)->name, name) == 0) {
			*out = *view;
			return 0;
		}
		nearest_offer(&nearest, (*view)->name);
	}
	return error_set(
		error, -EUSAGE,
		"unknown view '%s'; the nearest is '%s', and `lanetop list views` has them all",
		name, nearest.best);
}

const char *sort_key_name(enum sort_key key)
{
	static const char *const names[KEY_COUNT] = {
		"comm", "pid", "tid", "dso", "symbol", "line"
	};
	return names[key];
}

bool sort_keys_have(const struct sort_keys *sort, enum sort_key key)
{
	for (size_t i = 0; i < sort->count; i++)
		if (sort->keys[i] == key)
			return true;
	return false;
}

bool sort_keys_have_task(const struct sort_keys *sort)
{
	return sort_keys_have(sort, KEY_COMM) || sort_keys_have(sort, KEY_PID) ||
	       sort_keys_have(sort, KEY_TID);
}

int sort_keys_parse(const char *text, struct sort_keys *sort, struct error *error)
{
	char name[64] = "";
	unsigned seen = 0;
	sort->count = 0;
	while (text_split(&text, ",", name, sizeof(name))) {
		enum sort_key key = 0;
		while (key < KEY_COUNT && strcmp(sort_key_name(key), name) != 0)
			key++;
		if (key == KEY_COUNT)
			break;
		if (!(seen & 1U << key))
			sort->keys[sort->count++] = key;
		seen |= 1U << key;
	}
	if (name[0] || !sort->count)
		return error_set(error, -EUSAGE,
				 "unknown sort key '%s'; use comm, pid, tid, dso, symbol or line",
				 name);
	return 0;
}

struct query query_clip(const struct store *store, const struct query *query)
{
	struct query clipped = *query;
	clipped.from_ns = CLAMP(query->from_ns, store->begin_ns, store->end_ns);
	clipped.to_ns = CLAMP(query->to_ns, clipped.from_ns, store->end_ns);
	return clipped;
}

struct query query_of_threads(const struct query *query)
{
	const struct filter *filter = &query->filter;
	struct query plain = *query;
	plain.filter = (struct filter){ filter->pids, filter->tids, filter->comms,
					.tasks = filter->tasks, .task_count = filter->task_count };
	plain.limit = 0;
	return plain;
}

bool query_is_off_cpu(const struct query *query)
{
	return query->event &&
	       (strcmp(query->event, EVENT_OFF_CPU) == 0 || strcmp(query->event, EVENT_BOTH) == 0);
}

struct query query_on_cpu(const struct query *query)
{
	struct query on_cpu = *query;
	on_cpu.event = query_is_off_cpu(query) ? NULL : query->event;
	return on_cpu;
}

static int run_in_markers(const struct store *store, const struct view *view,
			  const struct query *query, struct table *table)
{
	struct splice splice = { 0 };
	int err = splice_make_of_markers(&splice, store, query, table);
	table->spill = NULL;
	if (!err) {
		query_add_notes(splice.store, view, &splice.query, table);
		err = view->run(splice.store, &splice.query, table);
	}
	splice_restore_moments(&splice, table);
	splice_free(&splice);
	return err;
}

int query_run(const struct store *store, const struct view *view, const struct query *query,
	      struct table *table)
{
	struct query clipped = query_clip(store, query);
	table->view = view->name;
	table->from_ns = clipped.from_ns;
	table->to_ns = clipped.to_ns;
	if (!query->filter.marker)
		query_add_notes(store, view, query, table);
	int err = query->filter.marker ? run_in_markers(store, view, query, table)
				       : view->run(store, &clipped, table);
	if (query->limit)
		table_limit(table, query->limit);
	if (query_is_cancelled(query))
		return -ECANCELED;
	return err || !table->failed ? err : -ENOMEM;
}

const char *state_name(enum state state)
{
	static const char *const names[STATE_COUNT] = { "active",   "running", "runnable",
							"sleeping", "blocked", "unknown" };
	return names[state];
}

bool any_track_has_role(const struct store *store, const char *role)
{
	VEC_EACH(track, &store->tracks)
		if (track_has_role(*track, role))
			return true;
	return false;
}

bool track_is_known(const struct track *track)
{
	if (track_is_bookkeeping(track))
		return true;
	if (track->def.kind == LANETOP_TRACK_SAMPLES)
		return track_has_role(track, LANETOP_ROLE_SAMPLE);
	return track->def.kind == LANETOP_TRACK_SLICES &&
	       (track_has_role(track, LANETOP_ROLE_STATE) ||
		track_has_role(track, LANETOP_ROLE_CPU) ||
		track_has_role(track, LANETOP_ROLE_WAIT) ||
		track_has_role(track, LANETOP_ROLE_LOCK));
}

void query_put_task(struct table *table, const struct task *task)
{
	table_put_if(table, task != NULL, task ? task->def.pid : 0);
	table_put_if(table, task && task_is_thread(task), task ? task->def.tid : 0);
	table_put_text(table, task ? task->def.name : NULL);
}

struct label track_unit(const struct track *track)
{
	struct label unit;
	snprintf(unit.text, sizeof(unit.text), "%.40s%s", track->unit,
		 track->def.kind == LANETOP_TRACK_TOTAL ? "/s" : "");
	return unit;
}

int64_t cpu_frequency_khz(const struct store *store, int cpu, int64_t time_ns)
{
	VEC_EACH(track, &store->cpu_tracks) {
		const struct row *row =
			(*track)->def.cpu == cpu && track_has_role(*track, LANETOP_ROLE_FREQUENCY)
				? series_at(&(*track)->series, time_ns).row
				: NULL;
		if (row && row->value > 0 && row->value < 0x1p62)
			return (int64_t)(row->value / 1000);
	}
	return 0;
}
