/* Decompresses a chunk, and reads its sections column by column. It checks every value. */
#include "recording/decode.h"

#include <zstd.h>

#include "base/text.h"
#include "recording/schema.h"
#include "store/pages.h"

#define SPARE_ID_PAGES 2048
#define RUN 32 /* how many numbers of a column are checked at once for being zeros */

struct bytes {
	const uint8_t *at, *end;
	bool bad;
};

static inline uint64_t take_varint(struct bytes *bytes)
{
	uint64_t value = 0;
	for (int shift = 0; shift < 64 && bytes->at < bytes->end; shift += 7) {
		uint8_t byte = *bytes->at++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	bytes->bad = true;
	return 0;
}

static struct bytes take_column(struct bytes *bytes)
{
	uint32_t length = UINT32_MAX;
	if (bytes->end - bytes->at >= (ptrdiff_t)sizeof(length))
		memcpy(&length, bytes->at, sizeof(length));
	bytes->bad |= (size_t)length + sizeof(length) > (size_t)(bytes->end - bytes->at);
	if (bytes->bad)
		return (struct bytes){ .bad = true };
	bytes->at += sizeof(length) + length;
	return (struct bytes){ bytes->at - length, bytes->at, false };
}

/* Skips the next RUN numbers if all of them are 0. Most columns have long runs of zeros. */
static inline bool take_zeros(struct bytes *bytes)
{
	static const uint8_t zeros[RUN];
	bool are_zeros = bytes->end - bytes->at >= RUN && memcmp(bytes->at, zeros, RUN) == 0;
	if (are_zeros)
		bytes->at += RUN;
	return are_zeros;
}

/* Returns the value that a coded number stands for, after the value `previous`. */
static inline uint64_t value_of(uint64_t coded, uint64_t previous, enum coding coding)
{
	uint64_t number = coded >> 1 ^ -(coded & 1);
	return coding == CODING_REAL     ? previous ^ __builtin_bswap64(coded)
	       : coding == CODING_CHANGE ? previous + number
					 : number;
}

/* Subtracting the minimum lets one comparison check both ends. */
static inline bool is_in_range(const struct field *field, uint64_t value)
{
	return __builtin_expect(value - (uint64_t)field->min <=
					(uint64_t)field->max - (uint64_t)field->min,
				true) ||
	       (field->may_be_forever && value == FOREVER);
}

/* This is inlined once for each size and coding, which halves the time to open a large file. */
static inline __attribute__((always_inline)) bool read_sized(struct bytes column,
							     struct field field, char *place,
							     size_t stride_bytes, size_t count,
							     size_t size_bytes, enum coding coding)
{
	uint64_t value = 0;
	for (size_t run; (run = MIN(count, RUN)); count -= run) {
		/* The records are zeroed already, and 0 is in the range of every field. */
		if (run == RUN && !value_of(0, value, coding) && take_zeros(&column)) {
			place += RUN * stride_bytes;
			continue;
		}
		for (size_t i = 0; i < run; i++, place += stride_bytes) {
			uint64_t coded =
				__builtin_expect(column.at < column.end && *column.at < 0x80, true)
					? *column.at++
					: take_varint(&column);
			value = value_of(coded, value, coding);
			if (!is_in_range(&field, value))
				return false;
			memcpy(place, &value, size_bytes);
		}
	}
	return !column.bad;
}

static bool read_numbers(struct bytes column, const struct section *section,
			 const struct field *field, char *records, size_t count)
{
#define READ(size_bytes, coding)                                                          \
	read_sized(column, *field, records + field->offset, section->record_bytes, count, \
		   size_bytes, coding)
#define READ_SIZED(size_bytes)                                            \
	(field->coding == CODING_CHANGE ? READ(size_bytes, CODING_CHANGE) \
					: READ(size_bytes, CODING_NUMBER))
	return field->coding == CODING_REAL ? READ(8, CODING_REAL)
	       : field->size_bytes == 1     ? READ_SIZED(1)
	       : field->size_bytes == 2     ? READ_SIZED(2)
	       : field->size_bytes == 4     ? READ_SIZED(4)
					    : READ_SIZED(8);
}

static bool read_texts(struct bytes column, const struct section *section,
		       const struct field *field, char *records, size_t count, struct batch *batch)
{
	for (size_t i = 0; i < count; i++) {
		const uint8_t *end =
			column.bad ? NULL : memchr(column.at, 0, (size_t)(column.end - column.at));
		char *place = records + i * section->record_bytes + field->offset;
		uint32_t at = (uint32_t)batch->text.size;
		if (!end)
			return false;
		if (field->coding == CODING_NAME) {
			text_copy(place, field->size_bytes, (const char *)column.at);
		} else {
			buffer_add(&batch->text, column.at, (size_t)(end - column.at) + 1);
			memcpy(place, &at, sizeof(at));
		}
		column.at = end + 1;
	}
	return true;
}

/* The rows point into a copy of the whole column. annotation.c checks the entries of each list. */
static bool read_lists(struct bytes column, struct track_row *rows, size_t count,
		       struct batch *batch)
{
	size_t size_bytes = (size_t)(column.end - column.at);
	size_t at = 0;
	buffer_add(&batch->annotations, column.at, size_bytes);
	for (; count && at + sizeof(list_size) <= size_bytes; count--, rows++) {
		size_t entry_bytes = packed_list_bytes(column.at + at) - sizeof(list_size);
		if (entry_bytes > LANETOP_ANNOTATION_BYTES)
			return false;
		rows->annotations = entry_bytes ? (uint32_t)(at + sizeof(list_size)) : 0;
		at += sizeof(list_size) + entry_bytes;
	}
	return !count && at <= size_bytes;
}

/* The store allocates a page for each range of ids, so scattered ids could take all memory. */
static bool ids_are_dense(struct decoder *decoder, const struct section *section,
			  const char *records, size_t count)
{
	uint64_t pages = decoder->id_pages;
	uint32_t before = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t id;
		memcpy(&id, records + i * section->record_bytes, sizeof(id));
		pages += i && id / PAGE_ITEMS != before / PAGE_ITEMS;
		before = id;
	}
	if (pages > (decoder->ids + count) / 16 + SPARE_ID_PAGES)
		return false;
	decoder->ids += count;
	decoder->id_pages = pages;
	return true;
}

/* Returns NULL for an unknown type, and for a type that does not belong in this kind of chunk. */
static const struct section *find_section(uint64_t type, bool of_rows)
{
	for (const struct section *section = sections; section <= ROWS_SECTION; section++)
		if (section->type == type && (section == ROWS_SECTION) == of_rows)
			return section;
	return NULL;
}

/* A later version may add sections and columns, so this skips the ones that it does not know. */
static int read_section(struct decoder *decoder, struct bytes *bytes, bool of_rows,
			struct batch *batch)
{
	const struct section *section = find_section(take_varint(bytes), of_rows);
	uint64_t count = take_varint(bytes);
	uint64_t columns = take_varint(bytes);
	if (bytes->bad || !count || count > MOST_RECORDS ||
	    count > (size_t)(bytes->end - bytes->at) ||
	    (section && section_records(section, batch).count))
		return -EBADMSG;
	char *records = section ? section_fill(section, batch, count) : NULL;
	if (section && !records)
		return -ENOMEM;

	const struct field *field = section ? section->fields : &(struct field){ 0 };
	for (; columns && !bytes->bad; columns--) {
		struct bytes column = take_column(bytes);
		if (!field->size_bytes)
			continue;
		if (field->coding < CODING_NAME)
			bytes->bad |= !read_numbers(column, section, field, records, count);
		else if (field->coding == CODING_LIST)
			bytes->bad |= !read_lists(column, batch->rows.items, count, batch);
		else
			bytes->bad |= !read_texts(column, section, field, records, count, batch);
		field++;
	}
	if (batch->text.failed || batch->annotations.failed)
		return -ENOMEM;
	bool lacks_a_column = field->size_bytes && !field->is_optional;
	if (bytes->bad || lacks_a_column)
		return -EBADMSG;
	return !section || !section->paged || ids_are_dense(decoder, section, records, count)
		       ? 0
		       : -EBADMSG;
}

int decode_chunk(struct decoder *decoder, const struct chunk *chunk, const void *payload,
		 struct batch *batch)
{
	if (!chunk->plain_bytes)
		return chunk->packed_bytes ? -EBADMSG : 0;
	if (!decoder->zstd)
		decoder->zstd = ZSTD_createDCtx();
	buffer_truncate(&decoder->plain, 0);
	char *plain = buffer_extend(&decoder->plain, chunk->plain_bytes);
	if (!decoder->zstd || !plain)
		return -ENOMEM;
	if (ZSTD_decompressDCtx(decoder->zstd, plain, chunk->plain_bytes, payload,
				chunk->packed_bytes) != chunk->plain_bytes)
		return -EBADMSG;

	struct bytes bytes = { (const uint8_t *)plain, (const uint8_t *)plain + chunk->plain_bytes,
			       false };
	int err = 0;
	while (!err && bytes.at < bytes.end)
		err = read_section(decoder, &bytes, chunk->kind == CHUNK_ROWS, batch);
	return err;
}

void decoder_free(struct decoder *decoder)
{
	ZSTD_freeDCtx(decoder->zstd);
	buffer_free(&decoder->plain);
}
