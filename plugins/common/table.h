/* A hash table of structs that start with an entry. A zeroed one is empty; it owns nothing. */
#ifndef COMMON_TABLE_H
#define COMMON_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define TABLE_BUCKETS 4096

struct entry {
	uint64_t key;
	struct entry *same_bucket, *next, *previous;
};

struct table {
	struct entry *first;
	size_t count;
	struct entry *buckets[TABLE_BUCKETS];
};

/* Chains: pass one result as the next seed. */
static inline uint64_t mix(uint64_t seed, uint64_t value)
{
	uint64_t product = (seed * 0xff51afd7ed558ccd + value) * 0x9e3779b97f4a7c15;
	return product ^ product >> 29;
}

static inline uint64_t mix_text(const char *text)
{
	uint64_t hash = 1;
	while (*text)
		hash = mix(hash, (unsigned char)*text++);
	return hash;
}

static inline void *table_find(const struct table *table, uint64_t key)
{
	struct entry *entry = table->buckets[mix(0, key) % TABLE_BUCKETS];
	while (entry && entry->key != key)
		entry = entry->same_bucket;
	return entry;
}

static inline void table_add(struct table *table, struct entry *entry, uint64_t key)
{
	struct entry **bucket = &table->buckets[mix(0, key) % TABLE_BUCKETS];
	*entry = (struct entry){ key, *bucket, table->first, NULL };
	if (entry->next)
		entry->next->previous = entry;
	*bucket = table->first = entry;
	table->count++;
}

static inline void table_remove(struct table *table, struct entry *entry)
{
	struct entry **at = &table->buckets[mix(0, entry->key) % TABLE_BUCKETS];
	while (*at != entry)
		at = &(*at)->same_bucket;
	*at = entry->same_bucket;
	if (table->first == entry)
		table->first = entry->next;
	else
		entry->previous->next = entry->next;
	if (entry->next)
		entry->next->previous = entry->previous;
	table->count--;
}

/* The loop may remove the item that it is at. */
#define TABLE_EACH(type, item, table)                                            \
	for (struct type * (item) = (void *)(table)->first, *item##_next = NULL; \
	     (item) && (item##_next = (void *)(item)->entry.next, 1); (item) = item##_next)

#endif
