/*
 * Finds the event of a track that is under the cursor, and the events related to it.
 * [holds the read lock]
 */
#pragma once

#include "tui/state/viewport.h"
#include "views/waits/blame.h"

/* Returns the string id of the name of a stack's innermost function. */
static inline uint32_t stack_leaf_name(const struct store *store, uint32_t stack)
{
	return store_location(store, store_node(store, stack).location).name;
}

/*
 * Returns the row that covers the most of a span, among its first `most_rows`. `row` may be NULL.
 */
struct cursor event_longest(const struct store *store, const struct track *track,
			    struct time_span span, int most_rows);
/* Returns the row that the cursor stands for. Its `row` is NULL if there is none. */
struct cursor event_at_cursor(const struct store *store, const struct viewport *view,
			      const struct track *track);
/* Returns the time that a row covers, clipped to the run. */
struct time_span event_span(const struct store *store, const struct cursor *at);
/*
 * Returns the runnable slice that starts a running slice or ends a sleep, or NULL. That slice says
 * who woke the thread. On a track that is not of thread states, it returns the given row.
 */
const struct row *event_wake_up(const struct track *track, struct cursor at);
/*
 * Returns the thread that a row names: the waker of a thread, the thread on a CPU, or the thread
 * that queued some GPU work. Returns 0 or less if there is none.
 */
int32_t event_thread(const struct store *store, const struct track *track, const struct row *row);

/*
 * These two look at the cursor's time if that is inside the slice or wait, and else at its middle.
 */
struct wait wait_of_slice(const struct store *store, int64_t cursor_ns, const struct track *track,
			  const struct cursor *at);
struct holder holder_of_wait(const struct store *store, int64_t cursor_ns, const struct wait *wait);
