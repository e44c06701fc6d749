#ifndef STORE_EVICT_H
#define STORE_EVICT_H

#include "store/store.h"

/* Forgets the time before before_ns, with the tasks and stacks that only it used. */
void evict_before(struct store *store, int64_t before_ns);

/* If the store is over its limit, forgets the oldest time until it is well under. */
void evict_to_limit(struct store *store);

#endif
