/* Reads the snapshot of a frame: the parts that docs/format.md describes. [holds the read lock] */
#ifndef VIEWS_GRAPHICS_SNAPSHOT_H
#define VIEWS_GRAPHICS_SNAPSHOT_H

#include "query/query.h"

struct snapshot {
	VEC(const char *) parts; /* from "begin" to "end"; empty if there is none */
};

/*
 * That of the query's frame; or else the last by the end of its range, or the first after. If there
 * is none, or something is left out of it, `notes` says so. It may be NULL.
 */
int snapshot_find(const struct store *store, const struct query *query, struct snapshot *snapshot,
		  struct table *notes);
void snapshot_free(struct snapshot *snapshot);
bool snapshot_exists(const struct store *store);
/* The index of the next part of a kind, from an index on; or the number of parts. */
size_t snapshot_next(const struct snapshot *snapshot, size_t from, const char *kind);
#define SNAPSHOT_EACH(index, snapshot, kind)                                                     \
	for (size_t index = snapshot_next(snapshot, 0, kind); (index) < (snapshot)->parts.count; \
	     (index) = snapshot_next(snapshot, (index) + 1, kind))
/* Appends a part's content. */
void snapshot_content(const struct snapshot *snapshot, size_t index, struct buffer *out);
/* Replaces `pixels` by a texture's, as RGBA from its first row on. False if it has none. */
bool snapshot_pixels(const struct snapshot *snapshot, size_t index, struct buffer *pixels);

struct field_text {
	char text[768];
};

/* "" and -1 for a field that is missing. */
struct field_text part_text(const char *part, const char *key);
int64_t part_number(const char *part, const char *key);

#endif
