/* Writes what a store holds as a recording. */
#include <stdlib.h>

#include "recording/destination.h"
#include "recording/encode.h"
#include "recording/writer.h"

#define MOST_STRETCHES 256 /* of time, each with its own chunks */

static void add_paged(const struct store *store, struct batch *batch)
{
	for (uint32_t id = 1; id && id < pages_end(&store->strings); id++)
		if (*store_string(store, id))
			batch_add_string(batch, id, store_string(store, id));
	for (uint32_t id = 1; id && id < pages_end(&store->modules); id++) {
		const struct module_def *module = pages_find(&store->modules, id);
		if (module && module->id)
			BATCH_ADD(batch, modules, *module);
	}
	for (uint32_t id = 1; id && id < pages_end(&store->locations); id++) {
		struct location location = store_location(store, id);
		if (location.module)
			BATCH_ADD(batch, locations,
				  (struct location_def){ id, location.module, location.offset });
		if (location.name)
			BATCH_ADD(batch, names, (struct name_def){ id, location.name });
	}
	for (uint32_t id = 1; id && id < pages_end(&store->nodes); id++) {
		struct node node = store_node(store, id);
		if (node.location)
			BATCH_ADD(batch, nodes,
				  (struct node_def){ id, node.parent, node.location });
	}
}

static void add_definitions(const struct store *store, struct batch *batch)
{
	add_paged(store, batch);
	VEC_EACH(task, &store->tasks) {
		VEC_EACH(former, &(*task)->former)
			BATCH_ADD(batch, tasks, *former);
		BATCH_ADD(batch, tasks, (*task)->def);
	}
	VEC_EACH(track, &store->tracks)
		BATCH_ADD(batch, tracks, (*track)->def);
	VEC_EACH(gap, &store->gaps)
		BATCH_ADD(batch, gaps, *gap);
	VEC_EACH(note, &store->notes)
		BATCH_ADD(batch, notes, *note);
	VEC_EACH(fact, &store->facts)
		BATCH_ADD(batch, facts, *fact);
}

/* At the store's end it also takes the rows that are ahead of that. */
static void add_rows(const struct store *store, struct cursor *cursors, struct batch *batch)
{
	int64_t until_ns = batch->end_ns < store->end_ns ? batch->end_ns : FOREVER;
	for (size_t i = 0; i < store->tracks.count; i++)
		for (struct cursor *at = &cursors[i]; at->row && at->row->time_ns < until_ns;
		     cursor_next(at))
			BATCH_ADD(batch, rows,
				  (struct track_row){ store->tracks.items[i]->def.id, *at->row });
}

static int write_all(const struct store *store, int64_t from_ns, int64_t to_ns,
		     struct cursor *cursors, struct destination *destination, struct error *error)
{
	struct encoder encoder = { 0 };
	struct batch batch = { .begin_ns = from_ns, .end_ns = from_ns };
	struct buffer out = { 0 };
	int64_t stretch_ns = MAX((to_ns - from_ns) / MOST_STRETCHES, SECOND);
	add_definitions(store, &batch);
	int err = 0;
	for (bool last = false; !err && !last;) {
		batch.end_ns = MIN(batch.end_ns + stretch_ns, to_ns);
		last = batch.end_ns == to_ns;
		add_rows(store, cursors, &batch);
		if (batch.failed || encode_batch(&encoder, &batch, &out) != 0 ||
		    (last && encode_end(&encoder, false, &out) != 0))
			err = error_no_memory(error);
		else
			err = destination_write(destination, out.data, out.size, error);
		batch_clear(&batch);
		buffer_truncate(&out, 0);
	}
	buffer_free(&out);
	batch_free(&batch);
	encoder_free(&encoder);
	return err;
}

int64_t store_save(const struct store *store, int64_t from_ns, int64_t to_ns, const char *path,
		   struct error *error)
{
	from_ns = CLAMP(from_ns, store->begin_ns, store->end_ns);
	to_ns = CLAMP(to_ns, from_ns, store->end_ns);
	struct cursor *cursors = calloc(store->tracks.count + 1, sizeof(*cursors));
	if (!cursors)
		return error_no_memory(error);
	for (size_t i = 0; i < store->tracks.count; i++)
		cursors[i] = series_from(&store->tracks.items[i]->series, from_ns);

	struct destination destination;
	int err = destination_open(&destination, path, error);
	if (!err)
		err = write_all(store, from_ns, to_ns, cursors, &destination, error);
	if (!err)
		err = destination_commit(&destination, error);
	int closing = destination_close(&destination, err ? &(struct error){ 0 } : error);
	free(cursors);
	return err ? err : closing ? closing : (int64_t)destination.size_bytes;
}
