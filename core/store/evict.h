/* Evicts the oldest time from a store. [holds the write lock] */
#pragma once

#include "store/store.h"

/* Frees the time before before_ns, and the tasks and stacks that only that time used. */
void evict_before(struct store *store, int64_t before_ns);

/* If the store is over its limit, evicts the oldest time until the store is well under it. */
void evict_to_limit(struct store *store);
