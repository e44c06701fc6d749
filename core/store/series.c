/* Appends rows to a series, trims its oldest rows, and searches it by time. */
#include "store/series.h"

#define NEAR_ROWS 16 /* Up to this many steps are faster than a binary search. */

/* Returns the running totals after a block's first `count` rows. The last ends at next_ns. */
static struct totals totals_after(const struct series *series, const struct block *block,
				  size_t count, int64_t next_ns)
{
	struct totals totals = block->before;
	for (size_t i = 0; i < count; i++) {
		const struct row *row = &block->rows[i];
		int64_t end_ns = i + 1 < count ? row[1].time_ns : next_ns;
		int64_t length_ns = series->steps ? end_ns - row->time_ns : 0;
		totals.ns[row->state] += length_ns;
		totals.count[row->state] += !(row->flags & ROW_RESUMED);
		totals.truncated += (row->flags & ROW_TRUNCATED) != 0;
		if (!isnan(row->value))
			totals.sum += series->steps ? row->value * (double)length_ns : row->value;
	}
	return totals;
}

static void seal_block(struct series *series, struct block *block, int64_t next_ns)
{
	double min = INFINITY;
	double max = -INFINITY;
	for (size_t i = 0; i < block->count; i++) {
		const struct row *row = &block->rows[i];
		if (series->steps &&
		    row->time_ns == (i + 1 < block->count ? row[1].time_ns : next_ns))
			continue;
		min = row->value < min ? row->value : min;
		max = row->value > max ? row->value : max;
	}
	block->min = min <= max ? min : NAN;
	block->max = min <= max ? max : NAN;
	block->rows = pool_spill(series->pool, block->rows, block->capacity * sizeof(struct row));
	block->annotations = pool_spill(series->pool, block->annotations, block->annotation_bytes);
}

static int add_block(struct series *series, int64_t first_ns)
{
	size_t index_bytes = VEC_BYTES(&series->blocks);
	if (!VEC_RESERVE(&series->blocks, 1))
		return -ENOMEM;
	series->pool->bytes += VEC_BYTES(&series->blocks) - index_bytes;

	/* Blocks start larger as the track grows, since a busy track is likely to fill them. */
	struct block block = { .first_ns = first_ns,
			       .capacity = (uint16_t)(4U << 2 * MIN(series->blocks.count, 3U)) };
	block.rows = pool_alloc(series->pool, block.capacity * sizeof(struct row));
	if (!block.rows)
		return -ENOMEM;
	if (series->blocks.count) {
		struct block *full = VEC_LAST(&series->blocks);
		block.before = totals_after(series, full, full->count, first_ns);
		seal_block(series, full, first_ns);
	}
	series->blocks.items[series->blocks.count++] = block;
	return 0;
}

static int grow_block(struct series *series, struct block *block)
{
	uint16_t capacity = MIN(block->capacity * 2, BLOCK_ROWS);
	struct row *rows = pool_resize(series->pool, block->rows, block->capacity * sizeof(*rows),
				       capacity * sizeof(*rows));
	if (!rows)
		return -ENOMEM;
	block->rows = rows;
	block->capacity = capacity;
	return 0;
}

static int append_list(struct series *series, struct block *block, const char *list)
{
	size_t list_bytes = packed_list_bytes(list);
	char *lists = pool_resize(series->pool, block->annotations, block->annotation_bytes,
				  block->annotation_bytes + list_bytes);
	if (!lists)
		return -ENOMEM;
	memcpy(lists + block->annotation_bytes, list, list_bytes);
	block->annotations = lists;
	block->annotation_bytes += (uint32_t)list_bytes;
	block->rows[block->count - 1].flags |= ROW_ANNOTATED;
	return 0;
}

/* Returns how many bytes of a block's annotations belong to the rows before `end`. */
static size_t list_bytes_before(const struct block *block, const struct row *end)
{
	size_t at = 0;
	for (const struct row *row = block->rows; row < end; row++)
		at += row->flags & ROW_ANNOTATED ? packed_list_bytes(block->annotations + at) : 0;
	return at;
}

/* This is rare, and inlining it would make every call of series_append save more registers. */
static __attribute__((noinline)) int make_room(struct series *series, int64_t time_ns)
{
	struct block *block = series->blocks.count ? VEC_LAST(&series->blocks) : NULL;
	return block && block->count < BLOCK_ROWS ? grow_block(series, block)
						  : add_block(series, time_ns);
}

int series_append(struct series *series, const struct row *row, uint8_t flags, const char *list)
{
	struct block *block = series->blocks.count ? VEC_LAST(&series->blocks) : NULL;
	const struct row *last = block ? &block->rows[block->count - 1] : NULL;
	int64_t time_ns = last ? MAX(row->time_ns, last->time_ns) : row->time_ns;
	/* A step that lasts no time, and is only a hole or a resumed slice, is overwritten. */
	bool overwrites = last && series->steps && last->time_ns == time_ns &&
			  (last->state == STATE_NONE || last->flags & ROW_RESUMED) &&
			  !(last->flags & (ROW_ANNOTATED | ROW_UNFINISHED));
	if (!overwrites && (!block || block->count == block->capacity) &&
	    make_room(series, time_ns) != 0)
		return -ENOMEM;

	block = VEC_LAST(&series->blocks);
	block->count += !overwrites;
	/* The row is changed after it is copied, since copying a struct just changed stalls a CPU.
	 */
	struct row *copy = &block->rows[block->count - 1];
	*copy = series->newest = *row;
	copy->time_ns = series->newest.time_ns = time_ns;
	copy->flags = flags;
	if (isinf(row->value))
		copy->value = series->newest.value = NAN;
	return list ? append_list(series, block, list) : 0;
}

static void drop_blocks(struct series *series, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct block *block = &series->blocks.items[i];
		pool_free(series->pool, block->rows, block->capacity * sizeof(struct row));
		pool_free(series->pool, block->annotations, block->annotation_bytes);
	}
	VEC_REMOVE(&series->blocks, 0, count);
}

void series_trim(struct series *series, int64_t before_ns)
{
	/*
	 * The last row before that time stays, because it is the step that is then in force. For
	 * the same reason, a series never becomes empty.
	 */
	struct cursor keep = series_at(series, before_ns - 1);
	if (!keep.row)
		return;
	drop_blocks(series, keep.block);

	struct block *block = series->blocks.items;
	size_t stale = (size_t)(keep.row - block->rows);
	/* Rows that lie in the spill file cannot be shrunk. */
	if (!stale || series->pool->segments.count)
		return;
	size_t stale_bytes = list_bytes_before(block, keep.row);
	if (stale_bytes) {
		size_t kept_bytes = block->annotation_bytes - stale_bytes;
		memmove(block->annotations, block->annotations + stale_bytes, kept_bytes);
		block->annotations = pool_resize(series->pool, block->annotations,
						 block->annotation_bytes, kept_bytes);
		block->annotation_bytes = (uint32_t)kept_bytes;
	}
	block->first_ns = keep.row->time_ns;
	block->before = totals_after(series, block, stale, block->first_ns);
	block->count -= (uint16_t)stale;
	memmove(block->rows, keep.row, block->count * sizeof(struct row));
	block->rows = pool_resize(series->pool, block->rows, block->capacity * sizeof(struct row),
				  block->count * sizeof(struct row));
	block->capacity = block->count;
}

void series_free(struct series *series)
{
	drop_blocks(series, series->blocks.count);
	series->pool->bytes -= VEC_BYTES(&series->blocks);
	VEC_FREE(&series->blocks);
}

/* Returns how many blocks begin at or before a time. */
static size_t blocks_up_to(const struct series *series, int64_t time_ns)
{
	return BISECT(i, series->blocks.count, series->blocks.items[i].first_ns <= time_ns);
}

const char *series_annotations(const struct series *series, const struct row *row)
{
	/* Rows of one time can fill several blocks, so the search may have to go back. */
	for (size_t i = row->flags & ROW_ANNOTATED ? blocks_up_to(series, row->time_ns) : 0; i--;) {
		const struct block *block = &series->blocks.items[i];
		if ((uintptr_t)row - (uintptr_t)block->rows < block->count * sizeof(*row))
			return block->annotations + list_bytes_before(block, row);
	}
	return NULL;
}

struct cursor series_at(const struct series *series, int64_t time_ns)
{
	size_t blocks = blocks_up_to(series, time_ns);
	if (!blocks)
		return (struct cursor){ .series = series };

	const struct block *block = &series->blocks.items[blocks - 1];
	size_t rows = BISECT(i, block->count, block->rows[i].time_ns <= time_ns);
	return (struct cursor){ series, &block->rows[rows - 1], blocks - 1 };
}

struct cursor series_from(const struct series *series, int64_t time_ns)
{
	struct cursor cursor = series_at(series, time_ns - 1);
	if (!cursor.row)
		cursor.row = series->blocks.count ? series->blocks.items[0].rows : NULL;
	else if (!series->steps || cursor_end_ns(&cursor) == time_ns)
		cursor_next(&cursor);
	return cursor;
}

void cursor_seek(struct cursor *cursor, const struct series *series, int64_t time_ns)
{
	bool is_before = cursor->series == series && cursor->row && cursor->row->time_ns <= time_ns;
	for (int rows = 0; is_before && cursor->row && rows < NEAR_ROWS;
	     rows++, cursor_next(cursor))
		if (cursor_end_ns(cursor) > time_ns)
			return;
	*cursor = series_at(series, time_ns);
}

void cursor_previous(struct cursor *cursor)
{
	const struct block *block = &cursor->series->blocks.items[cursor->block];
	if (cursor->row > block->rows)
		cursor->row--;
	else
		cursor->row = cursor->block-- ? &block[-1].rows[block[-1].count - 1] : NULL;
}

/* Returns the running totals of everything before a time. */
static struct totals totals_at(const struct series *series, int64_t time_ns)
{
	struct cursor last = series_at(series, time_ns - 1);
	const struct block *block = &series->blocks.items[last.block];
	return totals_after(series, block, last.row ? (size_t)(last.row - block->rows) + 1 : 0,
			    time_ns);
}

/* Returns the totals of a stretch that lies after all rows. */
static struct totals totals_of_newest(const struct series *series, int64_t length_ns)
{
	struct totals totals = { 0 };
	if (!series->steps)
		return totals;
	totals.ns[series->newest.state] = length_ns;
	totals.sum = isnan(series->newest.value) ? 0 : series->newest.value * (double)length_ns;
	return totals;
}

struct totals series_totals(const struct series *series, int64_t from_ns, int64_t to_ns)
{
	if (!series->blocks.count || to_ns <= from_ns)
		return (struct totals){ 0 };
	if (series_ends_before(series, from_ns))
		return totals_of_newest(series, to_ns - from_ns);
	struct totals before = totals_at(series, from_ns);
	struct totals totals = totals_at(series, to_ns);
	for (int state = 0; state < STATE_COUNT; state++) {
		totals.ns[state] -= before.ns[state];
		totals.count[state] -= before.count[state];
	}
	totals.truncated -= before.truncated;
	totals.sum -= before.sum;
	return totals;
}

void series_extremes(const struct series *series, int64_t from_ns, int64_t to_ns, double *min,
		     double *max)
{
	*min = *max = NAN;
	struct cursor at = series_from(series, from_ns);
	for (; from_ns < to_ns && at.row && at.row->time_ns < to_ns; cursor_next(&at)) {
		const struct block *block = &series->blocks.items[at.block];
		bool whole = at.row == block->rows && at.block > 0 &&
			     at.block + 1 < series->blocks.count && block[1].first_ns < to_ns;
		if (!whole && series->steps && cursor_end_ns(&at) == at.row->time_ns)
			continue;
		*min = fmin(*min, whole ? block->min : at.row->value);
		*max = fmax(*max, whole ? block->max : at.row->value);
		if (whole)
			at.row = &block->rows[block->count - 1];
	}
}
