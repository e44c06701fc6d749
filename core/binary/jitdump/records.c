/* Checks and decodes the records. The code that they contain is skipped. */
#include "binary/jitdump/records.h"

#include "base/system.h"

#define MAGIC 0x4a695444
#define NEWEST_VERSION 2
#define WINDOW_BYTES (64 * KIB)
#define LONGEST_NAME_BYTES (16 * KIB)
#define LARGEST_RECORD_BYTES (256 * MIB)
#define LARGEST_FILE_BYTES (8192 * MIB)
#define MOST_RECORDS 10000000

struct prefix {
	uint32_t type, size_bytes;
	uint64_t stamp;
};

struct load {
	uint32_t pid, tid;
	uint64_t mapped_at, start, size_bytes, index;
};

struct move {
	uint32_t pid, tid;
	uint64_t mapped_at, old_start, start, size_bytes, index;
};

struct unwinding {
	uint64_t size_bytes, index_bytes, mapped_bytes;
};

enum outcome {
	OUTCOME_READ,
	OUTCOME_SKIPPED,
	OUTCOME_TORN,
	OUTCOME_DAMAGED
};

/* Gives the bytes at a position, and lowers *count to the number that have been written. */
static const char *look_at(struct jit_reader *reader, uint64_t position, size_t *count)
{
	struct buffer *window = &reader->window;
	uint64_t end = reader->file_bytes + reader->unflushed.size;
	*count = position < end ? MIN(MIN(*count, WINDOW_BYTES), end - position) : 0;
	if (position >= reader->window_start &&
	    position + *count <= reader->window_start + window->size)
		return buffer_text(window) + (position - reader->window_start);

	reader->window_start = position;
	buffer_truncate(window, 0);
	size_t wanted = MIN(reader->file_bytes - MIN(position, reader->file_bytes), WINDOW_BYTES);
	ssize_t got = wanted && buffer_extend(window, wanted)
			      ? pread(reader->fd, window->data, wanted, (off_t)position)
			      : 0;
	buffer_truncate(window, (size_t)MAX(got, 0));
	uint64_t next = position + window->size;
	if (next >= reader->file_bytes && next < end)
		buffer_add(window, reader->unflushed.data + (next - reader->file_bytes),
			   MIN(end - next, WINDOW_BYTES));
	*count = MIN(*count, window->size);
	return buffer_text(window);
}

static bool copy_from(struct jit_reader *reader, uint64_t position, void *to, size_t size_bytes)
{
	size_t count = size_bytes;
	const char *bytes = look_at(reader, position, &count);
	memcpy(to, bytes, count);
	return count == size_bytes;
}

void jit_reader_refresh(struct jit_reader *reader)
{
	struct jit_header header;
	buffer_truncate(&reader->window, 0);
	buffer_truncate(&reader->unflushed, 0);
	reader->file_bytes = stdio_buffer_read(&reader->stdio, reader->fd, &reader->unflushed);
	if (!copy_from(reader, 0, &header, sizeof(header)) || !header.magic ||
	    memcmp(&header, &reader->header, sizeof(header)) == 0)
		return;
	reader->header = header;
	reader->position = header.size_bytes;
	if (header.magic != MAGIC || header.version > NEWEST_VERSION ||
	    header.size_bytes < sizeof(header))
		reader->problem = "is damaged, or is not a jitdump file of version 1 or 2, so "
				  "the code that it lists has no names";
}

static enum outcome set_range(struct jit_record *record, uint64_t start, uint64_t size_bytes)
{
	record->start = start;
	record->end = start + size_bytes;
	return size_bytes > LARGEST_RECORD_BYTES || record->end < start ? OUTCOME_DAMAGED
	       : size_bytes                                             ? OUTCOME_READ
									: OUTCOME_SKIPPED;
}

/* The name comes before the code, so it can be used even if the rest of the record is missing. */
static enum outcome read_load(struct jit_reader *reader, uint64_t at, size_t left,
			      struct jit_record *record)
{
	struct load load;
	if (left <= sizeof(load))
		return OUTCOME_DAMAGED;
	if (!copy_from(reader, at, &load, sizeof(load)))
		return OUTCOME_TORN;
	size_t room = MIN(left - sizeof(load), LONGEST_NAME_BYTES);
	size_t count = room;
	record->data = look_at(reader, at + sizeof(load), &count);
	record->data_bytes = strnlen(record->data, count);
	if (record->data_bytes == count && count < LONGEST_NAME_BYTES)
		return count < room ? OUTCOME_TORN : OUTCOME_DAMAGED;
	return set_range(record, load.start, load.size_bytes);
}

static enum outcome read_move(struct jit_reader *reader, uint64_t at, size_t left,
			      struct jit_record *record)
{
	struct move move;
	if (left < sizeof(move))
		return OUTCOME_DAMAGED;
	if (!copy_from(reader, at, &move, sizeof(move)))
		return OUTCOME_TORN;
	record->old_start = move.old_start;
	return set_range(record, move.start, move.size_bytes);
}

/*
 * The specification puts .eh_frame_hdr before .eh_frame, but perf, V8 and Python put it after. Its
 * first byte is 1, which the aligned length at the start of .eh_frame cannot be.
 */
static enum outcome read_unwinding(struct jit_reader *reader, uint64_t at, size_t left,
				   struct jit_record *record)
{
	struct unwinding unwinding;
	if (left < sizeof(unwinding))
		return OUTCOME_DAMAGED;
	if (!copy_from(reader, at, &unwinding, sizeof(unwinding)))
		return OUTCOME_TORN;
	if (unwinding.size_bytes > MIN(left - sizeof(unwinding), WINDOW_BYTES) ||
	    unwinding.index_bytes >= unwinding.size_bytes)
		return OUTCOME_SKIPPED;
	size_t count = unwinding.size_bytes;
	record->data = look_at(reader, at + sizeof(unwinding), &count);
	if (count < unwinding.size_bytes)
		return OUTCOME_TORN;
	record->data += *record->data == 1 ? unwinding.index_bytes : 0;
	record->data_bytes = count - unwinding.index_bytes;
	return OUTCOME_READ;
}

static enum outcome read_record(struct jit_reader *reader, struct jit_record *record)
{
	struct prefix prefix;
	/* A writer that maps its file makes it longer first, so zeroes are yet to be written. */
	if (!copy_from(reader, reader->position, &prefix, sizeof(prefix)) ||
	    !(prefix.type || prefix.size_bytes || prefix.stamp))
		return OUTCOME_TORN;
	if (prefix.size_bytes < sizeof(prefix) || prefix.size_bytes > LARGEST_RECORD_BYTES)
		return OUTCOME_DAMAGED;
	*record = (struct jit_record){ prefix.type, .stamp = prefix.stamp };
	uint64_t at = reader->position + sizeof(prefix);
	size_t left = prefix.size_bytes - sizeof(prefix);
	enum outcome outcome = prefix.type == JIT_LOAD   ? read_load(reader, at, left, record)
			       : prefix.type == JIT_MOVE ? read_move(reader, at, left, record)
			       : prefix.type == JIT_UNWINDING
				       ? read_unwinding(reader, at, left, record)
				       : OUTCOME_SKIPPED;
	if (outcome == OUTCOME_READ || outcome == OUTCOME_SKIPPED) {
		reader->position += prefix.size_bytes;
		reader->record_count++;
	}
	return outcome;
}

bool jit_reader_next(struct jit_reader *reader, struct jit_record *record)
{
	enum outcome outcome = OUTCOME_SKIPPED;
	while (outcome == OUTCOME_SKIPPED && reader->header.magic && !reader->problem) {
		if (reader->position > LARGEST_FILE_BYTES || reader->record_count > MOST_RECORDS)
			reader->problem = "has over 8G or 10 million records, so the code that it "
					  "lists after those has no names";
		else
			outcome = read_record(reader, record);
	}
	if (outcome == OUTCOME_DAMAGED)
		reader->problem =
			"is damaged, so the code that it lists after the damage has no names";
	return outcome == OUTCOME_READ;
}

void jit_reader_close(struct jit_reader *reader)
{
	file_close(&reader->fd);
	buffer_free(&reader->unflushed);
	buffer_free(&reader->window);
}
