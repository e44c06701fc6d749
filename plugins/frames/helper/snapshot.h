/* Writes down one frame's draw calls, and what they use, in the parts of docs/format.md. */
#ifndef HELPER_SNAPSHOT_H
#define HELPER_SNAPSHOT_H

#include "context.h"

#define MOST_NAMED 4096 /* programs and textures */

enum draw_kind {
	DRAW_NO_PROGRAM,
	DRAW_NO_MODE,
	DRAW_UNCOUNTED,
	DRAW_ARRAYS,
	DRAW_MANY_ARRAYS,
	DRAW_ELEMENTS,
	DRAW_MANY_ELEMENTS
};

struct draw {
	const char *call;
	enum draw_kind kind;
	GLenum mode;
	int64_t count, instances;
	int64_t first; /* vertex; or what is added to each index */
	GLenum index_type;
	const void *indices;
	int64_t first_instance;
};

struct text {
	char *bytes;
	size_t size_bytes, capacity;
	bool failed;
};

struct snapshot {
	struct text parts, line; /* the second is that of the draw under way */
	size_t draws, arrays, omitted_draws, omitted_contents;
	GLuint queries[4];
	bool has_statistics;
	uint64_t named[MOST_NAMED];
	size_t named_count;
};

void snapshot_begin(struct context *context);
/* False if the draw is left out. */
bool snapshot_before_draw(struct context *context, const struct draw *draw);
void snapshot_after_draw(struct context *context);
/* Sends it, and frees it. */
void snapshot_finish(struct context *context, uint64_t frame);
void snapshot_free(struct snapshot *snapshot);
/* True the first time that it is asked about an object. */
bool snapshot_is_new(struct snapshot *snapshot, char kind, GLint name);

/* parts.c */
void text_add(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Whether there is room for so much content. If not, it counts as left out. */
bool parts_have_room(struct snapshot *snapshot, uint64_t size_bytes);
/* Ends the part that has been written, and adds its content, if that is not NULL. */
void parts_end(struct snapshot *snapshot, const void *content, size_t size_bytes);
/* Its name without GL_, or its number. `room` has 16 bytes. */
const char *name_of_constant(GLenum constant, char *room);

/* shaders.c, textures.c and geometry.c: the last two also add fields to the draw's line. */
void shaders_write(struct context *context, GLint program);
void textures_write(struct context *context, GLint program);
void geometry_write(struct context *context, GLint program, const struct draw *draw);

#endif
