/* Makes the digests of a series, and merges them with the rows at the edges of a range. */
#include "store/digest.h"

#include "base/map.h"

#define DIGEST_BLOCKS 16
/* A digest with more tallies than this is not worth its memory. */
#define MOST_TALLIES (DIGEST_BLOCKS * BLOCK_ROWS / 3)

/* This is inlined, so that making a digest needs no call for each row. */
static inline __attribute__((always_inline)) bool tally_rows(const struct series *series,
							     int64_t from_ns, int64_t to_ns,
							     tally_visitor *visit, void *user)
{
	if (to_ns <= from_ns)
		return true;
	for (struct cursor at = series_from(series, from_ns); at.row && at.row->time_ns < to_ns;
	     cursor_next(&at)) {
		const struct row *row = at.row;
		bool begins_here = row->time_ns >= from_ns && !(row->flags & ROW_RESUMED);
		struct tally tally = { row->stack, row->cpu, row->state, .count = begins_here };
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

typedef GROUPS(struct tally) tally_sums;

static inline bool merge_tally(void *user, const struct tally *tally)
{
	tally_sums *sums = user;
	uint32_t kind = (uint32_t)(uint16_t)tally->cpu << 8 | tally->state;
	struct tally empty = { tally->stack, tally->cpu, tally->state, 0, 0 };
	struct tally *sum = GROUP_FOR(sums, pair_key(tally->stack, kind), empty);
	if (!sum)
		return false;
	sum->count += tally->count;
	sum->weight += tally->weight;
	return sums->count <= MOST_TALLIES;
}

/* A digest only saves time, so it is no error if one cannot be made. */
void digest_note_block(struct series *series)
{
	if (++series->undigested_blocks < DIGEST_BLOCKS)
		return;
	int64_t from_ns = MAX(series->undigested_ns, series->blocks.items[0].first_ns);
	int64_t to_ns = VEC_LAST(&series->blocks)->first_ns;
	series->undigested_blocks = 0;
	series->undigested_ns = to_ns;

	SCOPED_GROUPS tally_sums sums = { 0 };
	if (!tally_rows(series, from_ns, to_ns, merge_tally, &sums) || !sums.count ||
	    !VEC_RESERVE(&series->digests, 1))
		return;
	struct tally *tallies = pool_alloc_spillable(series->pool, sums.count * sizeof(*tallies));
	if (!tallies)
		return;
	memcpy(tallies, sums.items, sums.count * sizeof(*tallies));
	series->digests.items[series->digests.count++] =
		(struct digest){ from_ns, to_ns, tallies, sums.count };
}

void digest_trim(struct series *series, int64_t before_ns)
{
	const struct digest *digests = series->digests.items;
	size_t stale = BISECT(i, series->digests.count, digests[i].from_ns < before_ns);
	for (size_t i = 0; i < stale; i++)
		pool_free(series->pool, digests[i].tallies,
			  digests[i].count * sizeof(struct tally));
	VEC_REMOVE(&series->digests, 0, stale);
	if (!series->digests.count)
		VEC_FREE(&series->digests);
}
