/* Queues a run's batches, and compresses and writes them on a thread of its own. */
#include "recording/writer.h"

#include "base/system.h"
#include "recording/destination.h"
#include "recording/encode.h"

/* Batches come every 100 ms, so this period gives at least one chunk each second. */
#define CHUNK_NS (850 * MS)
/* Until this time each batch is written at once, so that the first stacks soon have names. */
#define EARLY_NS (250 * MS)
#define CHUNK_BYTES_WANTED (100000 * sizeof(struct track_row))
#define MOST_QUEUED_ROWS 1500000
#define MOST_QUEUED_ANNOTATION_BYTES (64 * MIB)
/* This close to the size limit each batch is written by itself, so that little room is wasted. */
#define NEAR_LIMIT_BYTES (256 * KIB)
#define KEPT_FOR_THE_END_BYTES 1024

struct writer {
	struct destination destination;
	struct encoder encoder;
	size_t limit_bytes;
	pthread_t thread;
	bool has_thread;
	int stopped_fd;
	int err;
	struct error problem;
	_Atomic enum writer_state state;

	pthread_mutex_t lock; /* guards all the members below */
	pthread_cond_t changed;
	struct batch queue;
	int64_t taken_ns;
	bool near_limit, quit;
};

static void stop(struct writer *writer, enum writer_state state)
{
	writer->state = state;
	wakeup_signal(writer->stopped_fd);
}

static bool fits(const struct writer *writer, size_t size_bytes)
{
	return !writer->limit_bytes || writer_bytes(writer) + size_bytes <= writer->limit_bytes;
}

/* Writes the encoder's output. `err` is what the encoder returned. */
static void write_out(struct writer *writer, const struct buffer *out, int err)
{
	writer->err = err ? error_no_memory(&writer->problem)
			  : destination_write(&writer->destination, out->data, out->size,
					      &writer->problem);
	if (writer->err)
		stop(writer, WRITER_FAILED);
}

/* If the batch would pass the size limit, this restores the encoder and returns false. */
static bool write_batch(struct writer *writer, const struct batch *batch, bool with_rows)
{
	SCOPED(buffer_free) struct buffer out = { 0 };
	struct encoder before = writer->encoder;
	int err = batch->failed ? -ENOMEM
		  : with_rows   ? encode_batch(&writer->encoder, batch, &out)
				: encode_definitions(&writer->encoder, batch, &out);
	if (fits(writer, out.size + (with_rows ? KEPT_FOR_THE_END_BYTES : sizeof(struct chunk)))) {
		write_out(writer, &out, err);
		return true;
	}
	memcpy(writer->encoder.numbers, before.numbers, sizeof(before.numbers));
	writer->encoder.end_ns = before.end_ns;
	return false;
}

/*
 * Names arrive one batch after their stacks. So the batch that did not fit still holds the names
 * for the last batch that did.
 */
static void write_last_names(struct writer *writer, const struct batch *batch)
{
	struct batch names = { .text = batch->text };
	memcpy(&names.strings, &batch->strings, sizeof(names.strings));
	memcpy(&names.names, &batch->names, sizeof(names.names));
	write_batch(writer, &names, false);
	if (!writer->err)
		stop(writer, WRITER_AT_LIMIT);
}

static bool is_due(const struct writer *writer)
{
	int64_t waiting_ns = writer->queue.end_ns - writer->taken_ns;
	return writer->quit || waiting_ns >= CHUNK_NS ||
	       batch_bytes(&writer->queue) >= CHUNK_BYTES_WANTED ||
	       (waiting_ns > 0 && (writer->near_limit || writer->taken_ns < EARLY_NS));
}

static void *run(void *argument)
{
	struct writer *writer = argument;
	SCOPED(batch_free) struct batch batch = { 0 };
	pthread_mutex_lock(&writer->lock);
	for (bool last = false; !last && writer->state == WRITER_WRITING;) {
		while (!is_due(writer))
			pthread_cond_wait(&writer->changed, &writer->lock);
		struct batch emptied = batch;
		batch = writer->queue;
		writer->queue = emptied;
		writer->taken_ns = writer->queue.end_ns = batch.end_ns;
		last = writer->quit;
		pthread_mutex_unlock(&writer->lock);

		size_t before_bytes = writer_bytes(writer);
		if (!write_batch(writer, &batch, true))
			write_last_names(writer, &batch);
		batch_clear(&batch);
		pthread_mutex_lock(&writer->lock);
		size_t written_bytes = writer_bytes(writer) - before_bytes;
		writer->near_limit = !fits(writer, MAX(NEAR_LIMIT_BYTES, 16 * written_bytes));
	}
	pthread_mutex_unlock(&writer->lock);
	return NULL;
}

int writer_new(const char *path, size_t limit_bytes, struct writer **out, struct error *error)
{
	struct writer *writer =
		NEW(struct writer, .limit_bytes = limit_bytes, .lock = PTHREAD_MUTEX_INITIALIZER,
		    .changed = PTHREAD_COND_INITIALIZER);
	if (!writer)
		return error_no_memory(error);
	writer->stopped_fd = wakeup_open();
	int err = destination_open(&writer->destination, path, error);
	if (err)
		writer_free(writer);
	else
		*out = writer;
	return err;
}

int writer_start(struct writer *writer, struct error *error)
{
	int err = thread_start(&writer->thread, "lanetop-write", run, writer);
	writer->has_thread = !err;
	if (writer->has_thread)
		return destination_commit(&writer->destination, error);
	writer->err = error_set(&writer->problem, err,
				"cannot start a thread for the recording: %s; check ulimit -u",
				strerror(-err));
	stop(writer, WRITER_FAILED);
	return 0;
}

static void join(struct writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	writer->quit = true;
	pthread_cond_signal(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	if (writer->has_thread)
		pthread_join(writer->thread, NULL);
	writer->has_thread = false;
}

int writer_finish(struct writer *writer, struct error *error)
{
	join(writer);
	SCOPED(buffer_free) struct buffer out = { 0 };
	if (!writer->err)
		write_out(writer, &out,
			  encode_end(&writer->encoder, writer->state == WRITER_AT_LIMIT, &out));
	if (!writer->err)
		writer->err = destination_close(&writer->destination, &writer->problem);
	if (writer->err)
		*error = writer->problem;
	return writer->err;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	join(writer);
	destination_close(&writer->destination, &writer->problem);
	encoder_free(&writer->encoder);
	batch_free(&writer->queue);
	file_close(&writer->stopped_fd);
	free(writer);
}

void writer_add(struct writer *writer, const struct batch *batch)
{
	if (writer->state != WRITER_WRITING)
		return;
	pthread_mutex_lock(&writer->lock);
	if (writer->queue.rows.count > MOST_QUEUED_ROWS ||
	    writer->queue.annotations.size > MOST_QUEUED_ANNOTATION_BYTES) {
		buffer_truncate(&writer->queue.annotations, 0);
		writer->queue.rows.count = 0;
		writer->queue.begin_ns = MAX(writer->queue.end_ns, writer->taken_ns + 1);
	}
	batch_append(&writer->queue, batch);
	if (is_due(writer))
		pthread_cond_signal(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
}

enum writer_state writer_state(const struct writer *writer)
{
	return writer->state;
}

size_t writer_bytes(const struct writer *writer)
{
	return writer->destination.size_bytes;
}

int writer_stopped_fd(const struct writer *writer)
{
	return writer->stopped_fd;
}

const char *writer_problem(const struct writer *writer)
{
	return writer->problem.text;
}

bool writer_lost_its_reader(const struct writer *writer)
{
	return writer->state == WRITER_FAILED && writer->err == -EPIPE;
}
