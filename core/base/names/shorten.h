/* Shortens the readable names of functions. Any other text stays as it is. */
#pragma once

#include "base/buffer.h"

/* The columns that a name may take in a sentence. */
#define NAME_WIDTH_IN_SENTENCE 60

/*
 * Appends the function's own name and its nearest scope, such as "vector::push_back". Returns how
 * many of those bytes come before the own name and its separator.
 */
size_t shorten_to_scope(struct buffer *out, const char *name);

/*
 * Appends as much of a name as fits into `width` columns, or else the function's own name. The
 * parameters are removed first, then the template arguments, and then the outer scopes one by one.
 */
void shorten_name(struct buffer *out, const char *name, size_t width);
