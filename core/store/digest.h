/*
 * Adds up a range of a series by stack, CPU and state. A digest holds these sums for several
 * blocks, so a long range costs a merge of digests and not a scan of all its rows.
 */
#pragma once

#include "store/series.h"

/* The visitor may get the same stack, CPU and state many times. It returns false to stop. */
typedef bool tally_visitor(void *user, const struct tally *tally);

/* Returns false if the visitor stopped the visit. */
bool series_tally(const struct series *series, int64_t from_ns, int64_t to_ns, tally_visitor *visit,
		  void *user);

/* Call this whenever a series has filled a block and begun the next. */
void digest_note_block(struct series *series);
/* Frees the digests that begin before a time. Call it with FOREVER before freeing the series. */
void digest_trim(struct series *series, int64_t before_ns);
