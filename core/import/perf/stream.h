/* Reads a perf.data's records in the order of the file, unpacked, and finds its way past damage. */
#ifndef IMPORT_PERF_STREAM_H
#define IMPORT_PERF_STREAM_H

#include <zstd.h>

#include "import/perf/perf_file.h"

/* Bytes that have been read and not yet taken. */
struct window {
	struct buffer bytes;
	size_t at;
};

/* Set `file`, and zero the rest. */
struct stream {
	struct perf_file *file;
	int64_t read_bytes;
	struct window packed, unpacked;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer unpacking; /* points into `packed` */
	bool may_have_more;      /* zstd may hold output back */
	struct buffer record, joined;
	size_t damages;
	int64_t first_damage;
	bool lost_rest; /* the compressed stream is broken */
	bool ends_in_record;
};

struct file_record {
	const struct perf_event_header *header; /* aligned; its size is right for the kernel's */
	struct bytes body;
};

/* Valid until the next call. False at the end. */
bool stream_next(struct stream *stream, struct file_record *record);
/* For a record that turned out to make no sense. */
void stream_count_damage(struct stream *stream);
void stream_free(struct stream *stream);

#endif
