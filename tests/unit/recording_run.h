/* A run without a target: records go through ingest into a store, and then through a file. */
#ifndef UNIT_RECORDING_RUN_H
#define UNIT_RECORDING_RUN_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ingest/tracks.h"
#include "recording/reader.h"
#include "recording/save.h"
#include "tests/unit/unit.h"

/* The run's time 0. It is not 0 itself, so that a time that was not converted shows. */
#define ORIGIN_NS (1000 * SECOND)

struct test_run {
	struct store *store;
	struct journal *journal;
	struct tracks *tracks;
	uint32_t source;
};

static inline struct test_run run_open(struct store_options options)
{
	static const struct symbol_paths paths;
	struct test_run run;
	assert_int_equal(store_new(&options, &run.store), 0);
	assert_int_equal(journal_new(run.store, &paths, &run.journal), 0);
	run.tracks = tracks_new(run.journal);
	journal_set_origin(run.journal, ORIGIN_NS);
	run.source = journal_string(run.journal, "test");
	return run;
}

static inline void run_close(struct test_run *run)
{
	tracks_free(run->tracks);
	journal_free(run->journal);
	store_free(run->store);
}

/* Adds a thread of the process whose id is 1. The thread's id and tid are the same number. */
static inline void run_add_thread(struct test_run *run, uint32_t id, const char *name,
				  int64_t end_ns)
{
	struct task_def thread = { id, 1, 1, (int32_t)id, .end_ns = end_ns };
	snprintf(thread.name, sizeof(thread.name), "%s", name);
	journal_task(run->journal,
		     &(struct task_def){ 1, 1, 1, .end_ns = FOREVER, .name = "process" });
	journal_task(run->journal, &thread);
	tracks_add_task(run->tracks, id);
}

static inline uint32_t run_declare(struct test_run *run, struct lanetop_track track)
{
	track.name = track.name ? track.name : "track";
	uint32_t id = tracks_declare(run->tracks, run->source, &track);
	assert_int_not_equal(id, 0);
	return id;
}

/* Here the record's time counts from the origin. */
static inline int run_emit(struct test_run *run, struct lanetop_record record)
{
	record.time_ns += ORIGIN_NS;
	return tracks_emit(run->tracks, run->source, &record);
}

static inline void run_flush(struct test_run *run, int64_t end_ns)
{
	journal_flush(run->journal, ORIGIN_NS + end_ns, true);
}

static inline const struct track *track_with_id(const struct store *store, uint32_t id)
{
	return map_pointer(&store->tracks_by_id, id);
}

static inline struct store *load_file(int fd)
{
	struct store *store;
	struct reader_options options = { .limit_bytes = 256 * MIB, .to_ns = FOREVER };
	assert_int_equal(reader_load(fd, "file", &options, &store, &(struct error){ 0 }), 0);
	return store;
}

/* Saves a range, and loads the file into a new store. */
static inline struct store *saved_copy(struct store *store, int64_t from_ns, int64_t to_ns)
{
	char path[] = "/tmp/lanetop-test-XXXXXX";
	struct saved saved;
	close(mkstemp(path));
	unlink(path);
	assert_int_equal(recording_save(store, from_ns, to_ns, path, &saved, &(struct error){ 0 }),
			 0);
	FILE *file = fopen(path, "r");
	unlink(path);
	struct store *copy = load_file(fileno(file));
	fclose(file);
	assert_false(saved.has_gap);
	assert_int_equal(copy->remarks.count, 0);
	return copy;
}

#endif
