/* Decompresses .gnu_debugdata with liblzma, into a file in memory. */
#include "binary/mini_debug.h"

#include <lzma.h>
#include <sys/mman.h>

#include "base/system.h"

#define LARGEST_UNPACKED_BYTES (256 * MIB)

static bool unpack(const Elf_Data *packed, int fd)
{
	uint8_t block[65536];
	lzma_stream stream = { .next_in = packed->d_buf, .avail_in = packed->d_size };
	lzma_ret result = lzma_stream_decoder(&stream, LARGEST_UNPACKED_BYTES, 0);
	while (result == LZMA_OK && stream.total_out < LARGEST_UNPACKED_BYTES) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		result = lzma_code(&stream, LZMA_FINISH);
		if (file_write_all(fd, block, sizeof(block) - stream.avail_out) != 0)
			result = LZMA_MEM_ERROR;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

bool mini_debug_open(const struct image *image, struct image **mini)
{
	if (!image_find_section(image, ".gnu_debugdata", NULL))
		return true;
	const Elf_Data *packed = image_read_section(image, ".gnu_debugdata").data;
	SCOPED(file_close) int fd = memfd_create("symbols", MFD_CLOEXEC);
	return fd >= 0 && packed && unpack(packed, fd) && image_open(fd, mini) == 0;
}
