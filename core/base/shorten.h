#ifndef BASE_SHORTEN_H
#define BASE_SHORTEN_H

#include "base/buffer.h"

/*
 * Appends a C++ or Rust name in at most `width` bytes if that can be done: without its parameters,
 * then without its template arguments, then without its outer scopes, one by one.
 */
void shorten_name(struct buffer *out, const char *name, size_t width);

#endif
