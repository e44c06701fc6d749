/* Tells the user when the samples are in a stripped module. [holds the read lock] */
#pragma once

#include "query/stacks/stack_reader.h"

/*
 * Most programs call into some stripped library, so only the hottest one gets a note. The reader's
 * query must have sources.
 */
void stripped_note_add(const struct stack_reader *reader, struct table *table);
