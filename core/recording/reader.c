/* Applies the chunks of a recording to a new store, and describes any damage in notes. */
#include "recording/reader.h"

#include <unistd.h>

#include "base/units.h"
#include "recording/decode.h"
#include "recording/index.h"
#include "store/apply.h"

/* A row can be written to the file this much later than its own time. */
#define LATE_ROWS_NS (5 * SECOND)

struct reading {
	const struct reader_options *options;
	struct store *store;
	struct index index;
	struct decoder decoder;
	struct buffer payload;
	struct batch batch;
	bool is_partial; /* only the range in `options` is loaded */

	uint32_t next_number[CHUNK_END];
	int64_t done_bytes;
	size_t damaged, missing_definitions;
	uint32_t definitions_seen; /* one more than the highest number among their headers */
	int64_t first_damaged;
};

static int read_payload(struct reading *reading, const struct placed_chunk *placed)
{
	const struct chunk *chunk = &placed->chunk;
	buffer_truncate(&reading->payload, 0);
	char *payload = buffer_extend(&reading->payload, chunk->packed_bytes);
	if (!payload)
		return -ENOMEM;
	ssize_t got = pread(reading->index.fd, payload, chunk->packed_bytes, placed->offset);
	return got == chunk->packed_bytes && chunk_has_payload(chunk, payload) ? 0 : -EBADMSG;
}

/* Marks missing time. A step that was open may have changed in that time, so it is ended. */
static void add_hole(struct reading *reading, int64_t until_ns)
{
	struct store *store = reading->store;
	SCOPED(batch_free) struct batch hole = { 0 };
	uint32_t id = store->gaps.count ? VEC_LAST(&store->gaps)->id + 1 : 1;
	BATCH_ADD(&hole, gaps,
		  (struct gap){ id, GAP_DAMAGED, .from_ns = store->end_ns,
				.to_ns = MAX(until_ns, store->end_ns) });
	VEC_EACH(track, &store->tracks)
		if ((*track)->series.steps && (*track)->series.blocks.count)
			batch_add_row(&hole, (*track)->def.id, &ROW_HOLE(store->end_ns), NULL);
	store_apply(store, &hole);
}

/* Of the rows before the range, only the last row of each track matters. */
static void drop_early_rows(struct batch *batch, int64_t from_ns)
{
	VEC_KEEP_IF(row, &batch->rows,
		    row == VEC_LAST(&batch->rows) || row[1].track != row->track ||
			    row[1].row.time_ns >= from_ns);
}

static void apply_chunk(struct reading *reading, const struct chunk *chunk)
{
	bool follows = chunk->number == reading->next_number[chunk->kind];
	reading->next_number[chunk->kind] = chunk->number + 1;
	if (chunk->kind == CHUNK_DEFINITIONS) {
		reading->missing_definitions += !follows;
	} else {
		bool begins_later = chunk->from_ns > reading->store->end_ns;
		if (!follows)
			add_hole(reading, begins_later ? chunk->from_ns : chunk->to_ns);
		reading->batch.begin_ns = chunk->number ? 0 : chunk->from_ns;
		reading->batch.end_ns = chunk->to_ns;
	}
	if (reading->is_partial)
		drop_early_rows(&reading->batch, reading->options->from_ns);
	store_apply(reading->store, &reading->batch);
}

static int load_chunk(struct reading *reading, const struct placed_chunk *placed)
{
	const struct chunk *chunk = &placed->chunk;
	bool is_copy = chunk->number < reading->next_number[chunk->kind];
	bool is_past_range = reading->is_partial && chunk->kind == CHUNK_ROWS &&
			     chunk->from_ns - LATE_ROWS_NS > reading->options->to_ns;
	if (chunk->kind == CHUNK_DEFINITIONS)
		reading->definitions_seen = chunk->number + 1;
	batch_clear(&reading->batch);
	int err = is_past_range ? 0 : read_payload(reading, placed);
	if (!err && !is_copy && !is_past_range)
		err = decode_chunk(&reading->decoder, chunk, reading->payload.data,
				   &reading->batch);
	if (err == -EBADMSG && !reading->damaged++)
		reading->first_damaged = placed->offset - (int64_t)sizeof(*chunk);
	if (!err && !is_copy)
		apply_chunk(reading, chunk);
	return err == -EBADMSG ? 0 : err;
}

static void describe_damage(struct reading *reading, const struct chunk *end)
{
	struct store *store = reading->store;
	const struct index *index = &reading->index;
	if (end && end->to_ns > store->end_ns) {
		add_hole(reading, end->to_ns);
		store_apply(store, &(struct batch){ .end_ns = end->to_ns });
	}
	reading->missing_definitions +=
		reading->next_number[CHUNK_DEFINITIONS] != reading->definitions_seen;
	bool has_loss = reading->missing_definitions;
	VEC_EACH(gap, &store->gaps)
		has_loss |= gap->kind == GAP_DAMAGED;
	if (reading->damaged || index->skipped_bytes)
		store_add_note(store,
			       "The file is damaged at byte %" PRId64
			       ", %s; copy it again if you can.",
			       reading->damaged ? reading->first_damaged : index->first_skipped,
			       has_loss ? "and everything that is still valid is shown"
					: "but nothing that it recorded is missing");
	if (reading->missing_definitions)
		store_add_note(store, "Definitions are missing from the file, so some functions "
				      "are [unknown] and some threads are left out.");
	if (!end)
		store_add_note(
			store,
			"The recording is cut short%s, so everything after %s is missing: lanetop "
			"was killed or is still recording, the disk was full, or the copy "
			"is incomplete.",
			index->cut ? " inside a chunk" : "", format_moment(store->end_ns, MS).text);
	else if (end->rows)
		store_add_note(store, "The recording ends at %s, where it reached its size limit.",
			       format_moment(store->end_ns, MS).text);
}

static int load_chunks(struct reading *reading, const char *path, struct error *error)
{
	const struct reader_options *options = reading->options;
	struct store *store = reading->store;
	const struct chunk *end = NULL;
	uint64_t rows = 0;
	VEC_EACH(placed, &reading->index.chunks)
		rows += placed->chunk.rows;
	reading->is_partial = rows * sizeof(struct row) > options->limit_bytes / 2 &&
			      (options->from_ns || options->to_ns != FOREVER);

	VEC_EACH(placed, &reading->index.chunks) {
		uint32_t kind = placed->chunk.kind;
		end = kind == CHUNK_END ? &placed->chunk : end;
		bool has_records = kind == CHUNK_DEFINITIONS || kind == CHUNK_ROWS;
		if ((has_records && load_chunk(reading, placed) != 0) || store->incomplete)
			return error_set(error, -ENOMEM,
					 "memory ran out while loading %s; choose a part with "
					 "--from and --to",
					 path);
		if (store->pool.spill_error)
			return error_set(error, store->pool.spill_error,
					 "%s is too large for memory_limit, and a temporary file "
					 "cannot hold the rest (%s); choose a part with --from and "
					 "--to, or set TMPDIR",
					 path, strerror(-store->pool.spill_error));
		reading->done_bytes += (int64_t)sizeof(placed->chunk) + placed->chunk.packed_bytes;
		if (options->progress)
			options->progress(options->user, reading->done_bytes,
					  reading->index.size_bytes);
	}
	describe_damage(reading, end);
	store->is_from_file = true;
	if (reading->is_partial) {
		store->begin_ns = CLAMP(options->from_ns, store->begin_ns, store->end_ns);
		store->end_ns = CLAMP(options->to_ns, store->begin_ns, store->end_ns);
	}
	return 0;
}

int reader_load(int fd, const char *path, const struct reader_options *options, struct store **out,
		struct error *error)
{
	struct reading reading = { .options = options };
	struct store_options keep_all = { options->limit_bytes, .keep_all = true,
					  .demangle = options->demangle };
	int err = index_read(&reading.index, fd, path, error);
	if (!err && store_new(&keep_all, &reading.store) != 0)
		err = error_no_memory(error);
	if (!err)
		err = load_chunks(&reading, path, error);
	VEC_FREE(&reading.index.chunks);
	decoder_free(&reading.decoder);
	buffer_free(&reading.payload);
	batch_free(&reading.batch);
	if (err)
		store_free(reading.store);
	else
		*out = reading.store;
	return err;
}
