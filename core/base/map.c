#include "base/map.h"

#include <stdlib.h>
#include <string.h>

static size_t home_of(const struct map *map, uint64_t key)
{
	key = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
	return (key ^ key >> 29) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it would go. */
static struct map_slot *probe(const struct map *map, uint64_t key)
{
	size_t at = home_of(map, key);
	while (map->slots[at].key != key && map->slots[at].key != MAP_NO_KEY)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

static bool grow(struct map *map)
{
	struct map grown = { .count = map->count,
			     .capacity = map->capacity ? map->capacity * 2 : 8 };
	grown.slots = reallocarray(NULL, grown.capacity, sizeof(*grown.slots));
	if (!grown.slots)
		return false;
	memset(grown.slots, 0xff, map_bytes(&grown));
	MAP_EACH(slot, map)
		*probe(&grown, slot->key) = *slot;
	free(map->slots);
	*map = grown;
	return true;
}

struct map_slot *map_find(const struct map *map, uint64_t key)
{
	struct map_slot *slot = map->count ? probe(map, key) : NULL;
	return slot && slot->key != MAP_NO_KEY ? slot : NULL;
}

struct map_slot *map_insert(struct map *map, uint64_t key)
{
	struct map_slot *slot = map_find(map, key);
	if (slot || key == MAP_NO_KEY)
		return slot;
	if (map->count * 4 >= map->capacity * 3 && !grow(map))
		return NULL;
	slot = probe(map, key);
	*slot = (struct map_slot){ .key = key };
	map->count++;
	return slot;
}

/* Shifts later entries of the cluster back, so that no tombstones build up. */
void map_remove(struct map *map, uint64_t key)
{
	struct map_slot *slot = map_find(map, key);
	if (!slot)
		return;
	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(slot - map->slots);
	for (size_t at = (hole + 1) & mask; map->slots[at].key != MAP_NO_KEY;
	     at = (at + 1) & mask) {
		if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].key = MAP_NO_KEY;
	map->count--;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}

uint64_t map_number(const struct map *map, uint64_t key)
{
	const struct map_slot *slot = map_find(map, key);
	return slot ? slot->number : 0;
}

void *map_pointer(const struct map *map, uint64_t key)
{
	const struct map_slot *slot = map_find(map, key);
	return slot ? slot->pointer : NULL;
}

bool map_set_number(struct map *map, uint64_t key, uint64_t number)
{
	struct map_slot *slot = map_insert(map, key);
	if (slot)
		slot->number = number;
	return slot != NULL;
}

bool map_set_pointer(struct map *map, uint64_t key, void *pointer)
{
	struct map_slot *slot = map_insert(map, key);
	if (slot)
		slot->pointer = pointer;
	return slot != NULL;
}

struct map_slot *map_next(const struct map *map, const struct map_slot *after)
{
	for (size_t at = after ? (size_t)(after - map->slots) + 1 : 0; at < map->capacity; at++)
		if (map->slots[at].key != MAP_NO_KEY)
			return &map->slots[at];
	return NULL;
}

uint64_t hash_bytes(uint64_t seed, const void *data, size_t size_bytes)
{
	const unsigned char *bytes = data;
	uint64_t hash = seed ^ 0xcbf29ce484222325; /* FNV-1a */
	for (size_t i = 0; i < size_bytes; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3;
	return hash == MAP_NO_KEY ? 0 : hash;
}

uint64_t hash_text(uint64_t seed, const char *text)
{
	return text ? hash_bytes(seed, text, strlen(text) + 1) : hash_bytes(seed, "", 1);
}
