/* A hash table from a 64-bit key to a number, a sum or a pointer. A zeroed map is empty. */
#pragma once

#include "base/vec.h"

#define MAP_NO_KEY UINT64_MAX /* the one key that cannot be stored */

struct map_slot {
	uint64_t key;
	union {
		uint64_t number;
		double sum;
		void *pointer;
	};
};

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

struct map_slot *map_find(const struct map *map, uint64_t key);
/*
 * Finds the key's slot, or adds a slot with the value 0. The pointer is valid until the map next
 * changes. Returns NULL if memory ran out.
 */
struct map_slot *map_insert(struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);
/* Calls free() on every value of a map of pointers, and then frees the map. */
void map_free_pointers(struct map *map);

/* The getters return 0 or NULL for a missing key. The setters return false if memory ran out. */
uint64_t map_number(const struct map *map, uint64_t key);
double map_sum(const struct map *map, uint64_t key);
void *map_pointer(const struct map *map, uint64_t key);
bool map_set_number(struct map *map, uint64_t key, uint64_t number);
bool map_add_to_sum(struct map *map, uint64_t key, double amount);
bool map_set_pointer(struct map *map, uint64_t key, void *pointer);
/*
 * Returns the pointer that is stored for a key. If there is none, stores and returns `size_bytes`
 * of zeroed memory from calloc(). Returns NULL if memory ran out.
 */
void *map_find_or_allocate(struct map *map, uint64_t key, size_t size_bytes);

struct map_slot *map_next(const struct map *map, const struct map_slot *after);
/* The map must not change inside the loop. */
#define MAP_EACH(slot, map) \
	for (struct map_slot *slot = map_next(map, NULL); (slot); (slot) = map_next(map, slot))

/* The position of a MAP_EACH_POINTER loop. A zeroed cursor is at the start. */
struct map_cursor {
	size_t start, steps;
};

void *map_next_pointer(const struct map *map, struct map_cursor *cursor);
/*
 * Visits the values of a map of pointers, none of which may be NULL. The loop may remove the key of
 * the item that it is visiting, and must make no other change to the map.
 */
#define MAP_EACH_POINTER(type, item, map)                                     \
	for (type * item, *item##_cursor = (void *)&(struct map_cursor){ 0 }; \
	     ((item) = map_next_pointer(map, (void *)item##_cursor));)

static inline size_t map_bytes(const struct map *map)
{
	return map->capacity * sizeof(struct map_slot);
}

/*
 * A growing array with one item for each key, for adding things up by group. The items stay in the
 * order in which their keys first came, and the VEC_ macros work on them. A zeroed one is empty.
 */
#define GROUPS(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
		struct map index;       \
	}

/*
 * Returns a pointer to the item for a key, or NULL if memory ran out. A new item starts as the
 * value that follows the key. The pointer is valid until the next item is added.
 */
#define GROUP_FOR(groups, key, ...)                                                    \
	({                                                                             \
		struct map_slot *slot_ = map_insert(&(groups)->index, key);            \
		if (slot_ && !slot_->number && VEC_PUSH(groups, __VA_ARGS__))          \
			slot_->number = (groups)->count;                               \
		(slot_ && slot_->number) ? &(groups)->items[slot_->number - 1] : NULL; \
	})

#define GROUPS_FREE(groups) (map_free(&(groups)->index), VEC_FREE(groups))
/* Frees a GROUPS variable when it goes out of scope. */
#define SCOPED_GROUPS SCOPED(groups_release)
void groups_release(void *groups_variable);

/*
 * Hash functions. To hash several values, pass each result as the seed of the next call. The first
 * two never return MAP_NO_KEY. hash_number skips that check, and returns it for one input in 2^64.
 */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t size_bytes);
uint64_t hash_text(uint64_t seed, const char *text);

static inline uint64_t hash_number(uint64_t seed, uint64_t number)
{
	uint64_t hash = (seed * 0xff51afd7ed558ccd + number) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}
