/* A hash table with open addressing and linear probing, and the hash functions for its keys. */
#include "base/map.h"

#define PREFETCHED_SLOTS 16
#define PREFETCHED_ITEM_BYTES 384

static size_t home_of(const struct map *map, uint64_t key)
{
	key = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
	return (key ^ key >> 29) & (map->capacity - 1);
}

/* Returns the key's slot, or the empty slot where the key would be inserted. */
static struct map_slot *slot_for(const struct map *map, uint64_t key)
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
		*slot_for(&grown, slot->key) = *slot;
	free(map->slots);
	*map = grown;
	return true;
}

/* The collector looks up keys many times for each record, so this is inlined into the getters. */
inline struct map_slot *map_find(const struct map *map, uint64_t key)
{
	struct map_slot *slot = map->count ? slot_for(map, key) : NULL;
	return slot && slot->key != MAP_NO_KEY ? slot : NULL;
}

struct map_slot *map_insert(struct map *map, uint64_t key)
{
	struct map_slot *slot = map_find(map, key);
	if (slot || key == MAP_NO_KEY)
		return slot;
	if (map->count * 4 >= map->capacity * 3 && !grow(map))
		return NULL;
	slot = slot_for(map, key);
	*slot = (struct map_slot){ .key = key };
	map->count++;
	return slot;
}

/* Later entries of the same cluster move back to fill the hole, so no tombstones are needed. */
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

void map_free_pointers(struct map *map)
{
	MAP_EACH(slot, map)
		free(slot->pointer);
	map_free(map);
}

uint64_t map_number(const struct map *map, uint64_t key)
{
	const struct map_slot *slot = map_find(map, key);
	return slot ? slot->number : 0;
}

double map_sum(const struct map *map, uint64_t key)
{
	const struct map_slot *slot = map_find(map, key);
	return slot ? slot->sum : 0;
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

bool map_add_to_sum(struct map *map, uint64_t key, double amount)
{
	struct map_slot *slot = map_insert(map, key);
	if (slot)
		slot->sum += amount;
	return slot != NULL;
}

bool map_set_pointer(struct map *map, uint64_t key, void *pointer)
{
	struct map_slot *slot = map_insert(map, key);
	if (slot)
		slot->pointer = pointer;
	return slot != NULL;
}

void *map_find_or_allocate(struct map *map, uint64_t key, size_t size_bytes)
{
	void *item = map_pointer(map, key);
	if (item || ((item = calloc(1, size_bytes)) && map_set_pointer(map, key, item)))
		return item;
	free(item);
	return NULL;
}

struct map_slot *map_next(const struct map *map, const struct map_slot *after)
{
	for (size_t at = after ? (size_t)(after - map->slots) + 1 : 0; at < map->capacity; at++)
		if (map->slots[at].key != MAP_NO_KEY)
			return &map->slots[at];
	return NULL;
}

/*
 * The loop starts at an empty slot and goes backwards. Removing the current key moves only entries
 * that lie between that key and the next empty slot, and the loop has already visited those.
 */
void *map_next_pointer(const struct map *map, struct map_cursor *cursor)
{
	while (map->count && !cursor->steps && map->slots[cursor->start].key != MAP_NO_KEY)
		cursor->start++;
	while (map->count && ++cursor->steps < map->capacity) {
		size_t at = (cursor->start - cursor->steps) & (map->capacity - 1);
		/* A loop over thousands of idle threads would spend its time on cache misses. */
		const struct map_slot *later =
			&map->slots[(at - PREFETCHED_SLOTS) & (map->capacity - 1)];
		if (later->key != MAP_NO_KEY)
			prefetch(later->pointer, PREFETCHED_ITEM_BYTES);
		if (map->slots[at].key != MAP_NO_KEY)
			return map->slots[at].pointer;
	}
	return NULL;
}

void groups_release(void *groups_variable)
{
	GROUPS(void) groups;
	memcpy(&groups, groups_variable, sizeof(groups));
	GROUPS_FREE(&groups);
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
