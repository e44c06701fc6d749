/*
 * A growing array with one item for each key, for adding things up by group. The items stay in the
 * order in which their keys first came, and the VEC_ macros work on them. A zeroed one is empty.
 */
#ifndef QUERY_GROUPS_H
#define QUERY_GROUPS_H

#include "base/map.h"
#include "base/vec.h"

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

#endif
