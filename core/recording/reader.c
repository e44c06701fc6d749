/*
 * Applies the chunks of a recording to a new store, and describes any damage in notes. Decoding and
 * applying are the two stages of a pipeline.
 */
#include "recording/reader.h"

#include <unistd.h>

#include "base/threads/pipeline.h"
#include "base/units.h"
#include "recording/decode.h"
#include "recording/index.h"
#include "store/apply.h"

/* A row can be written to the file this much later than its own time. */
#define LATE_ROWS_NS (5 * SECOND)
#define ROWS_WORTH_A_THREAD 20000

/* A chunk on its way from the file to the store. */
struct decoded_chunk {
	const struct placed_chunk *placed;
	struct batch batch;
	int err;
	bool has_batch; /* It is false for a damaged chunk, a second copy and the end. */
	bool follows;   /* No chunk of its kind is missing just before it. */
};

struct reading {
	const struct reader_options *options;
	struct index index;
	bool is_partial; /* only the range in `options` is loaded */
	struct decoded_chunk slots[PIPELINE_SLOTS];

	/* These belong to the stage that decodes. */
	struct decoder decoder;
	struct buffer payload;
	uint32_t next_number[CHUNK_END];

	/* These belong to the stage that applies. */
	struct store *store;
	const struct chunk *end;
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

/* Of the rows before the range, only the last row of each track matters. */
static void drop_early_rows(struct batch *batch, int64_t from_ns)
{
	VEC_KEEP_IF(row, &batch->rows,
		    row == VEC_LAST(&batch->rows) || row[1].track != row->track ||
			    row[1].row.time_ns >= from_ns);
}

static void read_batch(struct reading *reading, struct decoded_chunk *decoded)
{
	const struct chunk *chunk = &decoded->placed->chunk;
	struct batch *batch = &decoded->batch;
	bool is_copy = chunk->number < reading->next_number[chunk->kind];
	bool is_past_range = reading->is_partial && chunk->kind == CHUNK_ROWS &&
			     chunk->from_ns - LATE_ROWS_NS > reading->options->to_ns;
	batch_clear(batch);
	decoded->err = is_past_range ? 0 : read_payload(reading, decoded->placed);
	if (!decoded->err && !is_copy && !is_past_range)
		decoded->err = decode_chunk(&reading->decoder, chunk, reading->payload.data, batch);
	if (decoded->err || is_copy)
		return;
	decoded->has_batch = true;
	decoded->follows = chunk->number == reading->next_number[chunk->kind];
	reading->next_number[chunk->kind] = chunk->number + 1;
	batch->begin_ns = chunk->kind == CHUNK_ROWS && !chunk->number ? chunk->from_ns : 0;
	batch->end_ns = chunk->kind == CHUNK_ROWS ? chunk->to_ns : 0;
	if (reading->is_partial)
		drop_early_rows(batch, reading->options->from_ns);
}

static void decode_chunks(void *user, struct pipeline *pipeline)
{
	struct reading *reading = user;
	VEC_EACH(placed, &reading->index.chunks) {
		struct decoded_chunk *decoded = &reading->slots[pipeline_slot(pipeline)];
		*decoded = (struct decoded_chunk){ placed, .batch = decoded->batch };
		if (placed->chunk.kind == CHUNK_DEFINITIONS || placed->chunk.kind == CHUNK_ROWS)
			read_batch(reading, decoded);
		if (!pipeline_pass(pipeline))
			return;
	}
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

static void apply_batch(struct reading *reading, const struct decoded_chunk *decoded)
{
	const struct chunk *chunk = &decoded->placed->chunk;
	bool begins_later = chunk->from_ns > reading->store->end_ns;
	if (!decoded->follows && chunk->kind == CHUNK_DEFINITIONS)
		reading->missing_definitions++;
	else if (!decoded->follows)
		add_hole(reading, begins_later ? chunk->from_ns : chunk->to_ns);
	store_apply(reading->store, &decoded->batch);
}

static bool apply_chunk(void *user, size_t slot)
{
	struct reading *reading = user;
	const struct reader_options *options = reading->options;
	const struct decoded_chunk *decoded = &reading->slots[slot];
	const struct chunk *chunk = &decoded->placed->chunk;
	if (chunk->kind == CHUNK_END)
		reading->end = chunk;
	if (chunk->kind == CHUNK_DEFINITIONS)
		reading->definitions_seen = chunk->number + 1;
	if (decoded->err == -EBADMSG && !reading->damaged++)
		reading->first_damaged = decoded->placed->offset - (int64_t)sizeof(*chunk);
	if (decoded->has_batch)
		apply_batch(reading, decoded);
	reading->store->incomplete |= decoded->err == -ENOMEM;
	if (reading->store->incomplete || reading->store->pool.spill_error)
		return false;
	reading->done_bytes += (int64_t)sizeof(*chunk) + chunk->packed_bytes;
	if (options->progress)
		options->progress(options->user, reading->done_bytes, reading->index.size_bytes);
	return true;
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
	uint64_t rows = 0;
	VEC_EACH(placed, &reading->index.chunks)
		rows += placed->chunk.rows;
	reading->is_partial = rows * sizeof(struct row) > options->limit_bytes / 2 &&
			      (options->from_ns || options->to_ns != FOREVER);

	const char *thread_name = rows >= ROWS_WORTH_A_THREAD ? "lanetop-decode" : NULL;
	pipeline_run(&(struct pipeline_stages){ thread_name, decode_chunks, apply_chunk, reading });
	if (store->incomplete)
		return error_set(
			error, -ENOMEM,
			"memory ran out while loading %s; choose a part with --from and --to",
			path);
	if (store->pool.spill_error)
		return error_set(
			error, store->pool.spill_error,
			"%s is too large for memory_limit, and a temporary file cannot hold "
			"the rest (%s); choose a part with --from and --to, or set TMPDIR",
			path, strerror(-store->pool.spill_error));
	describe_damage(reading, reading->end);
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
	for (size_t slot = 0; slot < PIPELINE_SLOTS; slot++)
		batch_free(&reading.slots[slot].batch);
	if (err)
		store_free(reading.store);
	else
		*out = reading.store;
	return err;
}
