/* Cuts the bytes of a perf.data into records. */
#include "import/perf/stream.h"

#include <unistd.h>
#include <zstd.h>

#define BLOCK_BYTES MIB
#define HEADER_BYTES sizeof(struct perf_event_header)
#define LARGEST_RECORD_BYTES (64 * MIB)
/* Newer tools have more types of record than lanetop knows, but not many more. */
#define MOST_KERNEL_TYPES 32
#define MOST_RECORDER_TYPES 32
/* After damage, a header is believed only if this many valid headers follow each other. */
#define HEADERS_IN_ROW 3

/* Bytes that have been read. Those from `at` on have not been taken yet. */
struct window {
	struct buffer bytes;
	size_t at;
};

struct stream {
	struct perf_file *file;
	struct window packed, unpacked; /* bytes of the file, and bytes that zstd has produced */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer unpacking; /* points into `packed` */
	bool may_have_more;      /* zstd may be holding output back */
	struct buffer aligned;   /* a copy of the current record, if that is not aligned */
	struct buffer joined;    /* the pieces of a split record */
};

struct stream *stream_new(struct perf_file *file)
{
	return NEW(struct stream, .file = file);
}

static size_t window_left(const struct window *window)
{
	return window->bytes.size - window->at;
}

static char *window_extend(struct window *window, size_t size_bytes)
{
	size_t left = window_left(window);
	if (left)
		memmove(window->bytes.data, window->bytes.data + window->at, left);
	buffer_truncate(&window->bytes, left);
	window->at = 0;
	return buffer_extend(&window->bytes, size_bytes);
}

/* Reads on until the window has that many bytes. Returns false if the records end before. */
static bool fill(struct stream *stream, size_t wanted_bytes)
{
	struct window *window = &stream->packed;
	int64_t offset = stream->file->data_from + stream->file->read_bytes;
	size_t unread_bytes = (size_t)(stream->file->data_to - offset);
	if (window_left(window) < wanted_bytes && unread_bytes) {
		size_t size_bytes = MIN(MAX(wanted_bytes, BLOCK_BYTES), unread_bytes);
		char *room = window_extend(window, size_bytes);
		stream->file->failed |= !room;
		if (!room)
			return false;
		ssize_t got = pread(stream->file->fd, room, size_bytes, offset);
		buffer_truncate(&window->bytes,
				window->bytes.size - size_bytes + (size_t)MAX(got, 0));
		stream->file->read_bytes += MAX(got, 0);
	}
	return window_left(window) >= wanted_bytes;
}

/* Returns the size of the record that starts there, or 0 if the header is not a valid one. Unlike
 * the kernel, hiperf does not pad its records. */
static size_t size_at(const struct stream *stream, const struct window *window,
		      size_t skipped_bytes)
{
	struct perf_event_header header;
	memcpy(&header, window->bytes.data + window->at + skipped_bytes, sizeof(header));
	size_t size_bytes = header.size;
	if (header.type - RECORD_SIMPLEPERF_FIRST < MOST_RECORDER_TYPES)
		size_bytes |= (size_t)header.misc << 16;
	else if (header.type - RECORD_ATTRIBUTES >= MOST_RECORDER_TYPES &&
		 (header.type - 1 >= MOST_KERNEL_TYPES ||
		  (size_bytes % 8 && stream->file->recorder != RECORDER_HIPERF)))
		return 0;
	return size_bytes >= HEADER_BYTES && size_bytes <= LARGEST_RECORD_BYTES ? size_bytes : 0;
}

void stream_count_damage(struct stream *stream)
{
	if (!stream->file->damages++)
		stream->file->first_damage = stream->file->data_from + stream->file->read_bytes -
					     (int64_t)window_left(&stream->packed);
}

static bool starts_records(struct stream *stream)
{
	size_t at = 0;
	for (int i = 0; i < HEADERS_IN_ROW; i++) {
		if (!fill(stream, at + HEADER_BYTES))
			return at == window_left(&stream->packed);
		size_t size_bytes = size_at(stream, &stream->packed, at);
		if (!size_bytes || size_bytes > UINT16_MAX)
			return false;
		at += size_bytes;
	}
	return true;
}

static void skip_damage(struct stream *stream)
{
	stream_count_damage(stream);
	do
		stream->packed.at++;
	while (!starts_records(stream) && window_left(&stream->packed));
}

static void take(struct stream *stream, struct window *window, size_t size_bytes,
		 struct file_record *record)
{
	const char *start = window->bytes.data + window->at;
	window->at += size_bytes;
	if ((uintptr_t)start % 8) {
		buffer_truncate(&stream->aligned, 0);
		buffer_add(&stream->aligned, start, size_bytes);
		stream->file->failed |= stream->aligned.failed;
		start = stream->aligned.data;
	}
	record->header = (const struct perf_event_header *)start;
	record->body = (struct bytes){ start + HEADER_BYTES, size_bytes - HEADER_BYTES, false };
}

/* All compressed records form one zstd stream, so nothing after damage in it can be read. */
static void give_up_decompressing(struct stream *stream)
{
	stream_count_damage(stream);
	stream->file->lost_rest = true;
}

static void unpack_more(struct stream *stream)
{
	struct window *window = &stream->unpacked;
	ZSTD_outBuffer out = { window_extend(window, BLOCK_BYTES), BLOCK_BYTES, 0 };
	if (!stream->zstd)
		stream->zstd = ZSTD_createDStream();
	stream->file->failed |= !out.dst || !stream->zstd;
	if (stream->file->failed)
		return;
	if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->unpacking)))
		give_up_decompressing(stream);
	buffer_truncate(&window->bytes, window->bytes.size - BLOCK_BYTES + out.pos);
	stream->may_have_more =
		out.pos == out.size || stream->unpacking.pos < stream->unpacking.size;
}

static bool take_unpacked(struct stream *stream, struct file_record *record)
{
	struct window *window = &stream->unpacked;
	while (!stream->file->lost_rest && !stream->file->failed) {
		bool has_header = window_left(window) >= HEADER_BYTES;
		size_t size_bytes = has_header ? size_at(stream, window, 0) : 0;
		if (size_bytes && size_bytes <= window_left(window)) {
			take(stream, window, size_bytes, record);
			return true;
		}
		if (has_header && !size_bytes)
			give_up_decompressing(stream);
		else if (stream->may_have_more)
			unpack_more(stream);
		else
			break;
	}
	return false;
}

/* Two of perf's records are followed by data that their own size does not include. */
static uint64_t bytes_after(const struct stream *stream, size_t size_bytes)
{
	struct bytes record = { stream->packed.bytes.data + stream->packed.at, size_bytes, false };
	uint32_t type = (uint32_t)bytes_number(&record, 8);
	return type == RECORD_TRACE ? bytes_number(&record, 8)
	       : type == RECORD_TRACING_DATA && stream->file->recorder != RECORDER_SIMPLEPERF
		       ? bytes_number(&record, 4)
		       : 0;
}

static bool take_packed(struct stream *stream, struct file_record *record)
{
	while (fill(stream, HEADER_BYTES)) {
		size_t size_bytes = size_at(stream, &stream->packed, 0);
		if (size_bytes && fill(stream, size_bytes))
			size_bytes +=
				MIN(bytes_after(stream, size_bytes), 16 * LARGEST_RECORD_BYTES);
		if (size_bytes && fill(stream, size_bytes)) {
			take(stream, &stream->packed, size_bytes, record);
			return true;
		}
		if (size_bytes && size_bytes <= UINT16_MAX &&
		    (stream->file->is_cut || stream->file->is_piped))
			break;
		skip_damage(stream);
	}
	stream->file->ends_in_record = window_left(&stream->packed) > 0;
	return false;
}

/* Simpleperf writes a record of over 64 KB in pieces. Returns whether `record` is a whole one. */
static bool join(struct stream *stream, struct file_record *record)
{
	struct window whole = { stream->joined, 0 };
	if (record->header->type == RECORD_SPLIT) {
		buffer_add(&stream->joined, record->body.at, record->body.left);
		return false;
	}
	if (record->header->type != RECORD_SPLIT_END)
		return true;
	size_t size_bytes = whole.bytes.size >= HEADER_BYTES ? size_at(stream, &whole, 0) : 0;
	stream->joined.size = 0;
	if (!size_bytes || size_bytes > whole.bytes.size) {
		stream_count_damage(stream);
		return false;
	}
	take(stream, &whole, size_bytes, record);
	return true;
}

bool stream_next(struct stream *stream, struct file_record *record)
{
	for (;;) {
		bool was_packed = take_unpacked(stream, record);
		if ((!was_packed && !take_packed(stream, record)) || stream->file->failed)
			return false;
		uint32_t type = record->header->type;
		if (was_packed ||
		    (type != RECORD_COMPRESSED && type != RECORD_COMPRESSED_ALIGNED)) {
			if (join(stream, record))
				return true;
			continue;
		}
		/* The body may be the aligned copy, which the next record can overwrite. */
		struct bytes packed = record->body;
		packed.at = stream->packed.bytes.data + stream->packed.at - packed.left;
		if (type == RECORD_COMPRESSED_ALIGNED)
			packed = bytes_sized(&packed, 8);
		stream->unpacking = (ZSTD_inBuffer){ packed.at, packed.left, 0 };
		stream->may_have_more = true;
	}
}

void stream_free(struct stream *stream)
{
	if (!stream)
		return;
	buffer_free(&stream->packed.bytes);
	buffer_free(&stream->unpacked.bytes);
	buffer_free(&stream->aligned);
	buffer_free(&stream->joined);
	ZSTD_freeDStream(stream->zstd);
	free(stream);
}
