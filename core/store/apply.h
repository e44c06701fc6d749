/* Adds batches to a store. This is the only way in which data enters a store. */
#pragma once

#include "store/store.h"

/*
 * Adds a batch, and then evicts the oldest time if the store is over its limit. A record that
 * refers to a track or task that does not exist is skipped. [holds the write lock]
 */
void store_apply(struct store *store, const struct batch *batch);
