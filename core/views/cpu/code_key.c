#include "views/cpu/code_key.h"

#include "base/text.h"

#define ROW struct code_key

struct code_key code_key_of_function(const struct function *function)
{
	return (struct code_key){ CODE_FUNCTION, task_cells(NULL),
				  text_base_name(function->dso_path), .symbol = function->symbol };
}

uint64_t code_key_hash(const struct code_key *key)
{
	const char *texts[] = { key->task.comm, key->dso_path, key->symbol, key->line };
	uint64_t hash = pair_key((uint32_t)key->task.pid, (uint32_t)key->task.tid);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		hash = hash_text(hash + i, text_or_empty(texts[i]));
	return hash;
}

struct code_key code_key_copy(struct code_key key, struct arena *arena)
{
	const char **texts[] = { &key.task.comm, &key.dso, &key.dso_path, &key.symbol, &key.line };
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = arena_copy_text(arena, *texts[i]);
	return key;
}

void code_key_add_columns(struct table *table, size_t row_bytes, const struct sort_keys *sort)
{
	static const struct column columns[KEY_COUNT] = {
		[KEY_PID] = NAMED_COLUMN("pid", task.pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
		[KEY_TID] = NAMED_COLUMN("tid", task.tid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
		[KEY_COMM] = NAMED_COLUMN("comm", task.comm, TEXT, COLUMN_KEY),
		[KEY_DSO] = COLUMN(dso, TEXT, COLUMN_KEY | COLUMN_WIDE),
		[KEY_SYMBOL] = COLUMN(symbol, TEXT, COLUMN_KEY | COLUMN_WIDE),
		[KEY_LINE] = COLUMN(line, TEXT, COLUMN_KEY | COLUMN_WIDE),
	};
	for (size_t i = 0; i < sort->count; i++)
		table_add_columns(table, row_bytes, &columns[sort->keys[i]], 1);
}

struct sort_keys code_key_sort_keys(const struct query *query)
{
	struct sort_keys sort = sort_keys_among(&query->sort, KEYS_OF_CODE);
	return sort.count ? sort : (struct sort_keys){ { KEY_DSO, KEY_SYMBOL }, 2 };
}

bool filter_narrow_to(struct filter *filter, const struct code_key *key, struct arena *arena)
{
	const struct {
		const struct id_set **set;
		uint64_t id;
	} choices[] = {
		[CODE_FUNCTION] = { &filter->on_stack, name_id(text_or_empty(key->symbol)) },
		[CODE_MODULE] = { &filter->modules, name_id(text_or_empty(key->dso)) },
		[CODE_THREAD] = { &filter->thread_ids, (uint64_t)key->task.tid },
		[CODE_PROCESS] = { &filter->process_ids, (uint64_t)key->task.pid },
		[CODE_THREAD_NAME] = { &filter->thread_names,
				       name_id(text_or_empty(key->task.comm)) },
	};
	enum code_kind kind = key->kind == CODE_INLINED ? CODE_FUNCTION : key->kind;
	if (!choices[kind].set)
		return true;
	if (kind != CODE_FUNCTION)
		*choices[kind].set = NULL;
	return id_set_add(arena, choices[kind].set, choices[kind].id);
}
