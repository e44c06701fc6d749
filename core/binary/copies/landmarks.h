/*
 * Finds large copies of code without reading whole files. A landmark is a hash of a few bytes at
 * every 64K of an image's code, so a copy of twice that size has one near each of its addresses.
 */
#pragma once

#include "base/map.h"
#include "binary/copies/match.h"

#define LANDMARK_DISTANCE_BYTES (64 * KIB)

/* A zeroed set is empty. */
struct landmarks {
	GROUPS(struct match) by_hash;
	uint8_t filter[8192]; /* a bit for the first word of each, which rules out most places at
				 once */
};

/* The image must outlive the set. */
void landmarks_add(struct landmarks *landmarks, const struct image *image);
/* Gives a long match that holds the region's address, or an empty one. */
struct match landmarks_find(const struct landmarks *landmarks, struct region region);
void landmarks_free(struct landmarks *landmarks);
