/*
 * Finds the addresses that an image's code calls directly. It looks at bytes and decodes nothing,
 * so now and then it reports an address that no instruction calls.
 */
#pragma once

#include "base/map.h"
#include "binary/image.h"

/* A zeroed one is empty. */
struct call_targets {
	struct map regions; /* the number of a region -> a bit for each of its addresses */
};

/*
 * Gives the highest target from `lowest` to `address`, or 0. Only calls within a few megabytes
 * count, so that one question about a huge file does not read all of it.
 */
uint64_t call_targets_before(struct call_targets *targets, const struct image *image,
			     uint64_t lowest, uint64_t address);
void call_targets_free(struct call_targets *targets);
