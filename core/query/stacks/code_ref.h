/* Puts a location in the form in which the sources are asked about it. [holds the read lock] */
#pragma once

#include "store/store.h"
#include "symbols/sources.h"

/*
 * This hashes the module's path, so keep the result for its locations. The strings are the store's.
 */
struct code_ref code_ref_of_module(const struct store *store, uint32_t module);
/* Moves a reference to a location in the same module. */
struct code_ref code_ref_at(struct code_ref module, struct location location);
