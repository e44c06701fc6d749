/* Writes the batches that extract.c copies out of a store. */
#include "recording/save.h"

#include "recording/destination.h"
#include "recording/encode.h"
#include "store/extract.h"

static int write_range(struct store *store, struct destination *destination, struct saved *saved,
		       struct error *error)
{
	SCOPED(encoder_free) struct encoder encoder = { 0 };
	SCOPED(batch_free) struct batch batch = { 0 };
	SCOPED(buffer_free) struct buffer out = { 0 };
	store_lock_read(store);
	saved->from_ns = encoder.end_ns = CLAMP(saved->from_ns, store->begin_ns, store->end_ns);
	saved->to_ns = CLAMP(saved->to_ns, saved->from_ns, store->end_ns);
	struct extract *extract = extract_new(store, saved->from_ns, saved->to_ns, &batch);
	int err = 0;
	for (;; store_lock_read(store)) {
		bool has_more = extract && extract_next(extract);
		store_unlock(store);

		saved->has_gap |= batch.begin_ns > encoder.end_ns;
		if (!extract || batch.failed || encode_batch(&encoder, &batch, &out) != 0 ||
		    (!has_more && encode_end(&encoder, false, &out) != 0))
			err = error_no_memory(error);
		else
			err = destination_write(destination, out.data, out.size, error);
		if (err || !has_more)
			break;
		batch_clear(&batch);
		buffer_truncate(&out, 0);
	}
	extract_free(extract);
	return err;
}

int recording_save(struct store *store, int64_t from_ns, int64_t to_ns, const char *path,
		   struct saved *saved, struct error *error)
{
	*saved = (struct saved){ .from_ns = from_ns, .to_ns = to_ns };
	struct destination destination;
	int err = destination_open(&destination, path, error);
	if (!err)
		err = write_range(store, &destination, saved, error);
	if (!err)
		err = destination_commit(&destination, error);
	int closing = destination_close(&destination, err ? &(struct error){ 0 } : error);
	saved->size_bytes = destination.size_bytes;
	return err ? err : closing;
}
