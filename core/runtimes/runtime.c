/* Helpers that all runtimes use. */
#include "runtimes/runtime.h"

#include "base/procfs.h"

#define MOST_TIDS 16384

struct address_range runtime_find_symbol(struct runtime_symbols symbols, const char *patterns)
{
	const struct symbol *symbol = exports_find(symbols.table, patterns);
	return symbol ? (struct address_range){ symbol->start + symbols.bias,
						symbol->end + symbols.bias }
		      : (struct address_range){ 0 };
}

/* A process's threads are all in one namespace, so the first thread often answers for all. */
int32_t runtime_inner_tid(struct runtime *runtime, int32_t tid)
{
	if (tid != runtime->pid && runtime_inner_tid(runtime, runtime->pid) == runtime->pid)
		return tid;
	if (runtime->inner_tids.count > MOST_TIDS)
		map_free(&runtime->inner_tids);
	struct map_slot *slot = map_insert(&runtime->inner_tids, (uint32_t)tid);
	if (slot && !slot->number)
		slot->number = (uint32_t)procfs_inner_tid(runtime->pid, tid);
	return slot ? (int32_t)slot->number : tid;
}
