/* The layout and the locking are described in ART's runtime/jit/debugger_interface.cc. */
#include "runtimes/art/debug_list.h"

#include "base/system.h"

#define MOST_ENTRIES 16384
/* An entry that is gone is kept for the samples that are still to be unwound. */
#define KEPT_NS (5 * SECOND)

/* Each lock is a counter, which is odd while what it guards is not valid. */
struct descriptor {
	uint32_t version, action;
	uint64_t changed_entry, first_entry;
	char magic[8];
	uint32_t flags, descriptor_bytes, entry_bytes, lock;
	int64_t changed_ns;
};

struct entry {
	uint64_t next, previous, file, file_bytes;
	int64_t added_ns; /* 0 for some that the zygote has added */
	uint32_t lock;    /* only with the magic "Android2" */
};

int debug_list_open(struct debug_list *list, struct remote *remote, uint64_t descriptor)
{
	struct descriptor head;
	remote_read(remote, descriptor, &head, sizeof(head));
	list->descriptor = descriptor;
	list->has_entry_locks = memcmp(head.magic, "Android2", sizeof(head.magic)) == 0;
	bool is_known =
		list->has_entry_locks || memcmp(head.magic, "Android1", sizeof(head.magic)) == 0;
	return is_known && head.version == 1 && head.descriptor_bytes >= sizeof(head) ? 0
										      : -ENOTSUP;
}

static uint64_t key_of(uint64_t file, int64_t added_ns)
{
	return hash_number(file, (uint64_t)added_ns);
}

static void free_entry(const struct debug_list *list, const struct debug_entry *entry)
{
	if (entry->content)
		list->free_content(entry->content);
}

void debug_list_free(struct debug_list *list)
{
	VEC_EACH(entry, &list->entries)
		free_entry(list, entry);
	VEC_FREE(&list->entries);
}

static bool read_entry(const struct debug_list *list, struct remote *remote, uint64_t address,
		       struct entry *entry)
{
	*entry = (struct entry){ 0 };
	remote_begin(remote, 0);
	return remote_read(remote, address, entry,
			   list->has_entry_locks ? sizeof(*entry) : offsetof(struct entry, lock)) &&
	       entry->lock % 2 == 0;
}

/* The copy of the file counts only if the entry is still the same afterwards. */
static bool add_entry(struct debug_list *list, struct runtime *runtime, uint64_t address,
		      const struct entry *entry)
{
	struct debug_entry added = { entry->file, entry->file_bytes, .added_ns = entry->added_ns };
	struct entry again;
	added.content = list->load ? list->load(runtime, &added) : NULL;
	if (read_entry(list, runtime->remote, address, &again) && again.file == entry->file &&
	    again.added_ns == entry->added_ns && list->entries.count < MOST_ENTRIES &&
	    VEC_PUSH(&list->entries, added))
		return true;
	free_entry(list, &added);
	return false;
}

/* `is_listed` has a 0 for each known entry, and gets a 1 for each that is found. */
static bool walk(struct debug_list *list, struct runtime *runtime, uint64_t address,
		 struct map *is_listed)
{
	struct entry entry;
	for (size_t count = 0; address; address = entry.next) {
		if (++count > MOST_ENTRIES || !read_entry(list, runtime->remote, address, &entry))
			return false;
		if (entry.file && !map_find(is_listed, key_of(entry.file, entry.added_ns)) &&
		    !add_entry(list, runtime, address, &entry))
			return false;
		map_set_number(is_listed, key_of(entry.file, entry.added_ns), 1);
	}
	return true;
}

static void note_missing(struct debug_list *list, const struct map *is_listed, int64_t changed_ns)
{
	size_t kept = 0;
	VEC_EACH(entry, &list->entries) {
		if (!entry->missed_ns &&
		    !map_number(is_listed, key_of(entry->file, entry->added_ns)))
			entry->missed_ns =
				changed_ns > 0 ? MIN(changed_ns, list->read_ns) : list->read_ns;
		if (debug_entry_may_apply(entry, list->read_ns - KEPT_NS))
			list->entries.items[kept++] = *entry;
		else
			free_entry(list, entry);
	}
	list->entries.count = kept;
}

static bool read_head(const struct debug_list *list, struct remote *remote, struct descriptor *head)
{
	remote_begin(remote, 0);
	return remote_read(remote, list->descriptor, head, sizeof(*head));
}

/* What is known of a process that has ended stays, for the sake of its last samples. */
void debug_list_update(struct debug_list *list, struct runtime *runtime, int64_t time_ns)
{
	struct descriptor before;
	struct descriptor after;
	if (time_ns < list->read_ns)
		return;
	list->read_ns = clock_now_ns();
	if (!read_head(list, runtime->remote, &before) || before.lock + 1 == list->known_change)
		return;
	SCOPED(map_free) struct map is_listed = { 0 };
	VEC_EACH(entry, &list->entries)
		map_set_number(&is_listed, key_of(entry->file, entry->added_ns), 0);
	/* If the list has changed meanwhile, an entry that was not found may still be in it. */
	if (!walk(list, runtime, before.first_entry, &is_listed) || before.lock % 2 ||
	    !read_head(list, runtime->remote, &after) || after.lock != before.lock)
		return;
	list->known_change = before.lock + 1;
	note_missing(list, &is_listed, before.changed_ns);
}
