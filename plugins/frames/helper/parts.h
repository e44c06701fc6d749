/* The snapshot that is being written. It consists of the parts that docs/format.md describes. */
#pragma once

#include "base/map.h"
#include "sender.h"

#define MOST_DRAWS 50000

struct snapshot {
	bool is_brief; /* It only times the draws for a comparison of shaders, and is not sent. */
	struct buffer parts;
	struct buffer values; /* the lines that parts_end_values has not written yet */
	size_t draws, passes, arrays, omitted_draws, omitted_contents;
	struct map written;     /* what has been written already; see parts_is_new */
	struct map last_target; /* the last picture of each target */
};

/* Returns NULL if memory ran out. */
struct snapshot *parts_begin(bool is_brief);
/* Sends the snapshot to the plugin, and frees it. */
void parts_send(struct snapshot *snapshot, uint64_t frame, const char *renderer);
void parts_free(struct snapshot *snapshot);

/* Returns the next draw's number. If there is no room for it, counts it as omitted and returns 0.
 */
size_t parts_count_draw(struct snapshot *snapshot);
/* Whether the snapshot has room for this much content. If not, the content counts as omitted. */
bool parts_have_room(struct snapshot *snapshot, uint64_t size_bytes);
/* Returns true the first time that it is called for an object, which is then written out. */
bool parts_is_new(struct snapshot *snapshot, char kind, uint64_t name);
/* Makes a texture new again, because the frame has changed it. */
void parts_mark_changed(struct snapshot *snapshot, uint64_t texture);
#define NEW_CONTENT 'c' /* the kind for a texture's pixels */

/* Ends the part that is being written. If `content` is not NULL, it is added as further parts. */
void parts_end(struct snapshot *snapshot, const void *content, size_t size_bytes);
/* Adds a sentence about something that the snapshot lacks, unless it has the same one already. */
void parts_note(struct snapshot *snapshot, const char *format, ...) PRINTF_LIKE(2);
void parts_add_shader(struct snapshot *snapshot, uint64_t program, const char *stage,
		      const struct shader_id *id, bool is_replaced, const void *code,
		      size_t size_bytes);
/* Adds one named value, such as a uniform. Neither text may have a tab or a line break. */
void parts_add_value(struct snapshot *snapshot, const char *name, const char *format, ...)
	PRINTF_LIKE(3);
/* Adds up to 16 numbers of 32 bits as one value. `letter` is 'f' (float), 'i' or 'u' (unsigned). */
void parts_add_numbers(struct snapshot *snapshot, const char *name, char letter,
		       const void *numbers, size_t count);
/* Writes the values since the last call as one part. They belong to a "draw" or to a "program". */
void parts_end_values(struct snapshot *snapshot, const char *kind, const char *owner,
		      uint64_t number);
