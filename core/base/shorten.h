/* Shortens function names so that they fit a column. */
#ifndef BASE_SHORTEN_H
#define BASE_SHORTEN_H

#include "base/buffer.h"

/*
 * Appends a C++ or Rust name, shortened to at most `width` bytes if that is possible. The
 * parameters are removed first, then the template arguments, and then the outer scopes one by one.
 */
void shorten_name(struct buffer *out, const char *name, size_t width);

#endif
