/* Plays the kernel's records of a perf.data, once they are in time order, into the importer. */
#pragma once

#include "import/common/importer.h"
#include "import/perf/perf_file.h"

struct replay;

/*
 * Call when the file's events and its machine are known. In a file from a pipe, that is only when
 * the kernel's records begin. Returns NULL if memory ran out.
 */
struct replay *replay_new(struct importer *importer, struct perf_file *file);
void replay_free(struct replay *replay);
/* Returns false if the record is damaged. */
bool replay_record(struct replay *replay, const struct timed_record *record);
/* Adds the facts and the notes about the whole file. */
void replay_finish(struct replay *replay);
