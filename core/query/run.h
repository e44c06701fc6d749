/*
 * Runs queries. These functions take the store's read lock and release it again, and do all their
 * file I/O while it is released, so that a slow disk never holds up collection. [any thread]
 */
#pragma once

#include "query/view.h"

#define NOTE_DROPPED_WHILE_WRITING                                                                \
	"Some rows are missing, because their time was dropped from memory before they could be " \
	"written; raise memory_limit."

/*
 * Fills a zeroed table, which the caller frees even after a failure. Returns -ECANCELED if the
 * query was cancelled.
 */
int query_run(struct store *store, const struct view *view, const struct query *query,
	      struct table *table);

/*
 * Like query_run, but a view with very many rows in time order hands them to `take_page` a few
 * thousand at a time, which may return false to stop. The last page is left in the table, with the
 * notes. If a live store drops rows before their page is read, that table has `lacks_rows` set.
 * `take_page` is called on the calling thread, while another may already run the next pages.
 */
int query_run_paged(struct store *store, const struct view *view, const struct query *query,
		    bool (*take_page)(void *user, const struct table *table), void *user,
		    struct table *table);

/*
 * Calls `work` with the lock held, with the query clipped to the store and with the view's notes in
 * the table. With a filter on a marker, `work` gets a spliced store instead of the real one. If it
 * looked for debug information that was not loaded yet, that is loaded and `work` is called again
 * with an empty table. If memory runs out, `work` marks the table as failed.
 */
typedef void query_work(void *user, const struct store *store, const struct query *query,
			struct table *table);
int query_do(struct store *store, const struct view *view, const struct query *query,
	     query_work *work, void *user, struct table *table);
