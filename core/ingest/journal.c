#include "ingest/journal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

/* Past this, collection waits for a slow reader, and the kernel counts what that loses. */
#define MOST_BACKLOG_BYTES (16 * MIB)

int journal_open(struct journal *journal, struct store *store, const struct symbol_paths *paths)
{
	*journal = (struct journal){ .store = store,
				     .catalog.batch = &journal->batch,
				     .origin_ns = FOREVER };
	return namer_new(paths, &journal->namer);
}

void journal_close(struct journal *journal)
{
	namer_free(journal->namer);
	catalog_free(&journal->catalog);
	batch_free(&journal->batch);
	batch_free(&journal->backlog);
	map_free(&journal->notes);
	map_free(&journal->cuts);
}

uint32_t journal_string(struct journal *journal, const char *text)
{
	return catalog_string(&journal->catalog, text);
}

static void announce_module(struct journal *journal, struct module *module)
{
	module->announced = true;
	struct module_def def = { module->id, journal_string(journal, module->path),
				  journal_string(journal, module->image ? module->image->id
							  : module->kind == MODULE_JIT
								  ? module->jit.description
								  : module->recorded.id),
				  module->image ? image_bias(module->image) : NO_BIAS };
	BATCH_ADD(&journal->batch, modules, def);
	if (!module->error)
		return;
	struct error note;
	if (module->recorded.finder)
		error_format(&note,
			     "%s is not here, or is not known to be the build that was recorded, "
			     "so its functions have no names or callers; give --symfs or --symdir, "
			     "or unpack what `perf archive` makes into ~/.debug.",
			     module->path);
	else if (module->is_archive)
		error_format(&note,
			     "%s is damaged, so the libraries in it have no names or callers; "
			     "install the app again.",
			     module->path);
	else
		error_format(&note,
			     "%s could not be read (%s), so its functions have no names or "
			     "callers; keep "
			     "the file in place and readable.",
			     module->path,
			     module->error == -ESTALE ? "it was replaced"
						      : strerror(-module->error));
	journal_note(journal, LANETOP_ROLE_SAMPLE, note.text);
}

uint32_t journal_stack(struct journal *journal, const struct stack *stack)
{
	cuts_count(journal, stack);
	uint32_t node = stack->cut ? catalog_node(&journal->catalog, 0, 0) : 0;
	for (size_t i = stack->count; i--;) {
		struct frame frame = stack->frames[i];
		if (!frame.module->announced)
			announce_module(journal, frame.module);
		bool is_new;
		uint32_t location =
			catalog_location(&journal->catalog, frame.module->id, frame.offset,
					 frame.module->generation, &is_new);
		if (is_new && namer_ask(journal->namer, location, frame) != 0)
			journal->batch.failed = true;
		node = catalog_node(&journal->catalog, node, location);
	}
	return journal->latest_stack = node;
}

uint32_t journal_find_stack(struct journal *journal, const struct stack *stack)
{
	uint32_t node = stack->cut ? catalog_node(&journal->catalog, 0, 0) : 0;
	for (size_t i = stack->count; i--;) {
		struct frame frame = stack->frames[i];
		if (!(node = catalog_find_frame(&journal->catalog, node, frame.module->id,
						frame.offset, frame.module->generation)))
			break;
	}
	return journal->latest_stack = node;
}

void journal_note(struct journal *journal, const char *role, const char *text)
{
	struct note note = { journal_string(journal, role), journal_string(journal, text) };
	struct map_slot *slot = map_insert(&journal->notes, pair_key(note.role, note.text));
	if (note.text && slot && !slot->number++)
		BATCH_ADD(&journal->batch, notes, note);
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

static void receive_name(void *user, uint32_t location, const char *name)
{
	struct journal *journal = user;
	if (!location) {
		journal_note(journal, LANETOP_ROLE_SAMPLE, name);
		return;
	}
	struct name_def def = { location, journal_string(journal, name) };
	BATCH_ADD(&journal->batch, names, def);
}

void journal_flush(struct journal *journal, int64_t end_ns, bool wait)
{
	struct store *store = journal->store;
	struct catalog *catalog = &journal->catalog;
	namer_exchange(journal->namer, wait, receive_name, journal);
	if (catalog_stack_bytes(catalog) > store->pool.limit_bytes / 8)
		catalog_forget_stacks(catalog);
	journal->batch.end_ns = MAX(journal->batch.end_ns, journal_time(journal, end_ns));

	if (journal->tap)
		journal->tap(journal->tap_user, &journal->batch);

	bool insists = wait || batch_bytes(&journal->backlog) > MOST_BACKLOG_BYTES;
	if (insists)
		store_lock_write(store);
	if (insists || store_try_lock_write(store)) {
		store->outside_bytes = catalog_stack_bytes(catalog) + map_bytes(&catalog->strings);
		store_apply(store, &journal->backlog);
		store_apply(store, &journal->batch);
		store_unlock(store);
		batch_free(&journal->backlog);
	} else {
		batch_append(&journal->backlog, &journal->batch);
	}
	batch_clear(&journal->batch);
}
