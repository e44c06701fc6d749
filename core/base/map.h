/* A hash table from a 64-bit key to a number or a pointer. A zeroed map is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAP_NO_KEY UINT64_MAX /* the one key that cannot be stored */

struct map_slot {
	uint64_t key;
	union {
		uint64_t number;
		void *pointer;
	};
};

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

struct map_slot *map_find(const struct map *map, uint64_t key);
/* Finds the slot, or adds a zeroed one. Valid until the next change. NULL if memory ran out. */
struct map_slot *map_insert(struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

/* These give 0 or NULL for a missing key, and false if memory ran out. */
uint64_t map_number(const struct map *map, uint64_t key);
void *map_pointer(const struct map *map, uint64_t key);
bool map_set_number(struct map *map, uint64_t key, uint64_t number);
bool map_set_pointer(struct map *map, uint64_t key, void *pointer);

struct map_slot *map_next(const struct map *map, const struct map_slot *after);
/* The map must not change inside the loop. */
#define MAP_EACH(slot, map) \
	for (struct map_slot *slot = map_next(map, NULL); (slot); (slot) = map_next(map, slot))

static inline size_t map_bytes(const struct map *map)
{
	return map->capacity * sizeof(struct map_slot);
}

/* Chains: pass one result as the next seed. Never returns MAP_NO_KEY. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t size_bytes);
uint64_t hash_text(uint64_t seed, const char *text);

#endif
