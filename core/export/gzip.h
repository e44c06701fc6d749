/* Compresses data into the gzip format, with zlib. */
#pragma once

#include "base/buffer.h"

/* Appends the data as a gzip file. Returns false if memory ran out. */
bool gzip_append(struct buffer *out, const void *data, size_t size_bytes);
