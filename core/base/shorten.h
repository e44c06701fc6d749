/* Shortens function names so that they fit a column. */
#pragma once

#include "base/buffer.h"

/*
 * Appends a C++ or Rust name, shortened to at most `width` bytes if that is possible. The
 * parameters are removed first, then the template arguments, and then the outer scopes one by one.
 */
void shorten_name(struct buffer *out, const char *name, size_t width);
