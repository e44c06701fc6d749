#include "query/run.h"

#include "base/threads/pipeline.h"
#include "query/notes.h"
#include "query/splice.h"
#include "symbols/sources.h"

#define ROWS_IN_A_PAGE 4096
/*
 * One run can miss the code of samples, the next that of waits, the next a function's instructions,
 * and the next a source file. Code that several functions share takes two more. A live store can
 * miss new code in every run.
 */
#define MOST_RUNS 8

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
	if (!err && view->finish)
		view->finish(query, table);
	return err;
}

struct paging {
	struct store *store;
	const struct view *view;
	struct query query;
	bool (*take_page)(void *user, const struct table *table);
	void *user;
	const struct table *first;
	struct table pages[PIPELINE_SLOTS];
	/* The stage that makes the pages sets these. */
	struct table *last;
	bool lacks_rows;
	int err;
};

static void make_later_pages(void *user, struct pipeline *pipeline)
{
	struct paging *paging = user;
	struct query query = paging->query;
	query.page_ns = paging->first->next_page_ns;
	query.to_ns = paging->first->to_ns;
	do {
		struct table *page = &paging->pages[pipeline_slot(pipeline)];
		paging->err = query_run(paging->store, paging->view, &query, page);
		/* The start of a page's range is clipped to the oldest time that the store still
		 * has. */
		paging->lacks_rows |= page->from_ns > query.page_ns;
		page->from_ns = paging->first->from_ns;
		page->to_ns = paging->first->to_ns;
		query.page_ns = page->next_page_ns;
		paging->last = page;
	} while (!paging->err && query.page_ns && pipeline_pass(pipeline));
}

static bool use_page(void *user, size_t slot)
{
	struct paging *paging = user;
	return paging->take_page(paging->user, &paging->pages[slot]);
}

int query_run_paged(struct store *store, const struct view *view, const struct query *query,
		    bool (*take_page)(void *user, const struct table *table), void *user,
		    struct table *table)
{
	struct paging paging = { store, view, *query, take_page, user, .first = table };
	/* A spliced store would have to be made again for every page. */
	paging.query.page_rows = query->limit || query->filter.marker ? 0 : ROWS_IN_A_PAGE;
	int err = query_run(store, view, &paging.query, table);
	if (err || !table->next_page_ns || !take_page(user, table))
		return err;

	/* Only a store that never changes gives the same pages, however early they are made. */
	const char *thread_name = store->is_from_file ? "lanetop-pages" : NULL;
	pipeline_run(&(struct pipeline_stages){ thread_name, make_later_pages, use_page, &paging });
	struct table first = *table;
	*table = *paging.last;
	*paging.last = first;
	table_copy_notes(table, &first);
	if ((table->lacks_rows = paging.lacks_rows))
		table_note(table, NOTE_DROPPED_WHILE_WRITING);
	for (size_t slot = 0; slot < PIPELINE_SLOTS; slot++)
		table_free(&paging.pages[slot]);
	return paging.err;
}
