/*
 * Reads the snapshot of a rendered frame. A snapshot is a list of parts, each of which is one line
 * of text with fields; docs/format.md describes them. [holds the read lock]
 */
#pragma once

#include "query/query.h"
#include "query/table.h"

/* Declare one with SCOPED_VEC, which frees it. */
struct snapshot {
	VEC(const char *) parts; /* from "begin" to "end"; empty if there is none */
};

/*
 * Finds the snapshot of the frame that the query names. If it names none, finds the last snapshot
 * before the end of the range, or else the first one after it. If there is no snapshot, or it is
 * incomplete, a note is added to `notes`, which may be NULL. Returns false if memory ran out.
 */
bool snapshot_find(const struct store *store, const struct query *query, struct snapshot *snapshot,
		   struct table *notes);
bool track_has_snapshots(const struct track *track);
/*
 * The index of the first part of a kind at or after `from`. If there is none, the number of parts.
 */
size_t snapshot_next(const struct snapshot *snapshot, size_t from, const char *kind);
#define SNAPSHOT_EACH(index, snapshot, kind)                                                     \
	for (size_t index = snapshot_next(snapshot, 0, kind); (index) < (snapshot)->parts.count; \
	     (index) = snapshot_next(snapshot, (index) + 1, kind))
/* Appends a part's content. */
void snapshot_content(const struct snapshot *snapshot, size_t index, struct buffer *out);
bool snapshot_has_content(const struct snapshot *snapshot, size_t index);

struct field_text {
	char text[768];
};

/* For a field that is missing, these return "" and -1. */
struct field_text part_text(const char *part, const char *key);
int64_t part_number(const char *part, const char *key);
/* This one returns UNKNOWN instead. */
int64_t part_known(const char *part, const char *key);
