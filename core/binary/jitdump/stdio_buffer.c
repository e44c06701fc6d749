/* Finds a file's stream in the list of a process's streams, and copies its buffer. */
#include "binary/jitdump/stdio_buffer.h"

#include "base/system.h"
#include "base/text.h"
#include "base/vec.h"
#include "binary/process_memory.h"

#define STREAM_MAGIC 0xfbad
#define MOST_STREAMS 64
#define MOST_TRIES 3
#define LARGEST_BUFFER_BYTES (4 * MIB)

/* The start of a FILE in a 64-bit glibc. Its layout is part of the library's ABI. */
struct stream {
	uint16_t flags, magic;
	uint64_t reading[3];
	uint64_t written_start, written_end;
	uint64_t other[7];
	uint64_t next;
	int32_t fd;
};

static bool read_stream(int32_t pid, uint64_t address, struct stream *stream)
{
	return address && process_read(pid, address, stream, sizeof(*stream)) == sizeof(*stream) &&
	       stream->magic == STREAM_MAGIC;
}

static bool find_stream(struct stdio_buffer *stdio, int fd, struct stream *stream)
{
	uint64_t address = stdio->stream_address;
	if (!address && stdio->list_address)
		process_read(stdio->pid, stdio->list_address, &address, sizeof(address));
	stdio->stream_address = 0;
	for (int i = 0; i < MOST_STREAMS && read_stream(stdio->pid, address, stream); i++) {
		if (file_is_same(FORMAT_PATH("/proc/%d/fd/%d", stdio->pid, stream->fd),
				 FORMAT_PATH("/proc/self/fd/%d", fd))) {
			stdio->stream_address = address;
			return true;
		}
		address = stream->next;
	}
	return false;
}

static bool ends_with(int fd, uint64_t size_bytes, const char *bytes, size_t count)
{
	SCOPED_FREE char *end = array_new(count, 1);
	return end && count <= size_bytes &&
	       pread(fd, end, count, (off_t)(size_bytes - count)) == (ssize_t)count &&
	       memcmp(end, bytes, count) == 0;
}

static uint64_t size_of(int fd)
{
	struct stat file;
	return fstat(fd, &file) == 0 ? (uint64_t)file.st_size : 0;
}

/*
 * The process runs on meanwhile. If it flushes the buffer, the file grows. If it has flushed the
 * buffer earlier but not yet emptied it, the file ends with the same bytes.
 */
uint64_t stdio_buffer_read(struct stdio_buffer *stdio, int fd, struct buffer *out)
{
	uint64_t size_bytes = size_of(fd);
	struct stream stream;
	for (int i = 0; i < MOST_TRIES && find_stream(stdio, fd, &stream); i++) {
		size_t count = MIN(stream.written_end - stream.written_start, LARGEST_BUFFER_BYTES);
		SCOPED_FREE char *bytes = array_new(count, 1);
		count = bytes ? process_read(stdio->pid, stream.written_start, bytes, count) : 0;
		uint64_t before_bytes = size_bytes;
		size_bytes = size_of(fd);
		if (size_bytes != before_bytes)
			continue;
		if (count && !ends_with(fd, size_bytes, bytes, count))
			buffer_add(out, bytes, count);
		break;
	}
	return size_bytes;
}
