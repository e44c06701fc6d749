/*
 * Reads the records of a perf.data in the order of the file. It decompresses them, joins those that
 * were split, and finds the next valid record after damage.
 */
#pragma once

#include "import/perf/perf_file.h"

struct stream;

struct file_record {
	/* This is aligned. Its `size` can be relied on only in the kernel's records. */
	const struct perf_event_header *header;
	struct bytes body;
};

/*
 * The stream keeps its progress, and the damage that it finds, in `file`. NULL if memory ran out.
 */
struct stream *stream_new(struct perf_file *file);
void stream_free(struct stream *stream);
/* Returns false at the end. The record is valid until the next call. */
bool stream_next(struct stream *stream, struct file_record *record);
/* Call for a record whose content has turned out to be damaged. */
void stream_count_damage(struct stream *stream);
