/* Tells the user when the samples are in a stripped module. [holds the read lock] */
#pragma once

#include "query/stacks/profile.h"

/*
 * Returns the note, or NULL if there is none, or if it has yet to be loaded. Most programs call
 * into some stripped library, so only the hottest one gets a note. The query must have sources.
 */
const char *stripped_note_find(const struct store *store, const struct query *query,
			       const struct profile *profile);
