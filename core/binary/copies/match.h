/* Compares the memory of a running process with the code in an image. */
#pragma once

#include "base/buffer.h"
#include "binary/image.h"

/* A range of a process's memory, and the address in it at which a stack frame was seen. */
struct region {
	int32_t pid;
	uint64_t start, end, address;
};

/* The process's bytes from `start` to `end` equal those in the image's file from `offset` on. */
struct match {
	const struct image *image;
	uint64_t start, end, offset;
};

static inline uint64_t match_bytes(struct match match)
{
	return match.end - match.start;
}

/* Reads up to `reach_bytes` on both sides of the region's address, and narrows the region to that.
 */
const char *region_read(struct region *region, size_t reach_bytes, struct buffer *out);
/* Extends a match, which may be empty, both ways for as long as the region has the same code. */
struct match match_extend(struct region region, struct match match);

/* The two longest matches that hold an address. Zero it, and then search each image. */
struct search {
	struct match best, second;
	size_t tries;
};

/*
 * Reads all the code of an image. The matches end 4K from the address. Returns false if the bytes
 * there are too common to try every place that has them.
 */
bool match_search(struct region region, const struct image *image, struct search *search);
