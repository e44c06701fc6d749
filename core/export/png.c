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

int png_write(FILE *out, const struct pixels *pixels, bool is_opaque)
{
	/*
	 * The picture has eight bits each of red, green, blue and alpha. Its rows are not filtered.
	 */
	const uint32_t header[] = { htobe32(pixels->width), htobe32(pixels->height),
				    htobe32(0x08060000), 0 };
	SCOPED(buffer_free) struct buffer rows = { 0 };
	for (int row = 0; row < pixels->height; row++) {
		buffer_add(&rows, "", 1);
		uint8_t *to = (uint8_t *)buffer_extend(&rows, (size_t)pixels->width * 4);
		for (int x = 0; to && x < pixels->width; x++, to += 4) {
			pixels_colour(pixels, x,
				      pixels->is_top_first ? row : pixels->height - 1 - row, to);
			to[3] = is_opaque ? UINT8_MAX : to[3];
		}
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
