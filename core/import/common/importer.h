/*
 * What the reader of every foreign format works with. A reader goes through its file in time order.
 * It reports threads here, gives scheduling events to the state machine, and emits everything else
 * as the records that a plugin would emit. [one thread]
 */
#pragma once

#include "binary/bytes.h"
#include "ingest/task_updates.h"
#include "ingest/thread_state.h"
#include "recording/reader.h"

struct timeline;

/* The file that is being read, and the parts of ingest that its contents go to. */
struct importer {
	int fd;
	const char *path;
	const struct reader_options *options;
	const struct import_format *(*format_of)(struct bytes head); /* gives NULL for none */
	struct finder finder; /* finds the program files that the file names */
	struct store *store;
	struct journal *journal;
	struct tracks *tracks;
	struct stacks *stacks;
	struct target *target;
	/* NULL unless the reader sets it, before the first thread. The importer frees it. */
	struct lanetop_state_machine *states;
	uint32_t source;
	int64_t now_ns; /* how far the file has been read, on the file's own clock */
	uint64_t events;
	int64_t read_bytes, size_bytes; /* for importer_read */
	int read_error;
	int64_t invalid_json_at; /* the position at which the reading stopped, or 0 */
	const char *exceeded;    /* the limit that the file has passed, from limits.h; it ends the
				    reading */
	bool failed;             /* memory ran out; a reader may set this too */
	VEC(uint32_t) exiting;   /* the ids of the threads that have begun to exit */
};

struct import_format {
	const char *source; /* stands where a live run has the name of a plugin */
	/* Takes the first 64K of the file, which a NUL follows. */
	bool (*recognises)(struct bytes head);
	/* Reads the whole file, and ends with importer_finish. */
	int (*load)(struct importer *importer, struct error *error);
	/*
	 * Optional, for a trace at the end of another file. Reads on from `read_bytes`, and returns
	 * what to add to the events' times to put them on the monotonic clock.
	 */
	int64_t (*read_appended)(struct timeline *timeline);
};

/* Set the first four members and the finder's paths before. Close it after a failure too. */
int importer_open(struct importer *importer, const char *source);
/* Leaves the store to the caller. */
void importer_close(struct importer *importer);
/* Afterwards the store has everything, including the names of stack frames. */
int importer_finish(struct importer *importer, struct error *error);

/* Gives the next bytes of the file, and shows the progress. Gives 0 at the end or after a failure.
 */
size_t importer_read(struct importer *importer, void *to, size_t most_bytes);
/* `kind` names a format, and says what to do with it. */
int importer_refuse_kind(const char *path, const char *kind, struct error *error);

static inline bool importer_has_failed(const struct importer *importer)
{
	return importer->failed || importer->exceeded || importer->read_error;
}

/*
 * Call before each event. Time never goes back. The first time that is not 0 becomes the start of
 * the run, and with `starts_run` even 0 does.
 */
void importer_advance(struct importer *importer, int64_t time_ns, bool starts_run);
void importer_note(struct importer *importer, const char *role, const char *format, ...)
	PRINTF_LIKE(3);
void importer_set_date(struct importer *importer, time_t date);
/* Adds a gap. Unless only samples were lost, no thread's state is known within it. */
void importer_gap(struct importer *importer, enum gap_kind kind, int64_t from_ns, int64_t to_ns,
		  uint64_t count);

/*
 * Returns the thread, which is added if it is new. Returns NULL if it has no id, as the idle task.
 */
struct thread *importer_thread(struct importer *importer, int32_t pid, int32_t tid);
void importer_fork(struct importer *importer, int32_t pid, int32_t tid, int32_t parent_tid);
/* The thread ends only a little later, because events about it go on while it exits. */
void importer_exit(struct importer *importer, int32_t tid);
/* Gives the state machine, if there is one, an event of a thread. A time of 0 stands for now. */
void importer_submit(struct importer *importer, const struct thread *thread,
		     struct lanetop_thread_event *event);
/* The same, with the event given by its type and further members: SWITCH_IN, .cpu = cpu. */
#define IMPORTER_SUBMIT(importer, thread, event_type, ...)                                   \
	importer_submit(importer, thread,                                                    \
			&(struct lanetop_thread_event){ .type = LANETOP_THREAD_##event_type, \
							__VA_ARGS__ })
