/*
 * Finds the place where a program's own code called into the C library or its language's runtime.
 */
#pragma once

#include "symbols/names.h"

/*
 * Appends the `function` and the `calls` of a struct lanetop_site, and returns its `library`. It
 * may read symbol tables. [collector]
 */
const char *site_describe(struct names *names, const struct stack *stack, struct buffer *function,
			  struct buffer *calls);
