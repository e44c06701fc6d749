/* Writes the lists of a batch as columns, and compresses them into chunks. */
#include "recording/encode.h"

#include <zstd.h>

#include "base/map.h"
#include "recording/schema.h"

#define ZSTD_LEVEL 3
#define FULL_CHUNK_BYTES (4 * MIB)
/* The rows are read once for each column, so those of one chunk should fit the CPU's cache. */
#define MOST_ROWS 8192
#define LONGEST_VARINT 10
/* A column of this size compresses better in a zstd block of its own. */
#define OWN_BLOCK_BYTES 400

static size_t put_varint(char *at, uint64_t value)
{
	size_t length = 0;
	for (; value >= 0x80; value >>= 7)
		at[length++] = (char)(value | 0x80);
	at[length] = (char)value;
	return length + 1;
}

static void add_varint(struct buffer *out, uint64_t value)
{
	char bytes[LONGEST_VARINT];
	buffer_add(out, bytes, put_varint(bytes, value));
}

static inline uint64_t load(const struct field *field, const char *record)
{
	/* With a constant size, each copy is one instruction and not a call. */
	uint64_t value = 0;
	const char *at = record + field->offset;
	if (field->size_bytes == sizeof(uint64_t))
		memcpy(&value, at, sizeof(uint64_t));
	else if (field->size_bytes == sizeof(uint32_t))
		memcpy(&value, at, sizeof(uint32_t));
	else if (field->size_bytes == sizeof(uint16_t))
		memcpy(&value, at, sizeof(uint16_t));
	else
		memcpy(&value, at, sizeof(uint8_t));
	unsigned spare_bits = 64 - 8 * (unsigned)field->size_bytes;
	return field->min < 0 ? (uint64_t)((int64_t)(value << spare_bits) >> spare_bits) : value;
}

static void add_numbers(struct buffer *out, const struct section *section,
			const struct field *described, const char *records, size_t count)
{
	/* The compiler cannot know that the bytes that are written leave the originals alone. */
	const struct field own = *described;
	const struct field *field = &own;
	const size_t record_bytes = section->record_bytes;
	char *at = buffer_extend(out, count * LONGEST_VARINT);
	uint64_t before = 0;
	if (!at)
		return;
	for (size_t i = 0; i < count; i++) {
		uint64_t value = load(field, records + i * record_bytes);
		uint64_t number = field->coding == CODING_CHANGE ? value - before : value;
		bool is_real = field->coding == CODING_REAL;
		uint64_t zigzag = number << 1 ^ -(number >> 63);
		at += put_varint(at, is_real ? __builtin_bswap64(value ^ before) : zigzag);
		before = value;
	}
	buffer_truncate(out, (size_t)(at - out->data));
}

struct span {
	const char *bytes;
	size_t size_bytes; /* for a text, this includes the NUL */
};

/* Returns the bytes that stand for a text or for a packed list in its column. */
static struct span span_of(const struct batch *batch, const struct field *field, const char *record)
{
	if (field->coding == CODING_LIST) {
		const char *list = batch_annotations(batch, (uint32_t)load(field, record));
		list = list ? list : "\0";
		return (struct span){ list, packed_list_bytes(list) };
	}
	const char *text = field->coding == CODING_NAME ? record + field->offset
							: batch->text.data + load(field, record);
	return (struct span){ text, strlen(text) + 1 };
}

static void add_column(struct encoder *encoder, const struct batch *batch,
		       const struct section *section, const struct field *field,
		       const char *records, size_t count)
{
	struct buffer *out = &encoder->plain;
	size_t start = out->size;
	uint32_t length = 0;
	buffer_add(out, &length, sizeof(length));
	if (field->coding < CODING_NAME)
		add_numbers(out, section, field, records, count);
	for (size_t i = 0; field->coding >= CODING_NAME && i < count; i++) {
		struct span span = span_of(batch, field, records + i * section->record_bytes);
		buffer_add(out, span.bytes, span.size_bytes);
	}
	if (out->failed)
		return;
	length = (uint32_t)(out->size - start - sizeof(length));
	memcpy(out->data + start, &length, sizeof(length));
	out->failed = length >= OWN_BLOCK_BYTES && !VEC_PUSH(&encoder->breaks, out->size);
}

/* Adds as many of the records as one chunk should hold, and returns how many that was. */
static size_t add_section(struct encoder *encoder, const struct batch *batch,
			  const struct section *section, const char *records, size_t count)
{
	size_t columns = 0;
	count = MIN(count, section == ROWS_SECTION ? MOST_ROWS : MOST_RECORDS);
	for (const struct field *field = section->fields;
	     field->size_bytes && (field->coding != CODING_LIST || batch->annotations.size);
	     field++, columns++)
		for (size_t i = 0, bytes = 0; field->coding > CODING_NAME && i < count; i++) {
			bytes += span_of(batch, field, records + i * section->record_bytes)
					 .size_bytes;
			count = bytes > FULL_CHUNK_BYTES ? i + 1 : count;
		}
	add_varint(&encoder->plain, section->type);
	add_varint(&encoder->plain, count);
	add_varint(&encoder->plain, columns);
	for (size_t i = 0; i < columns; i++)
		add_column(encoder, batch, section, &section->fields[i], records, count);
	return count;
}

static bool pack(struct encoder *encoder)
{
	if (!encoder->zstd && (encoder->zstd = ZSTD_createCCtx()))
		ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	buffer_truncate(&encoder->packed, 0);
	ZSTD_outBuffer out = { .size = ZSTD_compressBound(encoder->plain.size) +
				       16 * encoder->breaks.count };
	out.dst = buffer_extend(&encoder->packed, out.size);
	if (!encoder->zstd || !out.dst || encoder->plain.failed ||
	    !VEC_PUSH(&encoder->breaks, encoder->plain.size))
		return false;
	ZSTD_CCtx_setPledgedSrcSize(encoder->zstd, encoder->plain.size);
	ZSTD_inBuffer in = { encoder->plain.data, 0, 0 };
	VEC_EACH(end, &encoder->breaks) {
		in.size = *end;
		ZSTD_EndDirective how =
			end == VEC_LAST(&encoder->breaks) ? ZSTD_e_end : ZSTD_e_flush;
		if (ZSTD_compressStream2(encoder->zstd, &out, &in, how) != 0)
			return false;
	}
	buffer_truncate(&encoder->packed, out.pos);
	return true;
}

static int add_chunk(struct encoder *encoder, struct chunk chunk, struct buffer *out)
{
	if (encoder->plain.size && !pack(encoder))
		return -ENOMEM;
	chunk.number = encoder->numbers[chunk.kind]++;
	chunk.plain_bytes = (uint32_t)encoder->plain.size;
	chunk.packed_bytes = chunk.plain_bytes ? (uint32_t)encoder->packed.size : 0;
	chunk_seal(&chunk, encoder->packed.data);
	buffer_add(out, &chunk, sizeof(chunk));
	buffer_add(out, buffer_text(&encoder->packed), chunk.packed_bytes);
	buffer_truncate(&encoder->plain, 0);
	encoder->breaks.count = 0;
	return out->failed || encoder->plain.failed ? -ENOMEM : 0;
}

int encode_definitions(struct encoder *encoder, const struct batch *batch, struct buffer *out)
{
	const struct chunk chunk = { .kind = CHUNK_DEFINITIONS };
	int err = 0;
	for (const struct section *section = sections; section < ROWS_SECTION; section++) {
		struct records records = section_records(section, batch);
		for (size_t done = 0; !err && done < records.count;) {
			const char *rest = records.items + done * section->record_bytes;
			done += add_section(encoder, batch, section, rest, records.count - done);
			if (encoder->plain.size > FULL_CHUNK_BYTES || done < records.count)
				err = add_chunk(encoder, chunk, out);
		}
	}
	return err || !encoder->plain.size ? err : add_chunk(encoder, chunk, out);
}

/*
 * The columns change little within one track, and so compress better if the rows are grouped by
 * track. The rows of each track keep their order.
 */
static bool group_by_track(struct encoder *encoder, const struct batch *batch)
{
	SCOPED(map_free) struct map places = { 0 };
	VEC_EACH(row, &batch->rows) {
		struct map_slot *slot = map_insert(&places, row->track);
		if (!slot)
			return false;
		slot->number++;
	}
	size_t next = 0;
	MAP_EACH(slot, &places) {
		next += slot->number;
		slot->number = next - slot->number;
	}
	if (!VEC_RESERVE(&encoder->grouped, batch->rows.count))
		return false;
	VEC_EACH(row, &batch->rows)
		encoder->grouped.items[map_find(&places, row->track)->number++] = *row;
	return true;
}

static int encode_rows(struct encoder *encoder, const struct batch *batch, struct buffer *out)
{
	int err = group_by_track(encoder, batch) ? 0 : -ENOMEM;
	/* If time is missing before this batch, skip a number. A reader then shows a gap. */
	encoder->numbers[CHUNK_ROWS] += batch->begin_ns > encoder->end_ns;
	encoder->end_ns = MAX(encoder->end_ns, batch->begin_ns);
	/* Even a batch without rows gets a chunk, which says how far the run is complete. */
	for (size_t done = 0; !err;) {
		size_t left = batch->rows.count - done;
		struct chunk chunk = { .kind = CHUNK_ROWS, .from_ns = encoder->end_ns };
		if (left)
			chunk.rows = (uint32_t)add_section(
				encoder, batch, ROWS_SECTION,
				(const char *)(encoder->grouped.items + done), left);
		chunk.to_ns = MAX(encoder->end_ns, chunk.rows == left ? batch->end_ns : 0);
		err = add_chunk(encoder, chunk, out);
		encoder->end_ns = chunk.to_ns;
		if ((done += chunk.rows) == batch->rows.count)
			break;
	}
	return err;
}

/*
 * All later rows depend on the definitions, so they are written twice. Then one damaged chunk
 * cannot lose them.
 */
int encode_batch(struct encoder *encoder, const struct batch *batch, struct buffer *out)
{
	size_t start = out->size;
	int err = encode_definitions(encoder, batch, out);
	size_t size_bytes = out->size - start;
	if (!err)
		err = encode_rows(encoder, batch, out);
	char *copy = err ? NULL : buffer_extend(out, size_bytes);
	if (copy)
		memcpy(copy, out->data + start, size_bytes);
	return err || copy ? err : -ENOMEM;
}

int encode_end(struct encoder *encoder, bool at_limit, struct buffer *out)
{
	struct chunk chunk = { .kind = CHUNK_END, .rows = at_limit };
	chunk.from_ns = chunk.to_ns = encoder->end_ns;
	return add_chunk(encoder, chunk, out);
}

void encoder_free(struct encoder *encoder)
{
	ZSTD_freeCCtx(encoder->zstd);
	buffer_free(&encoder->plain);
	buffer_free(&encoder->packed);
	VEC_FREE(&encoder->breaks);
	VEC_FREE(&encoder->grouped);
}
