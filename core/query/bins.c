#include "query/bins.h"

#include "query/skips.h"
#include "query/waiting.h"

static int64_t start_of(const struct bins *bins, size_t index)
{
	return bins->from_ns + (int64_t)index * bins->step_ns;
}

void bins_add_track(struct bins *bins, const struct store *store, const struct track *track)
{
	const struct series *series = &track->series;
	/* This step is in force until next_ns, so the bins before that time need no search. */
	const struct row *held = NULL;
	int64_t next_ns = INT64_MIN;
	const struct track *skips =
		track_waits(track) || track_is_lock(track) ? skips_track(store) : NULL;
	for (size_t i = 0; i < bins->count && series->blocks.count; i++) {
		struct bin *bin = &bins->items[i];
		int64_t from_ns = MAX(start_of(bins, i), store->begin_ns);
		int64_t to_ns = MIN(start_of(bins, i + 1), store->end_ns);
		if (from_ns >= to_ns)
			continue;
		struct lacking lacking =
			skips ? skips_lacking(skips, track, from_ns, to_ns) : (struct lacking){ 0 };
		bin->ns[STATE_ACTIVE] += lacking.ns;
		bin->sum += lacking.sum;
		bin->is_estimated |= lacking.ns > 0;
		if (series->steps && series_ends_before(series, from_ns)) {
			held = &series->newest;
			next_ns = FOREVER;
		}
		if (to_ns > next_ns) {
			struct totals totals = series_totals(series, from_ns, to_ns);
			for (int state = 0; state < STATE_NONE; state++) {
				bin->ns[state] += totals.ns[state];
				bin->count += totals.count[state];
			}
			bin->sum += totals.sum;
			struct cursor at = series_at(series, to_ns - 1);
			held = series->steps ? at.row : NULL;
			next_ns = at.row ? cursor_end_ns(&at) : series->blocks.items[0].first_ns;
		} else if (held && held->state != STATE_NONE) {
			bin->ns[held->state] += to_ns - from_ns;
			bin->sum +=
				isnan(held->value) ? 0 : held->value * (double)(to_ns - from_ns);
		}
	}
}

void bins_add_gaps(struct bins *bins, const struct store *store, const struct track *track,
		   bool is_drawn)
{
	int64_t end_ns = MIN(start_of(bins, bins->count), store->end_ns);
	VEC_EACH(gap, &store->gaps) {
		if (gap->from_ns >= end_ns || gap->to_ns < bins->from_ns ||
		    !gap_covers(gap, track) || (!is_drawn && gap->kind != GAP_LOST_SAMPLES))
			continue;
		size_t first = (size_t)(MAX(gap->from_ns - bins->from_ns, 0) / bins->step_ns);
		for (size_t i = first;
		     i < bins->count && (i == first || start_of(bins, i) < MIN(gap->to_ns, end_ns));
		     i++) {
			struct bin *bin = &bins->items[i];
			bin->lost |= gap->kind != GAP_NOT_COLLECTED;
			if (gap->kind == GAP_NOT_COLLECTED || gap->kind == GAP_DAMAGED)
				bin->not_collected_ns +=
					bins_overlap_ns(bins, store, i, gap->from_ns, gap->to_ns);
		}
	}
}

int64_t bins_overlap_ns(const struct bins *bins, const struct store *store, size_t index,
			int64_t from_ns, int64_t to_ns)
{
	int64_t start_ns = MAX(start_of(bins, index), MAX(from_ns, store->begin_ns));
	int64_t end_ns = MIN(start_of(bins, index + 1), MIN(to_ns, store->end_ns));
	return MAX(end_ns - start_ns, 0);
}
