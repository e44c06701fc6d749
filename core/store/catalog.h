/*
 * Gives ids to strings and stacks on the collecting side, and writes their definitions into a
 * batch. It never looks at the store, so collection does not wait for readers. Ids are not
 * reused. Every function gives 0 if memory ran out.
 */
#ifndef STORE_CATALOG_H
#define STORE_CATALOG_H

#include "base/map.h"
#include "store/batch.h"

struct catalog {
	struct batch *batch;
	struct map strings, notes, locations, nodes;
	uint32_t last_string, last_location, last_node;
};

/* The empty string and NULL are 0. */
uint32_t catalog_string(struct catalog *catalog, const char *text);
/* Adds a note to the batch, unless the same note was added before. */
void catalog_note(struct catalog *catalog, const char *role, const char *text);
/* In another generation, the same offset is other code. */
uint32_t catalog_location(struct catalog *catalog, uint32_t module, uint64_t offset,
			  uint32_t generation, bool *is_new);
uint32_t catalog_node(struct catalog *catalog, uint32_t parent, uint32_t location);
/* The node of a location under a parent, if there is one already. */
uint32_t catalog_find_frame(const struct catalog *catalog, uint32_t parent, uint32_t module,
			    uint64_t offset, uint32_t generation);

/* Forgets all stacks and begins an epoch, so that the store can free the old ones in time. */
struct epoch catalog_forget_stacks(struct catalog *catalog);
size_t catalog_stack_bytes(const struct catalog *catalog);
void catalog_free(struct catalog *catalog);

#endif
