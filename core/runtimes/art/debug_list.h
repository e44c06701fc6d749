/*
 * ART keeps two lists for debuggers: of the dex files that it has opened, and of the code that its
 * JIT has compiled. Each entry points to a file in memory. This keeps a copy of one such list.
 */
#pragma once

#include "runtimes/runtime.h"

struct debug_entry {
	uint64_t file, file_bytes;
	int64_t added_ns;
	int64_t missed_ns; /* the entry was gone by this time; 0 while it is there */
	void *content;     /* what has been made of the file, or NULL */
};

struct debug_list {
	/* Optional: gives a new entry its content at once, since ART may soon free the file. */
	void *(*load)(struct runtime *runtime, const struct debug_entry *entry);
	void (*free_content)(void *content);

	uint64_t descriptor;
	bool has_entry_locks;
	uint32_t known_change; /* the list's lock when it was last read whole, plus one */
	int64_t read_ns;
	VEC(struct debug_entry) entries;
};

/* Returns -ENOTSUP if the descriptor has a layout that is not known. */
int debug_list_open(struct debug_list *list, struct remote *remote, uint64_t descriptor);
void debug_list_free(struct debug_list *list);
/* Reads the list again, unless it has been read since this time. */
void debug_list_update(struct debug_list *list, struct runtime *runtime, int64_t time_ns);

/* An entry that was added later may still apply, since ART merges entries into new ones. */
static inline bool debug_entry_may_apply(const struct debug_entry *entry, int64_t time_ns)
{
	return !entry->missed_ns || time_ns < entry->missed_ns;
}
