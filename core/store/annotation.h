/*
 * The links and arguments of a row, which together are called its annotations.
 *
 * Wake-ups and frame numbers are so common that they are kept inside the row, in `tid` and
 * `address`. That is also where plugins and recordings of version 1.0 put them. Only annotation.c
 * knows about this short form, so read them through this header, and never from the row.
 *
 * The functions that read need a row that points into the store. [holds the read lock]
 */
#pragma once

#include "store/store.h"

/* The type of a link. The types of arguments are the LANETOP_ARGUMENT_ constants. */
#define ANNOTATION_LINK 64

struct annotation {
	uint8_t type;
	const char *key;    /* an argument's key, or a link's kind */
	const char *string; /* the value of a string argument */
	union {
		int64_t integer; /* also a boolean, which is 0 or 1 */
		double real;     /* may be NaN or infinite */
		uint64_t address;
		int64_t time_ns; /* the moment that a link leads to */
	};
	uint32_t track; /* the track that a link leads to, or 0 if the link names a thread */
	int32_t tid;    /* the thread that a link names */
};

/* A position in the annotations of a row. */
struct annotations {
	const struct row *row;
	uint8_t short_type; /* of the short form, which comes first; 0 if there is none left */
	const char *at, *end;
};

/*
 * To visit the annotations of a row:
 *
 *	struct annotations list = annotations_of(track, row);
 *	for (struct annotation annotation; annotations_next(&list, &annotation);)
 *
 * When an outer slice shows again after an inner one, the new row repeats only the short form.
 */
struct annotations annotations_of(const struct track *track, const struct row *row);
/* This is only for annotations_next, which saves the call for the many rows that have none. */
bool annotations_read(struct annotations *list, struct annotation *annotation);

static inline bool annotations_next(struct annotations *list, struct annotation *annotation)
{
	return (list->short_type || list->at != list->end) && annotations_read(list, annotation);
}

/* Returns the track that a link leads to, or NULL if the store does not have that track. */
const struct track *link_target(const struct store *store, const struct annotation *link);
/* Returns the tid of the thread that woke the row's thread, or 0. */
int32_t row_waker(const struct store *store, const struct track *track, const struct row *row);
/* Returns the number of the rendered frame that a frame's or a pass's row is about, or 0. */
uint64_t row_frame_number(const struct track *track, const struct row *row);
/* Returns how deeply the slices of a marker track are nested. Other tracks have depth 0. */
uint32_t track_depth(const struct track *track);

/*
 * Adds an annotation to the batch's last row, whose track has `role`. Adding one that the row
 * already has in the short form changes nothing. Returns -E2BIG if the row has no room left.
 */
int annotation_add(struct batch *batch, const char *role, const struct annotation *annotation);
/* Returns the `address` for a track's definition. A marker track keeps its depth there. */
uint64_t track_address_for(const struct lanetop_track *track);
