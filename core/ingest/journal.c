/* Collects a run's batches, and hands them to the store without waiting for its readers. */
#include "ingest/journal.h"

#include "base/threads/pipeline.h"
#include "store/apply.h"

/*
 * When the backlog grows past this size, collection waits for the slow reader. The kernel counts
 * the records that are lost meanwhile.
 */
#define MOST_BACKLOG_BYTES (16 * MIB)

/* The batches that are on their way from the thread of journal_run_beside_store. */
struct handover {
	struct journal *journal;
	void (*work)(void *user);
	void *user;
	struct pipeline *pipeline;
	struct batch batches[PIPELINE_SLOTS];
};

struct journal {
	struct handover *handover; /* or NULL */
	struct store *store;
	struct batch batch;
	struct batch backlog; /* earlier batches, which waited because a reader held the lock */
	void (*tap)(void *user, const struct batch *batch);
	void *tap_user;
	struct catalog catalog;
	struct namer *namer;
	struct stack_ids *stack_ids;
	int64_t origin_ns;
	uint32_t last_gap;
};

int journal_new(struct store *store, const struct symbol_paths *paths, struct journal **out)
{
	struct journal *journal = NEW(struct journal, .store = store, .origin_ns = FOREVER);
	if (!journal)
		return -ENOMEM;
	journal->catalog.batch = &journal->batch;
	int err = namer_new(paths, &journal->namer);
	if (!err && !(journal->stack_ids = stack_ids_new(&journal->catalog, journal->namer)))
		err = -ENOMEM;
	if (err)
		journal_free(journal);
	else
		*out = journal;
	return err;
}

void journal_free(struct journal *journal)
{
	if (!journal)
		return;
	namer_free(journal->namer);
	stack_ids_free(journal->stack_ids);
	catalog_free(&journal->catalog);
	batch_free(&journal->batch);
	batch_free(&journal->backlog);
	free(journal);
}

void journal_set_tap(struct journal *journal, void (*tap)(void *user, const struct batch *batch),
		     void *user)
{
	journal->tap = tap;
	journal->tap_user = user;
}

void journal_set_origin(struct journal *journal, int64_t origin_ns)
{
	journal->origin_ns = origin_ns;
}

int64_t journal_origin_ns(const struct journal *journal)
{
	return journal->origin_ns;
}

int64_t journal_time(const struct journal *journal, int64_t time_ns)
{
	return time_ns == FOREVER ? FOREVER : MAX(time_ns, journal->origin_ns) - journal->origin_ns;
}

struct batch *journal_batch(struct journal *journal)
{
	return &journal->batch;
}

struct stack_ids *journal_stack_ids(struct journal *journal)
{
	return journal->stack_ids;
}

struct namer *journal_namer(struct journal *journal)
{
	return journal->namer;
}

uint32_t journal_string(struct journal *journal, const char *text)
{
	return catalog_string(&journal->catalog, text);
}

uint32_t journal_stack(struct journal *journal, const struct stack *stack)
{
	return stack_ids_add(journal->stack_ids, stack);
}

void journal_task(struct journal *journal, const struct task_def *def)
{
	BATCH_ADD(&journal->batch, tasks, *def);
}

void journal_note(struct journal *journal, const char *role, const char *text)
{
	catalog_note(&journal->catalog, role, text);
}

void journal_fact(struct journal *journal, const char *key, const char *format, ...)
{
	va_list arguments;
	char *value;
	va_start(arguments, format);
	int length = vasprintf(&value, format, arguments);
	va_end(arguments);
	if (length < 0) {
		journal->batch.failed = true;
		return;
	}
	struct fact fact = { journal_string(journal, key), journal_string(journal, value) };
	BATCH_ADD(&journal->batch, facts, fact);
	free(value);
}

void journal_gap(struct journal *journal, struct gap *gap)
{
	if (!gap->id)
		gap->id = ++journal->last_gap;
	struct gap relative = *gap;
	relative.from_ns = journal_time(journal, gap->from_ns);
	relative.to_ns = MAX(journal_time(journal, gap->to_ns), relative.from_ns);
	BATCH_ADD(&journal->batch, gaps, relative);
}

void journal_begin_gap(struct journal *journal, struct gap *gap, uint32_t source, int64_t time_ns)
{
	if (gap->id)
		return;
	*gap = (struct gap){
		.kind = GAP_NOT_COLLECTED, .source = source, .from_ns = time_ns, .to_ns = FOREVER
	};
	journal_gap(journal, gap);
}

void journal_end_gap(struct journal *journal, struct gap *gap, int64_t time_ns)
{
	if (!gap->id)
		return;
	gap->to_ns = time_ns;
	journal_gap(journal, gap);
	gap->id = 0;
}

static void run_work(void *user, struct pipeline *pipeline)
{
	struct handover *handover = user;
	handover->pipeline = pipeline;
	handover->work(handover->user);
}

static bool apply_batch(void *user, size_t slot)
{
	struct handover *handover = user;
	struct store *store = handover->journal->store;
	pool_reserve(&store->pool, batch_bytes(&handover->batches[slot]));
	store_apply(store, &handover->batches[slot]);
	return true;
}

void journal_run_beside_store(struct journal *journal, void (*work)(void *user), void *user)
{
	struct handover handover = { journal, work, .user = user };
	journal->handover = &handover;
	pipeline_run(
		&(struct pipeline_stages){ "lanetop-decode", run_work, apply_batch, &handover });
	journal->handover = NULL;
	for (size_t slot = 0; slot < PIPELINE_SLOTS; slot++)
		batch_free(&handover.batches[slot]);
}

/* The batch changes places with one that has been applied, whose memory is then used again. */
static void hand_over(struct handover *handover, struct batch *batch)
{
	struct batch *slot = &handover->batches[pipeline_slot(handover->pipeline)];
	struct batch applied = *slot;
	*slot = *batch;
	*batch = applied;
	pipeline_pass(handover->pipeline);
	batch_clear(batch);
}

void journal_flush(struct journal *journal, int64_t end_ns, bool wait)
{
	struct store *store = journal->store;
	stack_ids_exchange_names(journal->stack_ids, wait);
	size_t stack_bytes = stack_ids_limit(journal->stack_ids, store->pool.limit_bytes / 8);
	journal->batch.end_ns = MAX(journal->batch.end_ns, journal_time(journal, end_ns));

	if (journal->tap)
		journal->tap(journal->tap_user, &journal->batch);
	if (journal->handover) {
		hand_over(journal->handover, &journal->batch);
		return;
	}

	/* The spill file grows now, so that it need not grow while we hold the lock. */
	size_t backlog_bytes = batch_bytes(&journal->backlog);
	pool_reserve(&store->pool, backlog_bytes + batch_bytes(&journal->batch));
	bool must_wait = wait || backlog_bytes > MOST_BACKLOG_BYTES;
	if (must_wait)
		store_lock_write(store);
	if (must_wait || store_try_lock_write(store)) {
		store->outside_bytes = stack_bytes + map_bytes(&journal->catalog.strings);
		store_apply(store, &journal->backlog);
		store_apply(store, &journal->batch);
		store_unlock(store);
		batch_free(&journal->backlog);
	} else {
		batch_append(&journal->backlog, &journal->batch);
	}
	batch_clear(&journal->batch);
}
