/*
 * Fuzzes the reader of recordings. An input that lacks the file's header is taken as a series of
 * uncompressed chunks, which this file compresses and gives valid checksums.
 */
#include <zstd.h>

#include "recording/chunk.h"
#include "recording/reader.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/questions.h"

static void pack(const uint8_t *data, size_t size_bytes, struct buffer *file)
{
	static char packed[MIB];
	buffer_add(file, &(struct file_header){ FILE_MAGIC, FILE_VERSION, 0 },
		   sizeof(struct file_header));
	for (struct chunk chunk; size_bytes >= sizeof(chunk);) {
		memcpy(&chunk, data, sizeof(chunk));
		chunk.plain_bytes = (uint32_t)MIN(chunk.plain_bytes, size_bytes - sizeof(chunk));
		size_t packed_bytes = ZSTD_compress(packed, sizeof(packed), data + sizeof(chunk),
						    chunk.plain_bytes, 1);
		chunk.packed_bytes = chunk.plain_bytes && !ZSTD_isError(packed_bytes)
					     ? (uint32_t)packed_bytes
					     : 0;
		chunk_seal(&chunk, packed);
		buffer_add(file, &chunk, sizeof(chunk));
		buffer_add(file, packed, chunk.packed_bytes);
		data += sizeof(chunk) + chunk.plain_bytes;
		size_bytes -= sizeof(chunk) + chunk.plain_bytes;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct buffer file = { 0 };
	struct store *store;
	if (size_bytes && data[0] == FILE_MAGIC[0])
		buffer_add(&file, data, size_bytes);
	else
		pack(data, size_bytes, &file);
	int fd = file_of(file.data, file.size);
	if (reader_load(fd, "input", &(struct reader_options){ 256 * MIB, true, .to_ns = FOREVER },
			&store, &(struct error){ 0 }) == 0)
		ask_everything(store, size_bytes);
	close(fd);
	buffer_free(&file);
	return 0;
}
