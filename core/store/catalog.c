#include "store/catalog.h"

#include "store/pages.h"

/* The id for a key; a new one if *is_new. */
static uint32_t assign(struct catalog *catalog, struct map *map, uint64_t key, uint32_t *last,
		       bool *is_new)
{
	struct map_slot *slot = *last < UINT32_MAX - PAGE_ITEMS ? map_insert(map, key) : NULL;
	*is_new = slot && !slot->number;
	if (!slot) {
		catalog->batch->failed = true;
		return 0;
	}
	if (*is_new)
		slot->number = ++*last;
	return (uint32_t)slot->number;
}

/* Strings and locations go by a 64-bit hash alone: with a million, a clash is 1 in 30 million. */
uint32_t catalog_string(struct catalog *catalog, const char *text)
{
	if (!text || !*text)
		return 0;
	bool is_new;
	uint32_t id = assign(catalog, &catalog->strings, hash_text(0, text), &catalog->last_string,
			     &is_new);
	if (is_new)
		batch_add_string(catalog->batch, id, text);
	return id;
}

void catalog_note(struct catalog *catalog, const char *role, const char *text)
{
	struct note note = { catalog_string(catalog, role), catalog_string(catalog, text) };
	struct map_slot *slot = map_insert(&catalog->notes, pair_key(note.role, note.text));
	if (note.text && slot && !slot->number++)
		BATCH_ADD(catalog->batch, notes, note);
}

static uint64_t key_of_location(uint32_t module, uint64_t offset, uint32_t generation)
{
	uint64_t key = offset ^ pair_key(generation, module) * 0x9e3779b97f4a7c15;
	return key == MAP_NO_KEY ? 0 : key;
}

uint32_t catalog_find_frame(const struct catalog *catalog, uint32_t parent, uint32_t module,
			    uint64_t offset, uint32_t generation)
{
	uint32_t location = (uint32_t)map_number(&catalog->locations,
						 key_of_location(module, offset, generation));
	return location ? (uint32_t)map_number(&catalog->nodes, pair_key(parent, location)) : 0;
}

uint32_t catalog_location(struct catalog *catalog, uint32_t module, uint64_t offset,
			  uint32_t generation, bool *is_new)
{
	uint32_t id =
		assign(catalog, &catalog->locations, key_of_location(module, offset, generation),
		       &catalog->last_location, is_new);
	if (*is_new)
		BATCH_ADD(catalog->batch, locations, (struct location_def){ id, module, offset });
	return id;
}

uint32_t catalog_node(struct catalog *catalog, uint32_t parent, uint32_t location)
{
	bool is_new;
	uint32_t id = assign(catalog, &catalog->nodes, pair_key(parent, location),
			     &catalog->last_node, &is_new);
	if (is_new)
		BATCH_ADD(catalog->batch, nodes, (struct node_def){ id, parent, location });
	return id;
}

struct epoch catalog_forget_stacks(struct catalog *catalog)
{
	map_free(&catalog->locations);
	map_free(&catalog->nodes);
	/* An epoch starts on a new page, since the store frees whole pages. */
	catalog->last_node |= PAGE_ITEMS - 1;
	catalog->last_location |= PAGE_ITEMS - 1;
	struct epoch epoch = { catalog->last_node + 1, catalog->last_location + 1 };
	BATCH_ADD(catalog->batch, epochs, epoch);
	return epoch;
}

size_t catalog_stack_bytes(const struct catalog *catalog)
{
	return map_bytes(&catalog->locations) + map_bytes(&catalog->nodes);
}

void catalog_free(struct catalog *catalog)
{
	map_free(&catalog->strings);
	map_free(&catalog->notes);
	map_free(&catalog->locations);
	map_free(&catalog->nodes);
}
