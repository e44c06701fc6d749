/* How each of a batch's lists is stored: as a section with one column for each field. */
#ifndef RECORDING_SCHEMA_H
#define RECORDING_SCHEMA_H

#include "store/batch.h"

#define MOST_COLUMNS 12
#define MOST_RECORDS (1U << 17) /* in a section */

enum coding {
	CODING_NUMBER,
	CODING_CHANGE, /* from the record before */
	CODING_REAL,
	CODING_NAME,   /* a char array */
	CODING_STRING, /* an offset into the batch's text */
	CODING_LIST,   /* an offset into the batch's annotations; the column is optional */
};

struct field {
	size_t offset, size_bytes;
	enum coding coding;
	int64_t min, max; /* a negative min makes it signed; FOREVER passes where may_be_forever */
	bool may_be_forever;
};

struct section {
	uint32_t type;
	size_t list_offset; /* in struct batch */
	size_t record_bytes;
	bool paged; /* its first field is an id, and the store keeps pages of those */
	struct field fields[MOST_COLUMNS]; /* up to one of size 0 */
};

/* In the order in which they must be applied. Rows come last. */
extern const struct section sections[];
extern const size_t section_count;
#define ROWS_SECTION (&sections[section_count - 1])

/* Any of a batch's lists. */
struct records {
	char *items;
	size_t count, capacity;
};

struct records section_records(const struct section *section, const struct batch *batch);
/* Appends zeroed records, and returns the first; NULL if memory ran out. */
char *section_extend(const struct section *section, struct batch *batch, size_t count);

#endif
