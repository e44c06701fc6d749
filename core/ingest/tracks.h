/*
 * The tracks that plugins have declared. Their records become the store's rows here: nested
 * slices become steps, and running totals become rates. [collector]
 */
#ifndef INGEST_TRACKS_H
#define INGEST_TRACKS_H

#include "ingest/journal.h"

struct tracks {
	struct journal *journal;
	struct map by_id, by_identity;
	struct map by_task; /* has every living task; its first track, or NULL */
	uint32_t last_id;
	bool is_allocated;
};

/* The journal must outlive the result. Returns NULL if memory ran out. */
struct tracks *tracks_new(struct journal *journal);
void tracks_free(struct tracks *tracks);
struct journal *tracks_journal(const struct tracks *tracks);

/* `source` is the string id of the plugin's name. */
uint32_t tracks_declare(struct tracks *tracks, uint32_t source, const struct lanetop_track *track);
int tracks_emit(struct tracks *tracks, uint32_t source, const struct lanetop_record *record);
/* From this time on nothing is known of the source's tracks, until it emits again. */
void tracks_suspend(struct tracks *tracks, uint32_t source, int64_t time_ns);

void tracks_add_task(struct tracks *tracks, uint32_t task);
void tracks_end_task(struct tracks *tracks, uint32_t task, int64_t time_ns);

#endif
