/*
 * Base64. No library does this for us, because the frames library uses it inside other programs,
 * where it may call only the C library.
 */
#pragma once

#include "base/buffer.h"

void base64_encode(struct buffer *out, const void *data, size_t size_bytes);
/* Appends the bytes, up to the first character that is not a digit of base64. */
void base64_decode(struct buffer *out, const char *text);
