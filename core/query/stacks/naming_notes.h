/* Tells the user why functions have no names, and how to get them. [holds the read lock] */
#pragma once

#include "query/stacks/stack_reader.h"

/* Adds those notes, and the notes of the reader's profile. Call it after the stacks were read. */
void stack_reader_add_notes(const struct stack_reader *reader, struct table *table);
