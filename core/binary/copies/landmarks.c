/* Hashes the landmarks, and looks for them in a process's memory. */
#include "binary/copies/landmarks.h"

#include <unistd.h>

#define LANDMARK_BYTES 32
#define ALIGNMENT_BYTES 16 /* a copy keeps at least the alignment that compilers give to loops */
#define SHORTEST_MATCH_BYTES (4 * KIB)
#define MOST_LANDMARKS 65536
#define MOST_TRIES 8

static uint64_t hash_of(const char *bytes)
{
	uint64_t words[LANDMARK_BYTES / sizeof(uint64_t)];
	uint64_t hash = 0;
	memcpy(words, bytes, sizeof(words));
	for (size_t i = 0; i < COUNT_OF(words); i++)
		hash = hash_number(hash, words[i]);
	return hash >> 1;
}

static uint16_t filter_bit(const char *bytes)
{
	uint64_t word;
	memcpy(&word, bytes, sizeof(word));
	return (uint16_t)(hash_number(0, word) >> 48);
}

/* Padding is everywhere, so the landmark is the first place after `offset` that is not padding. */
static bool add_landmark(struct landmarks *landmarks, const struct image *image, uint64_t offset)
{
	char bytes[16 * LANDMARK_BYTES];
	ssize_t got = pread(image->fd, bytes, sizeof(bytes), (off_t)offset);
	for (ssize_t at = 0; at + LANDMARK_BYTES <= got; at += LANDMARK_BYTES) {
		if (memcmp(bytes + at, bytes + at + ALIGNMENT_BYTES, ALIGNMENT_BYTES) == 0)
			continue;
		setbit(landmarks->filter, filter_bit(bytes + at));
		return GROUP_FOR(&landmarks->by_hash, hash_of(bytes + at),
				 (struct match){ image, .offset = offset + (uint64_t)at });
	}
	return got > 0;
}

void landmarks_add(struct landmarks *landmarks, const struct image *image)
{
	size_t left = MOST_LANDMARKS - MIN(landmarks->by_hash.count, MOST_LANDMARKS);
	VEC_EACH(segment, &image->segments)
		for (uint64_t at = -segment->offset % ALIGNMENT_BYTES;
		     segment->executable && at < segment->file_bytes && left;
		     at += LANDMARK_DISTANCE_BYTES, left--)
			if (!add_landmark(landmarks, image, segment->offset + at))
				break;
}

struct match landmarks_find(const struct landmarks *landmarks, struct region region)
{
	SCOPED(buffer_free) struct buffer around = { 0 };
	struct region near = region;
	const char *memory = landmarks->by_hash.count
				     ? region_read(&near, LANDMARK_DISTANCE_BYTES + KIB, &around)
				     : NULL;
	int tries = 0;
	for (uint64_t at = roundup(near.start, ALIGNMENT_BYTES);
	     memory && at + LANDMARK_BYTES <= near.end && tries < MOST_TRIES;
	     at += ALIGNMENT_BYTES) {
		const char *bytes = memory + (at - near.start);
		size_t number = isset(landmarks->filter, filter_bit(bytes))
					? map_number(&landmarks->by_hash.index, hash_of(bytes))
					: 0;
		if (!number)
			continue;
		struct match match = landmarks->by_hash.items[number - 1];
		match.start = match.end = at;
		/* The first comparison is short, since the copy may end before the address. */
		match = match_extend(near, match);
		if (region.address - match.start < match_bytes(match) &&
		    match_bytes(match) >= SHORTEST_MATCH_BYTES)
			return match_extend(region, match);
		tries++;
	}
	return (struct match){ 0 };
}

void landmarks_free(struct landmarks *landmarks)
{
	GROUPS_FREE(&landmarks->by_hash);
}
