/*
 * Runs a pane's queries on a separate thread, so that a slow query never blocks the screen. A query
 * that is no longer wanted is cancelled. [main thread]
 */
#pragma once

#include "query/view.h"
#include "tui/state/viewport.h"

/*
 * Everything that a pane wants computed. Questions are compared as bytes, so zero one before you
 * fill it in. Whatever the query points to must outlive the worker.
 */
struct question {
	const struct view *view;        /* If it is NULL, only the summary is computed. */
	const struct view *second_view; /* Optional. */
	struct query query;
	/* From sources_generation. It changes when new symbols may be found. */
	unsigned generation;
	struct time_span
		baseline; /* If it is not empty, the table is a comparison with this time. */
};

struct answer {
	struct question question;
	struct table table, second, summary;
	uint64_t version; /* The store's version when the queries started. */
	int64_t end_ns;   /* The store's end at that moment. */
	int64_t cost_ns;  /* How long the queries took. */
};

struct worker;

int worker_new(struct store *store, struct worker **out);
void worker_free(struct worker *worker);
/* Returns a descriptor that is readable when a new answer is ready. */
int worker_fd(const struct worker *worker);
bool worker_is_busy(struct worker *worker);
/*
 * Starts on a question if the user has changed it, or if its answer is out of date and a refresh is
 * due. Returns whether it started. [holds the read lock]
 */
bool worker_ask(struct worker *worker, const struct question *question,
		const struct viewport *view);
/* Waits up to wait_ms for a new answer, which then replaces the one in worker_answer. */
void worker_take(struct worker *worker, int wait_ms);
/* Returns the answer that was taken last. The pointer stays the same for the worker's lifetime. */
struct answer *worker_answer(struct worker *worker);
