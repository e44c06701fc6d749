/*
 * Compresses a run's batches and appends them to a file. The writer has its own thread, so a slow
 * disk does not hold up the run.
 */
#pragma once

#include "base/error.h"
#include "store/batch.h"

struct writer;

enum writer_state {
	WRITER_WRITING,
	WRITER_AT_LIMIT,
	WRITER_FAILED
};

/*
 * Checks that the file can be written. The file gets its name only in writer_start. A limit of 0
 * means no limit.
 */
int writer_new(const char *path, size_t limit_bytes, struct writer **out, struct error *error);
/* Starts the thread, and names the file. Only a failure to name the file is returned here. */
int writer_start(struct writer *writer, struct error *error);
/* Writes the queued batches and the end chunk. Returns the writer's first failure, if any. */
int writer_finish(struct writer *writer, struct error *error);
void writer_free(struct writer *writer);

/*
 * Queues a copy of the batch. If the disk has fallen far behind, the queued rows are dropped, and
 * the file gets a gap. [any thread]
 */
void writer_add(struct writer *writer, const struct batch *batch);

/* These never wait. The descriptor becomes readable when the writer stops. [any thread] */
enum writer_state writer_state(const struct writer *writer);
size_t writer_bytes(const struct writer *writer);
int writer_stopped_fd(const struct writer *writer);
/* After a failure: whether the cause was only that a pipe was closed, and the message. */
bool writer_lost_its_reader(const struct writer *writer);
const char *writer_problem(const struct writer *writer);
