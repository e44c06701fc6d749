/* Makes the digests of a series, and merges them with the rows at the edges of a range. */
#include "store/digest.h"

#include "base/map.h"

#define DIGEST_BLOCKS 16
/* A digest with more tallies than this is not worth its memory. */
#define MOST_TALLIES (DIGEST_BLOCKS * BLOCK_ROWS / 3)

static bool tally_rows(const struct series *series, int64_t from_ns, int64_t to_ns,
		       tally_visitor *visit, void *user)
{
	if (to_ns <= from_ns)
		return true;
	for (struct cursor at = series_from(series, from_ns); at.row && at.row->time_ns < to_ns;
	     cursor_next(&at)) {
		const struct row *row = at.row;
		struct tally tally = { row->stack, row->cpu, row->state,
				       .count = row->time_ns >= from_ns &&
						!(row->flags & ROW_RESUMED) };
		if (series->steps) {
			int64_t end_ns = cursor_end_ns(&at);
			tally.weight = (double)(MIN(end_ns, to_ns) - MAX(row->time_ns, from_ns));
		} else if (!isnan(row->value)) {
			tally.weight = row->value;
		}
		if (!visit(user, &tally))
			return false;
	}
	return true;
}

bool series_tally(const struct series *series, int64_t from_ns, int64_t to_ns, tally_visitor *visit,
		  void *user)
{
	VEC_EACH(digest, &series->digests) {
		if (digest->from_ns < from_ns || digest->to_ns > to_ns)
			continue;
		if (!tally_rows(series, from_ns, digest->from_ns, visit, user))
			return false;
		for (size_t i = 0; i < digest->count; i++)
			if (!visit(user, &digest->tallies[i]))
				return false;
		pool_note_read(series->pool);
		from_ns = digest->to_ns;
	}
	return tally_rows(series, from_ns, to_ns, visit, user);
}

struct builder {
	struct map index;
	VEC(struct tally) tallies;
};

static bool merge_tally(void *user, const struct tally *tally)
{
	struct builder *builder = user;
	uint32_t kind = (uint32_t)(uint16_t)tally->cpu << 8 | tally->state;
	struct map_slot *slot = map_insert(&builder->index, pair_key(tally->stack, kind));
	if (!slot)
		return false;
	if (!slot->number) {
		slot->number = builder->tallies.count + 1;
		return slot->number <= MOST_TALLIES && VEC_PUSH(&builder->tallies, *tally);
	}
	builder->tallies.items[slot->number - 1].count += tally->count;
	builder->tallies.items[slot->number - 1].weight += tally->weight;
	return true;
}

/* A digest only saves time, so it is no error if one cannot be made. */
void digest_note_block(struct series *series)
{
	int64_t next_ns = VEC_LAST(&series->blocks)->first_ns;
	if (++series->undigested_blocks < DIGEST_BLOCKS)
		return;
	struct digest digest = { .from_ns = MAX(series->undigested_ns,
						series->blocks.items[0].first_ns),
				 .to_ns = next_ns };
	series->undigested_blocks = 0;
	series->undigested_ns = next_ns;

	struct builder builder = { 0 };
	if (tally_rows(series, digest.from_ns, digest.to_ns, merge_tally, &builder) &&
	    builder.tallies.count && VEC_RESERVE(&series->digests, 1)) {
		digest.count = builder.tallies.count;
		size_t size_bytes = digest.count * sizeof(struct tally);
		digest.tallies = pool_alloc_spillable(series->pool, size_bytes);
		if (digest.tallies) {
			memcpy(digest.tallies, builder.tallies.items, size_bytes);
			series->digests.items[series->digests.count++] = digest;
		}
	}
	map_free(&builder.index);
	VEC_FREE(&builder.tallies);
}

void digest_trim(struct series *series, int64_t before_ns)
{
	size_t stale = 0;
	for (; stale < series->digests.count && series->digests.items[stale].from_ns < before_ns;
	     stale++) {
		const struct digest *digest = &series->digests.items[stale];
		pool_free(series->pool, digest->tallies, digest->count * sizeof(struct tally));
	}
	VEC_REMOVE(&series->digests, 0, stale);
	if (!series->digests.count)
		VEC_FREE(&series->digests);
}
