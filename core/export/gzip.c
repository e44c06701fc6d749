#include "export/gzip.h"

#include <zlib.h>

#define WINDOW_BITS 15
#define AS_GZIP 16
#define MEMORY_LEVEL 8

bool gzip_append(struct buffer *out, const void *data, size_t size_bytes)
{
	z_stream stream = { .next_in = (Bytef *)data, .avail_in = (uInt)size_bytes };
	if (size_bytes > UINT32_MAX ||
	    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, WINDOW_BITS + AS_GZIP,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	for (int status = Z_OK; status == Z_OK;) {
		Bytef block[16384];
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		status = deflate(&stream, Z_FINISH);
		buffer_add(out, block, sizeof(block) - stream.avail_out);
	}
	deflateEnd(&stream);
	return !out->failed;
}
