/*
 * The tracks that plugins and importers have declared. Here their records become the store's rows:
 * nested slices become steps, and running totals become rates. [collector]
 */
#pragma once

#include "ingest/journal.h"

struct tracks;

/* The journal must outlive the result. Returns NULL if memory ran out. */
struct tracks *tracks_new(struct journal *journal);
void tracks_free(struct tracks *tracks);
struct journal *tracks_journal(const struct tracks *tracks);

/*
 * `source` is the string id of the plugin's name. These two work as `track` and `emit` do in struct
 * lanetop_host.
 */
uint32_t tracks_declare(struct tracks *tracks, uint32_t source, const struct lanetop_track *track);
int tracks_emit(struct tracks *tracks, uint32_t source, const struct lanetop_record *record);
/* Ends the source's open slices and counter values. They are unknown until it emits again. */
void tracks_suspend(struct tracks *tracks, uint32_t source, int64_t time_ns);

/* Tracks can be declared for a task only between these two calls. */
void tracks_add_task(struct tracks *tracks, uint32_t task);
void tracks_end_task(struct tracks *tracks, uint32_t task, int64_t time_ns);
