#include "export/png.h"

#include <endian.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/vec.h"

static void write_chunk(FILE *out, const char *type, const void *data, size_t size_bytes)
{
	uLong crc = crc32(crc32(0, (const Bytef *)type, 4), data, (uInt)size_bytes);
	fwrite(&(uint32_t){ htobe32((uint32_t)size_bytes) }, 4, 1, out);
	fputs(type, out);
	fwrite(data, 1, size_bytes, out);
	fwrite(&(uint32_t){ htobe32((uint32_t)crc) }, 4, 1, out);
}

int png_write(FILE *out, const void *pixels, uint32_t width, uint32_t height)
{
	/*
	 * The picture has eight bits each of red, green, blue and alpha. Its rows are not filtered.
	 */
	const uint32_t header[] = { htobe32(width), htobe32(height), htobe32(0x08060000), 0 };
	SCOPED(buffer_free) struct buffer rows = { 0 };
	for (size_t row = height; row--;) {
		buffer_add(&rows, "", 1);
		buffer_add(&rows, (const char *)pixels + row * width * 4, (size_t)width * 4);
	}
	uLongf packed_bytes = compressBound(rows.size);
	SCOPED_FREE Bytef *packed = rows.failed ? NULL : array_new(packed_bytes, 1);
	if (!packed || compress(packed, &packed_bytes, (const Bytef *)rows.data, rows.size) != Z_OK)
		return -ENOMEM;
	fputs("\x89PNG\r\n\x1a\n", out);
	write_chunk(out, "IHDR", header, 13);
	write_chunk(out, "IDAT", packed, packed_bytes);
	write_chunk(out, "IEND", "", 0);
	return 0;
}
