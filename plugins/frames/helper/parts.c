#include "parts.h"

#include "base/frames/base64.h"
#include "base/text.h"

#define PIECE_BYTES ((size_t)3 << 15)
/* The rest of a snapshot is reserved for the lines that describe the draws. */
#define MOST_CONTENT_BYTES (LARGEST_SNAPSHOT_BYTES / 6 * 5)
#define MOST_BYTES_BEFORE_A_DRAW (LARGEST_SNAPSHOT_BYTES - MIB)

struct snapshot *parts_begin(bool is_brief)
{
	struct snapshot *snapshot = NEW(struct snapshot, .is_brief = is_brief);
	if (snapshot)
		buffer_add(&snapshot->parts, "begin", sizeof("begin"));
	return snapshot;
}

void parts_send(struct snapshot *snapshot, uint64_t frame, const char *renderer)
{
	buffer_printf(&snapshot->parts,
		      "end\tframe=%" PRIu64
		      "\tomitted_draws=%zu\tomitted_contents=%zu\trenderer=%.200s",
		      frame, snapshot->omitted_draws, snapshot->omitted_contents, renderer);
	parts_end(snapshot, NULL, 0);
	if (!snapshot->is_brief)
		sender_put_parts(&snapshot->parts);
	parts_free(snapshot);
}

void parts_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	buffer_free(&snapshot->parts);
	buffer_free(&snapshot->values);
	map_free(&snapshot->written);
	map_free_pointers(&snapshot->last_target);
	free(snapshot);
}

size_t parts_count_draw(struct snapshot *snapshot)
{
	bool fits = snapshot->draws < MOST_DRAWS && snapshot->parts.size < MOST_BYTES_BEFORE_A_DRAW;
	snapshot->omitted_draws += !fits;
	snapshot->arrays = 0;
	return fits ? ++snapshot->draws : 0;
}

bool parts_have_room(struct snapshot *snapshot, uint64_t size_bytes)
{
	bool fits = !snapshot->is_brief && size_bytes < MOST_CONTENT_BYTES &&
		    snapshot->parts.size + size_bytes / 3 * 4 < MOST_CONTENT_BYTES;
	snapshot->omitted_contents += !fits;
	return fits;
}

bool parts_is_new(struct snapshot *snapshot, char kind, uint64_t name)
{
	uint64_t key = hash_number((uint64_t)kind, name);
	return !map_find(&snapshot->written, key) && map_insert(&snapshot->written, key);
}

void parts_mark_changed(struct snapshot *snapshot, uint64_t texture)
{
	map_remove(&snapshot->written, hash_number(NEW_CONTENT, texture));
}

void parts_end(struct snapshot *snapshot, const void *content, size_t size_bytes)
{
	buffer_add(&snapshot->parts, "", 1);
	for (size_t at = 0; content && at < size_bytes; at += PIECE_BYTES) {
		buffer_add_text(&snapshot->parts, "bytes\t");
		base64_encode(&snapshot->parts, (const char *)content + at,
			      MIN(size_bytes - at, PIECE_BYTES));
		buffer_add(&snapshot->parts, "", 1);
	}
}

void parts_note(struct snapshot *snapshot, const char *format, ...)
{
	char text[512];
	FORMAT_ARGUMENTS(text, format);
	if (!parts_is_new(snapshot, 'n', hash_text(0, text)))
		return;
	buffer_printf(&snapshot->parts, "note\ttext=%s", text);
	parts_end(snapshot, NULL, 0);
}

void parts_add_shader(struct snapshot *snapshot, uint64_t program, const char *stage,
		      const struct shader_id *id, bool is_replaced, const void *code,
		      size_t size_bytes)
{
	buffer_printf(&snapshot->parts, "shader\tprogram=%" PRIu64 "\tstage=%s\tid=%s\treplaced=%d",
		      program, stage, id->text, is_replaced);
	parts_end(snapshot, parts_have_room(snapshot, size_bytes) ? code : NULL, size_bytes);
}

void parts_add_value(struct snapshot *snapshot, const char *name, const char *format, ...)
{
	char text[1024];
	FORMAT_ARGUMENTS(text, format);
	buffer_printf(&snapshot->values, "%s\t%s\n", name, text);
}

void parts_add_numbers(struct snapshot *snapshot, const char *name, char letter,
		       const void *numbers, size_t count)
{
	buffer_add_text(&snapshot->values, name);
	for (size_t i = 0; i < MIN(count, 16); i++) {
		union {
			float real;
			int32_t integer;
			uint32_t natural;
		} number;
		memcpy(&number, (const char *)numbers + i * sizeof(number), sizeof(number));
		buffer_add_text(&snapshot->values, i ? " " : "\t");
		if (letter == 'f')
			buffer_printf(&snapshot->values, "%g", number.real);
		else
			buffer_printf(&snapshot->values, "%" PRId64,
				      letter == 'i' ? (int64_t)number.integer : number.natural);
	}
	buffer_add_text(&snapshot->values, "\n");
}

void parts_end_values(struct snapshot *snapshot, const char *kind, const char *owner,
		      uint64_t number)
{
	struct buffer *values = &snapshot->values;
	if (values->size && parts_have_room(snapshot, values->size)) {
		buffer_printf(&snapshot->parts, "values\t%s=%" PRIu64 "\tkind=%s", owner, number,
			      kind);
		parts_end(snapshot, values->data, values->size);
	}
	buffer_truncate(values, 0);
}
