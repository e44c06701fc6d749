/* Interns strings and notes, so that each is written into a batch only once. */
#include "store/catalog.h"

/*
 * A string is identified by its 64-bit hash alone. With a million strings, the chance that any two
 * have the same hash is 1 in 30 million.
 */
uint32_t catalog_string(struct catalog *catalog, const char *text)
{
	if (!text || !*text)
		return 0;
	struct map_slot *slot = map_insert(&catalog->strings, hash_text(0, text));
	catalog->batch->failed |= !slot;
	if (slot && !slot->number) {
		slot->number = catalog->strings.count;
		batch_add_string(catalog->batch, (uint32_t)slot->number, text);
	}
	return slot ? (uint32_t)slot->number : 0;
}

void catalog_note(struct catalog *catalog, const char *role, const char *text)
{
	struct note note = { catalog_string(catalog, role), catalog_string(catalog, text) };
	struct map_slot *slot = map_insert(&catalog->notes, pair_key(note.role, note.text));
	if (note.text && slot && !slot->number++)
		BATCH_ADD(catalog->batch, notes, note);
}

void catalog_free(struct catalog *catalog)
{
	map_free(&catalog->strings);
	map_free(&catalog->notes);
}
