#include "query/run.h"

#include "query/notes.h"
#include "query/splice.h"
#include "symbols/sources.h"

#define ROWS_IN_A_PAGE 4096
/*
 * One run can miss the code of samples, the next that of waits, and the next a source file. Code
 * that several functions share takes two more. A live store can miss new code in every run.
 */
#define MOST_RUNS 7

static void do_locked(const struct store *store, const struct view *view, struct query query,
		      struct splice *splice, query_work *work, void *user, struct table *table)
{
	SCOPED(arena_free) struct arena sets = { 0 };
	struct query clipped = query_clip(store, &query);
	*table = (struct table){ .view = view->name,
				 .from_ns = clipped.from_ns,
				 .to_ns = clipped.to_ns };
	filter_prefer_whole_names(&query.filter, store, &sets);
	table->failed = sets.failed;
	if (query.filter.marker) {
		splice_make_of_markers(splice, store, &query, table);
		store = splice->store;
		query = splice->query;
	}
	if (table->failed)
		return;
	if (!query.page_ns)
		notes_add(store, view, &query, table);
	clipped = query_clip(store, &query);
	work(user, store, &clipped, table);
	if (splice->store)
		splice_restore_moments(splice, table);
}

int query_do(struct store *store, const struct view *view, const struct query *query,
	     query_work *work, void *user, struct table *table)
{
	SCOPED(source_misses_free) struct source_misses misses = { 0 };
	SCOPED(splice_free) struct splice splice = { 0 };
	struct query asked = *query;
	asked.misses = &misses;
	for (int run = 1;; run++) {
		asked.may_repeat = run < MOST_RUNS;
		table_free(table);
		store_lock_read(store);
		do_locked(store, view, asked, &splice, work, user, table);
		/* A splice borrows from the store, so it outlasts the lock only if nothing changes.
		 */
		if (!store->is_from_file)
			splice_free(&splice);
		store_unlock(store);
		if (!query_will_repeat(&asked) || query_is_cancelled(query))
			break;
		sources_load(query->sources, &misses, query->cancel);
	}
	return query_is_cancelled(query) ? -ECANCELED : table_failed(table) ? -ENOMEM : 0;
}

static void run_view(void *view, const struct store *store, const struct query *query,
		     struct table *table)
{
	((const struct view *)view)->run(store, query, table);
}

int query_run(struct store *store, const struct view *view, const struct query *query,
	      struct table *table)
{
	int err = query_do(store, view, query, run_view, (void *)view, table);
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
		/*
		 * The start of a page's range is clipped to the oldest time that the store still
		 * has.
		 */
		first.lacks_rows |= table->from_ns > page.page_ns;
		table->from_ns = first.from_ns;
		table->to_ns = first.to_ns;
	}
	table_copy_notes(table, &first);
	if ((table->lacks_rows = first.lacks_rows))
		table_note(table, NOTE_DROPPED_WHILE_WRITING);
	return err;
}
