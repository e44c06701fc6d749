#include "query/run.h"

#include "query/notes.h"
#include "query/splice.h"
#include "symbols/sources.h"

#define ROWS_IN_A_PAGE 4096
/*
 * One run can miss the code of samples, the next that of waits, and the next a source file. A live
 * store can miss new code in every run.
 */
#define MOST_RUNS 5

static int do_locked(const struct store *store, const struct view *view, struct query query,
		     query_work *work, void *user, struct table *table)
{
	SCOPED(splice_free) struct splice splice = { 0 };
	SCOPED(arena_free) struct arena sets = { 0 };
	struct query clipped = query_clip(store, &query);
	*table = (struct table){ .view = view->name,
				 .from_ns = clipped.from_ns,
				 .to_ns = clipped.to_ns };
	filter_prefer_whole_names(&query.filter, store, &sets);
	int err = sets.failed ? -ENOMEM : 0;
	if (!err && query.filter.marker) {
		err = splice_make_of_markers(&splice, store, &query, table);
		store = splice.store;
		query = splice.query;
	}
	if (!err) {
		if (!query.page_ns)
			notes_add(store, view, &query, table);
		clipped = query_clip(store, &query);
		err = work(user, store, &clipped, table);
	}
	if (splice.store)
		splice_restore_moments(&splice, table);
	return err;
}

int query_do(struct store *store, const struct view *view, const struct query *query,
	     query_work *work, void *user, struct table *table)
{
	SCOPED(source_misses_free) struct source_misses misses = { 0 };
	struct query asked = *query;
	asked.misses = &misses;
	int err;
	for (int run = 1;; run++) {
		asked.may_give_up = run < MOST_RUNS;
		table_free(table);
		store_lock_read(store);
		err = do_locked(store, view, asked, work, user, table);
		store_unlock(store);
		if (!misses.count || run == MOST_RUNS || query_is_cancelled(query))
			break;
		sources_load(query->sources, &misses, query->cancel);
	}
	if (query_is_cancelled(query))
		return -ECANCELED;
	return err || !table_failed(table) ? err : -ENOMEM;
}

static int run_view(void *view, const struct store *store, const struct query *query,
		    struct table *table)
{
	return ((const struct view *)view)->run(store, query, table);
}

int query_run(struct store *store, const struct view *view, const struct query *query,
	      struct table *table)
{
	int err = query_do(store, view, query, run_view, (void *)view, table);

	if (query->limit)
		table_limit(table, query->limit);
	return err;
}

int query_run_paged(struct store *store, const struct view *view, const struct query *query,
		    bool (*take_page)(void *user, const struct table *table), void *user,
		    struct table *table)
{
	struct query page = *query;
	/* A spliced store would have to be made again for every page. */
	page.page_rows = query->limit || query->filter.marker ? 0 : ROWS_IN_A_PAGE;
	int err = query_run(store, view, &page, table);
	SCOPED(table_free)
	struct table first = { .from_ns = table->from_ns, .to_ns = table->to_ns };
	table_copy_notes(&first, table);
	while (!err && table->next_page_ns && take_page(user, table)) {
		page.page_ns = table->next_page_ns;
		page.to_ns = first.to_ns;
		err = query_run(store, view, &page, table);
		table->from_ns = first.from_ns;
	}
	table_copy_notes(table, &first);
	return err;
}
