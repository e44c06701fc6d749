/*
 * Gathers what a run produces into batches, and passes them to the store when no reader is in
 * the way. It takes times on CLOCK_MONOTONIC. [collector]
 */
#ifndef INGEST_JOURNAL_H
#define INGEST_JOURNAL_H

#include "store/catalog.h"
#include "store/store.h"
#include "symbols/namer.h"

struct journal {
	struct store *store;
	struct batch batch;
	struct batch backlog; /* what a reader has kept from the store */
	void (*tap)(void *user, const struct batch *batch);
	void *tap_user;
	struct catalog catalog;
	struct namer *namer;
	struct map notes;
	struct map cuts; /* how many stacks each cause has cut */
	uint64_t stacks;
	uint32_t latest_stack;
	int64_t origin_ns; /* until it is set, every time counts as the start */
	uint32_t last_gap;
};

int journal_open(struct journal *journal, struct store *store, const struct symbol_paths *paths);
void journal_close(struct journal *journal);

static inline int64_t journal_time(const struct journal *journal, int64_t time_ns)
{
	if (time_ns == FOREVER)
		return FOREVER;
	return time_ns > journal->origin_ns ? time_ns - journal->origin_ns : 0;
}

uint32_t journal_string(struct journal *journal, const char *text);
uint32_t journal_stack(struct journal *journal, const struct stack *stack);
/* 0 unless the same stack has been made before. */
uint32_t journal_find_stack(struct journal *journal, const struct stack *stack);
/* cuts.c */
void cuts_count(struct journal *journal, const struct stack *stack);
/* The same note is kept once. */
void journal_note(struct journal *journal, const char *role, const char *text);
void journal_fact(struct journal *journal, const char *key, const char *format, ...) PRINTF_LIKE(3);
/* Gives the gap an id if it has none. Pass it again to change its end. */
void journal_gap(struct journal *journal, struct gap *gap);
/* Opens a gap of "not collected" for a source, or for all if it is 0; or ends the one that is open.
 */
void journal_begin_gap(struct journal *journal, struct gap *gap, uint32_t source, int64_t time_ns);
void journal_end_gap(struct journal *journal, struct gap *gap, int64_t time_ns);

/* The run is complete up to end_ns. With `wait`, all is in the store on return, names included. */
void journal_flush(struct journal *journal, int64_t end_ns, bool wait);

#endif
