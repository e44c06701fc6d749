#include "query/splice.h"

#include "base/text.h"
#include "query/losses.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "store/annotation.h"
#include "store/apply.h"

#define BATCH_BYTES (4 * MIB)

static int by_start(const void *left, const void *right)
{
	return ORDER(((const struct stretch *)left)->from_ns,
		     ((const struct stretch *)right)->from_ns);
}

/*
 * Sorts the stretches, cuts them to the range and joins those that overlap. Returns their total
 * length.
 */
static int64_t join_stretches(struct splice *splice, const struct query *query)
{
	size_t kept = 0;
	VEC_SORT(&splice->stretches, by_start);
	VEC_EACH(entry, &splice->stretches) {
		struct stretch stretch = { MAX(entry->from_ns, query->from_ns),
					   MIN(entry->to_ns, query->to_ns), 0 };
		struct stretch *last = kept ? &splice->stretches.items[kept - 1] : NULL;
		stretch.spliced_ns = last ? last->spliced_ns + last->to_ns - last->from_ns : 0;
		if (last && stretch.from_ns <= last->to_ns)
			last->to_ns = MAX(last->to_ns, stretch.to_ns);
		else if (stretch.from_ns < stretch.to_ns)
			splice->stretches.items[kept++] = stretch;
	}
	splice->stretches.count = kept;
	const struct stretch *last = kept ? VEC_LAST(&splice->stretches) : NULL;
	return last ? last->spliced_ns + last->to_ns - last->from_ns : 0;
}

/*
 * The last stretch that starts at or before a time, in the run's time or in the spliced time; or
 * NULL.
 */
static const struct stretch *stretch_at(const struct splice *splice, int64_t time_ns,
					bool is_spliced)
{
	const struct stretch *items = splice->stretches.items;
	size_t started = BISECT(i, splice->stretches.count,
				(is_spliced ? items[i].spliced_ns : items[i].from_ns) <= time_ns);
	return started ? &items[started - 1] : NULL;
}

static int64_t spliced_time(const struct splice *splice, int64_t time_ns)
{
	const struct stretch *stretch = stretch_at(splice, time_ns, false);
	return time_ns == FOREVER ? FOREVER
	       : stretch ? stretch->spliced_ns + MIN(time_ns, stretch->to_ns) - stretch->from_ns
			 : 0;
}

static void add_task(const struct splice *splice, const struct task *task, struct batch *batch)
{
	for (size_t i = 0; i <= task->former.count; i++) {
		struct task_def def = *task_def_after(task, i);
		def.start_ns = spliced_time(splice, def.start_ns);
		def.end_ns = spliced_time(splice, def.end_ns);
		def.exec_ns = spliced_time(splice, def.exec_ns);
		if (def.start_ns < def.end_ns)
			BATCH_ADD(batch, tasks, def);
	}
}

/*
 * A step that was under way when a stretch began is marked as resumed, so that it is not counted as
 * a new one. Waits are the exception. A resumed wait is joined to the row before it, and after a
 * cut that row belongs to another wait.
 */
static void add_row(const struct splice *splice, struct batch *batch, const struct track *track,
		    const struct stretch *stretch, const struct row *original, bool follows_cut)
{
	struct row row = *original;
	if (follows_cut && track_waits(track))
		row.flags &= (uint8_t)~ROW_RESUMED;
	else if (row.time_ns < stretch->from_ns && !track_waits(track))
		row.flags |= ROW_RESUMED;
	row.time_ns = stretch->spliced_ns + MAX(row.time_ns - stretch->from_ns, 0);
	/* Of the sampled stretch before a skipped one, only the spliced part stands in for it. */
	if (!track->task && row.value > 0 && track_has_role(track, ROLE_SKIPPED) &&
	    row.value <= (double)original->time_ns)
		row.value = (double)(row.time_ns -
				     spliced_time(splice, original->time_ns - (int64_t)row.value));
	batch_add_row(batch, track->def.id, &row, NULL);
	/* An annotation in the short form has been copied with the row. */
	if (!(original->flags & ROW_ANNOTATED))
		return;
	struct annotations list = annotations_of(track, original);
	for (struct annotation annotation; annotations_next(&list, &annotation);) {
		if (annotation.type == ANNOTATION_LINK)
			annotation.time_ns = spliced_time(splice, annotation.time_ns);
		annotation_add(batch, track->role, &annotation);
	}
}

/* The kernel's totals of CPU time are read too seldom for a short stretch, so they are left out. */
static void add_track(const struct splice *splice, const struct track *track, struct batch *batch)
{
	struct track_def def = track->def;
	if (text_list_has(LANETOP_ROLE_CPU_TIME "," LANETOP_ROLE_STOLEN "," LANETOP_ROLE_UNSEEN
						"," LANETOP_ROLE_MACHINE_STOLEN
						"," LANETOP_ROLE_SWITCHING,
			  ",", track->role))
		return;
	def.estimated |= def.kind == LANETOP_TRACK_TOTAL;
	BATCH_ADD(batch, tracks, def);
	const struct row *last = NULL;
	const struct row *next = NULL; /* the row after `last` */
	int64_t next_ns = 0;
	VEC_EACH(stretch, &splice->stretches) {
		if (stretch->to_ns <= next_ns)
			continue;
		struct cursor at = series_from(&track->series, stretch->from_ns);
		while (at.row && at.row->time_ns < stretch->to_ns) {
			if (at.row != last)
				add_row(splice, batch, track, stretch, at.row, at.row != next);
			last = at.row;
			cursor_next(&at);
			next = at.row;
		}
		next_ns = at.row ? at.row->time_ns : FOREVER;
		if (batch_bytes(batch) >= BATCH_BYTES) {
			store_apply(splice->store, batch);
			batch_clear(batch);
		}
	}
}

static void add_gap(const struct splice *splice, struct gap gap, struct batch *batch)
{
	double length_ns = (double)(gap.to_ns - gap.from_ns);
	gap.from_ns = spliced_time(splice, gap.from_ns);
	gap.to_ns = spliced_time(splice, gap.to_ns);
	if (gap.to_ns <= gap.from_ns)
		return;
	gap.count =
		(int64_t)ceil((double)gap.count * (double)(gap.to_ns - gap.from_ns) / length_ns);
	BATCH_ADD(batch, gaps, gap);
}

static void take_query(struct splice *splice, const struct query *query, int64_t length_ns)
{
	splice->query = *query;
	splice->query.from_ns = 0;
	splice->query.to_ns = length_ns;
	splice->query.filter.marker = NULL;
}

bool splice_make(struct splice *splice, const struct store *store, const struct query *query)
{
	struct query clipped = query_clip(store, query);
	SCOPED(batch_free) struct batch batch = { .end_ns = join_stretches(splice, &clipped) };
	take_query(splice, query, batch.end_ns);
	if (store_new_borrowing(store, &splice->store) != 0)
		return false;
	VEC_EACH(task, &store->tasks)
		add_task(splice, *task, &batch);
	VEC_EACH(gap, &store->gaps)
		add_gap(splice, *gap, &batch);
	batch.failed |= !VEC_APPEND(&batch.notes, store->notes.items, store->notes.count) ||
			!VEC_APPEND(&batch.facts, store->facts.items, store->facts.count);
	VEC_EACH(track, &store->tracks)
		if (!query_is_cancelled(query))
			add_track(splice, *track, &batch);
	store_apply(splice->store, &batch);
	VEC_EACH(remark, &store->remarks)
		store_add_note(splice->store, "%s", *remark);
	return !splice->store->incomplete;
}

void splice_make_of_markers(struct splice *splice, const struct store *store,
			    const struct query *query, struct table *table)
{
	struct query clipped = query_clip(store, query);
	const char *name = query->filter.marker;
	VEC_EACH(track, &store->tracks) {
		if (splice->store || (*track)->def.kind != LANETOP_TRACK_SLICES ||
		    !track_has_role(*track, LANETOP_ROLE_MARKER))
			continue;
		EACH_IN_RANGE(at, *track, &clipped)
			if (at.row->state != STATE_NONE &&
			    strcmp(store_string(store, at.row->label), name) == 0) {
				struct stretch stretch = { at.row->time_ns, cursor_end_ns(&at), 0 };
				table->failed |= !VEC_PUSH(&splice->stretches, stretch);
			}
	}
	if (splice->store)
		take_query(splice, query, splice->query.to_ns);
	else
		table->failed |= !splice_make(splice, store, query);
	if (splice->stretches.count)
		table_note(
			table,
			"Only the time inside '%s' counts, for every thread: %s, in %zu stretches.",
			name, format_duration(splice->query.to_ns).text, splice->stretches.count);
	else
		table_note(table,
			   "No slice in this range is named '%s'; the markers view has the names.",
			   name);
	if (query_lost_events(store, &clipped, LANETOP_ROLE_MARKER))
		table_note(table, "Markers were lost, so some of that time is missing.");
}

void splice_restore_moments(const struct splice *splice, struct table *table)
{
	VEC_EACH(column, &table->columns)
		for (size_t row = 0; column->type == COLUMN_MOMENT && row < table->row_count;
		     row++) {
			int64_t *moment = (void *)((char *)table_row(table, row) + column->offset);
			const struct stretch *stretch = stretch_at(splice, *moment, true);
			*moment += stretch ? stretch->from_ns - stretch->spliced_ns : 0;
		}
}

void splice_free(struct splice *splice)
{
	store_free(splice->store);
	splice->store = NULL;
	VEC_FREE(&splice->stretches);
}
