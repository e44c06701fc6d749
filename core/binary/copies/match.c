/* Searches for a few bytes, and then compares what lies around them. */
#include "binary/copies/match.h"

#include <unistd.h>

#include "binary/process_memory.h"

#define PAGE_BYTES 4096
#define CHUNK_BYTES (256 * KIB)
#define REACH_BYTES (4 * KIB)
#define NEEDLE_BYTES 6
#define MOST_TRIES 100000

const char *region_read(struct region *region, size_t reach_bytes, struct buffer *out)
{
	uint64_t address = region->address;
	region->start = address - MIN(reach_bytes, address - region->start);
	size_t wanted = address - region->start + MIN(reach_bytes, region->end - address);
	char *bytes = buffer_extend(out, wanted);
	size_t got = bytes ? process_read(region->pid, region->start, bytes, wanted) : 0;
	/* No record reports that memory was unmapped, so the start of the region may be gone. */
	uint64_t page = address - address % PAGE_BYTES;
	if (bytes && got <= address - region->start && page > region->start) {
		wanted -= page - region->start;
		region->start = page;
		got = process_read(region->pid, page, bytes, wanted);
	}
	region->end = region->start + got;
	return address < region->end ? bytes : NULL;
}

/* Counts the equal bytes at the start of two arrays, or with `backwards` at their end. */
static size_t count_equal(const char *a, const char *b, size_t size_bytes, bool backwards)
{
	size_t count = 0;
	while (count < size_bytes &&
	       (backwards ? a[size_bytes - count - 1] == b[size_bytes - count - 1]
			  : a[count] == b[count]))
		count++;
	return count;
}

/* Counts the equal bytes from an address and an offset on, or with `backwards` before them. */
static uint64_t compare(int32_t pid, int fd, uint64_t address, uint64_t offset, uint64_t most_bytes,
			bool backwards)
{
	SCOPED_FREE char *bytes = array_new(2, CHUNK_BYTES);
	uint64_t count = 0;
	for (size_t size = CHUNK_BYTES; bytes && (size = MIN(size, most_bytes - count));) {
		uint64_t distance = backwards ? -count - size : count;
		char *theirs = bytes + CHUNK_BYTES;
		if (process_read(pid, address + distance, theirs, size) != size ||
		    pread(fd, bytes, size, (off_t)(offset + distance)) != (ssize_t)size)
			size /= 2;
		else if (memcmp(bytes, theirs, size) == 0)
			count += size;
		else
			return count + count_equal(bytes, theirs, size, backwards);
	}
	return count;
}

struct match match_extend(struct region region, struct match match)
{
	int fd = match.image->fd;
	VEC_EACH(segment, &match.image->segments) {
		uint64_t into = match.offset - segment->offset;
		if (!segment->executable || into >= segment->file_bytes)
			continue;
		uint64_t before = compare(region.pid, fd, match.start, match.offset,
					  MIN(into, match.start - region.start), true);
		uint64_t after =
			compare(region.pid, fd, match.start, match.offset,
				MIN(segment->file_bytes - into, region.end - match.start), false);
		return (struct match){ match.image, match.start - before, match.start + after,
				       match.offset - before };
	}
	return (struct match){ 0 };
}

/* A part of a file, with REACH_BYTES to spare on both sides of the part that is searched. */
struct chunk {
	const struct image *image;
	const char *bytes;
	uint64_t offset;
	size_t size_bytes, from, to;
};

/* Supposes that the byte at the region's address is the chunk's byte with this index. */
static void try_place(struct region region, const char *memory, const struct chunk *chunk,
		      size_t index, struct search *search)
{
	const char *here = memory + (region.address - region.start);
	size_t before = MIN(index, region.address - region.start);
	before = count_equal(here - before, chunk->bytes + index - before, before, true);
	size_t after =
		count_equal(here, chunk->bytes + index,
			    MIN(chunk->size_bytes - index, region.end - region.address), false);
	struct match match = { chunk->image, region.address - before, region.address + after,
			       chunk->offset + index - before };
	search->tries += 1 + match_bytes(match) / 256;
	if (match.image == search->best.image && match.start == search->best.start &&
	    match.offset == search->best.offset)
		return;
	if (match_bytes(match) > match_bytes(search->best)) {
		search->second = search->best;
		search->best = match;
	} else if (match_bytes(match) > match_bytes(search->second)) {
		search->second = match;
	}
}

/* The address may be near either end of the copy, so one needle starts there, and one ends there.
 */
static void search_chunk(struct region region, const char *memory, const struct chunk *chunk,
			 struct search *search)
{
	for (size_t back = 0; back < NEEDLE_BYTES; back += NEEDLE_BYTES - 1) {
		uint64_t start = region.address - back;
		if (start < region.start || start + NEEDLE_BYTES > region.end)
			continue;
		const char *end =
			chunk->bytes + MIN(chunk->to + NEEDLE_BYTES - 1, chunk->size_bytes);
		for (const char *at = chunk->bytes + chunk->from;
		     search->tries < MOST_TRIES && at < end &&
		     (at = memmem(at, (size_t)(end - at), memory + (start - region.start),
				  NEEDLE_BYTES));
		     at++)
			try_place(region, memory, chunk, (size_t)(at - chunk->bytes) + back,
				  search);
	}
}

bool match_search(struct region region, const struct image *image, struct search *search)
{
	SCOPED(buffer_free) struct buffer around = { 0 };
	SCOPED_FREE char *bytes = array_new(CHUNK_BYTES + 2 * REACH_BYTES, 1);
	const char *memory = region_read(&region, REACH_BYTES, &around);
	if (!memory || !bytes)
		return false;
	VEC_EACH(segment, &image->segments)
		for (uint64_t at = 0; segment->executable && at < segment->file_bytes;
		     at += CHUNK_BYTES) {
			size_t from = MIN(at, REACH_BYTES);
			uint64_t offset = segment->offset + at - from;
			ssize_t got = pread(
				image->fd, bytes,
				from + MIN(segment->file_bytes - at, CHUNK_BYTES + REACH_BYTES),
				(off_t)offset);
			if (got <= (ssize_t)from)
				break;
			search_chunk(region, memory,
				     &(struct chunk){ image, bytes, offset, (size_t)got, from,
						      from + CHUNK_BYTES },
				     search);
		}
	return search->tries < MOST_TRIES;
}
