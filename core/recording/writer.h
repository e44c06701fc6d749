/* Compresses and appends a run's batches on a thread of its own, so that a slow disk stalls
 * nothing. */
#ifndef RECORDING_WRITER_H
#define RECORDING_WRITER_H

#include "base/error.h"
#include "store/store.h"

#define USUAL_RECORDING "lanetop.data"

struct writer;

enum writer_state {
	WRITER_WRITING,
	WRITER_AT_LIMIT,
	WRITER_FAILED
};

/* Checks that the file can be written. It gets its name at writer_start. A limit of 0 is none. */
int writer_new(const char *path, size_t limit_bytes, struct writer **out, struct error *error);
/* An error here is only about the file's name. */
int writer_start(struct writer *writer, struct error *error);
/* Writes what is left and the end mark. Returns the first failure, if there was one. */
int writer_finish(struct writer *writer, struct error *error);
void writer_free(struct writer *writer);

/* Copies the batch. If the disk has fallen far behind, rows are dropped, and the file has a hole.
 * [any thread] */
void writer_add(struct writer *writer, const struct batch *batch);

/* These do not wait. The descriptor becomes readable when it has stopped writing. [any thread] */
enum writer_state writer_state(const struct writer *writer);
size_t writer_bytes(const struct writer *writer);
int writer_stopped_fd(const struct writer *writer);
/* Once it has failed: whether that is only because a pipe was closed, and why. */
bool writer_lost_its_reader(const struct writer *writer);
const char *writer_problem(const struct writer *writer);

/* save.c: writes a range of a store, and returns the file's size. [holds the read lock] */
int64_t store_save(const struct store *store, int64_t from_ns, int64_t to_ns, const char *path,
		   struct error *error);

#endif
