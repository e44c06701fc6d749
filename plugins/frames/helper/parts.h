/* The snapshot that is being written. It consists of the parts that docs/format.md describes. */
#pragma once

#include "hooks.h"

#define MOST_NAMED 4096 /* programs and textures in one snapshot */

struct text {
	char *bytes;
	size_t size_bytes, capacity;
	bool failed;
};

struct snapshot {
	struct text parts;
	struct text line; /* the part that describes the current draw */
	size_t draws, arrays, omitted_draws, omitted_contents;
	GLuint queries[4];
	bool has_statistics;
	uint64_t named[MOST_NAMED];
	size_t named_count;
};

void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2);
/* Whether the snapshot has room for this much content. If not, the content counts as omitted. */
bool parts_have_room(struct snapshot *snapshot, uint64_t size_bytes);
/* Returns true the first time that it is called for a GL object, which is then written out. */
bool parts_is_new(struct snapshot *snapshot, char kind, GLint name);
/* Ends the part that is being written. If `content` is not NULL, it is added as further parts. */
void parts_end(struct snapshot *snapshot, const void *content, size_t size_bytes);
void parts_free(struct snapshot *snapshot);
/*
 * Returns a constant's name without "GL_". If the name is unknown, writes the number into `room`.
 */
const char *name_of_constant(GLenum constant, char room[16]);
