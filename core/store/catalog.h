/*
 * Gives ids to strings on the collecting side, and writes their definitions into a batch. The
 * catalog never looks at the store, so collection does not wait for the store's readers.
 */
#pragma once

#include "base/map.h"
#include "store/batch.h"

/* Set `batch`, and leave the rest zeroed. */
struct catalog {
	struct batch *batch;
	struct map strings, notes;
};

/* Returns the id of a text. Returns 0 for NULL, for the empty text, and if memory ran out. */
uint32_t catalog_string(struct catalog *catalog, const char *text);
/* Adds a note to the batch, unless the same note was added before. */
void catalog_note(struct catalog *catalog, const char *role, const char *text);
void catalog_free(struct catalog *catalog);
