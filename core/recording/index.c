/* Checks a recording's header, and lists its chunks. After damage it searches for the next. */
#include "recording/index.h"

#include <unistd.h>

#define BLOCK_BYTES 65536

static size_t read_at(const struct index *index, void *bytes, size_t size_bytes, int64_t offset)
{
	ssize_t got = pread(index->fd, bytes, size_bytes, offset);
	return got > 0 ? (size_t)got : 0;
}

static bool read_chunk(const struct index *index, int64_t offset, struct chunk *chunk)
{
	return read_at(index, chunk, sizeof(*chunk), offset) == sizeof(*chunk) &&
	       chunk_is_valid(chunk);
}

/* Returns where the first valid chunk at or after `offset` starts, or else the file's size. */
static int64_t find_chunk(const struct index *index, int64_t offset)
{
	char block[BLOCK_BYTES];
	for (; offset < index->size_bytes; offset += BLOCK_BYTES - (int64_t)sizeof(struct chunk)) {
		const char *end = block + read_at(index, block, sizeof(block), offset);
		for (char *at = block;
		     (at = memmem(at, (size_t)(end - at), CHUNK_MAGIC, strlen(CHUNK_MAGIC)));
		     at++) {
			struct chunk chunk = { 0 };
			memcpy(&chunk, at, MIN(sizeof(chunk), (size_t)(end - at)));
			if (chunk_is_valid(&chunk))
				return offset + (at - block);
		}
	}
	return index->size_bytes;
}

static int by_kind_and_number(const void *left, const void *right)
{
	const struct placed_chunk *a = left;
	const struct placed_chunk *b = right;
	int order = ORDER(pair_key(a->chunk.kind, a->chunk.number),
			  pair_key(b->chunk.kind, b->chunk.number));
	return order ? order : ORDER(a->offset, b->offset);
}

static int list_chunks(struct index *index)
{
	for (int64_t offset = sizeof(struct file_header), last = offset;
	     offset < index->size_bytes;) {
		struct placed_chunk placed = { .offset = offset + (int64_t)sizeof(placed.chunk) };
		bool valid = read_chunk(index, offset, &placed.chunk);
		if (valid && placed.offset + placed.chunk.packed_bytes <= index->size_bytes) {
			if (!VEC_PUSH(&index->chunks, placed))
				return -ENOMEM;
			last = placed.offset;
			offset = placed.offset + placed.chunk.packed_bytes;
			continue;
		}
		/*
		 * If bytes are missing from the file, the next chunk starts inside the range that
		 * the previous chunk claims as its payload.
		 */
		int64_t next = find_chunk(index, valid ? placed.offset : last);
		index->cut = next == index->size_bytes;
		if (!index->cut && !index->skipped_bytes)
			index->first_skipped = MIN(offset, next);
		index->skipped_bytes += index->cut ? 0 : MAX(next - offset, 1);
		offset = last = next;
	}
	VEC_SORT(&index->chunks, by_kind_and_number);
	return 0;
}

static int check_header(struct index *index, const char *path, struct error *error)
{
	struct file_header header = { 0 };
	struct chunk first;
	size_t got = read_at(index, &header, sizeof(header), 0);
	if (!got)
		return error_set(
			error, -ENODATA,
			"%s is empty, so it is not a recording; make one with `lanetop record`",
			path);
	bool has_magic = memcmp(header.magic, FILE_MAGIC, MIN(got, sizeof(header.magic))) == 0;
	if (has_magic && header.version > FILE_VERSION)
		return error_set(error, -EPROTO,
				 "%s is from a newer lanetop: it has format %u, and this one reads "
				 "up to %d; upgrade lanetop",
				 path, header.version, FILE_VERSION);
	index->cut = got < sizeof(header);
	if (has_magic)
		return 0;
	index->skipped_bytes = sizeof(header);
	if (read_chunk(index, sizeof(header), &first))
		return 0;
	return error_set(error, -ENOEXEC,
			 "%s is not a lanetop recording, nor a profile or a trace that lanetop "
			 "reads; make one with `lanetop record`",
			 path);
}

int index_read(struct index *index, int fd, const char *path, struct error *error)
{
	*index = (struct index){ .fd = fd, .size_bytes = lseek(fd, 0, SEEK_END) };
	int err = check_header(index, path, error);
	return err || list_chunks(index) == 0 ? err : error_no_memory(error);
}
