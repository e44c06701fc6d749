/* Adds up a range of a series by stack, CPU and state: a merge of digests, not a scan of rows. */
#ifndef STORE_DIGEST_H
#define STORE_DIGEST_H

#include "store/series.h"

/* May be called with the same stack, CPU and state many times. Returns false to stop. */
typedef bool tally_visitor(void *user, const struct tally *tally);

/* False if the visitor stopped it. */
bool series_tally(const struct series *series, int64_t from_ns, int64_t to_ns, tally_visitor *visit,
		  void *user);

/* For series.c: a block has filled, and the next begins at next_ns. */
void digest_note_block(struct series *series, int64_t next_ns);
void digest_trim(struct series *series, int64_t before_ns);

#endif
