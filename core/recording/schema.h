/* Describes how each list of a batch is stored: as a section, with a column for each field. */
#pragma once

#include "store/batch.h"

#define MOST_COLUMNS 12
#define MOST_RECORDS (1U << 17) /* in one section */

enum coding {
	CODING_NUMBER,
	CODING_CHANGE, /* the difference from the previous record */
	CODING_REAL,
	CODING_NAME,   /* a char array inside the record */
	CODING_STRING, /* an offset into the batch's text */
	CODING_LIST,   /* an offset into the batch's annotations */
};

struct field {
	size_t offset, size_bytes;
	enum coding coding;
	int64_t min, max;    /* the field is signed if min is negative */
	bool may_be_forever; /* FOREVER is allowed, although it is above max */
	bool is_optional;    /* Version 1.0 did not write the column, and its values are then 0. */
};

struct section {
	uint32_t type;
	size_t list_offset; /* in struct batch */
	size_t record_bytes;
	bool paged; /* the first field is an id, and the store keeps these records in pages */
	struct field fields[MOST_COLUMNS]; /* ends with a field whose size is 0 */
};

/* The sections, in the order in which they must be applied. The rows come last. */
extern const struct section sections[];
extern const size_t section_count;
#define ROWS_SECTION (&sections[section_count - 1])

/* Has the same layout as each of a batch's lists. */
struct records {
	char *items;
	size_t count, capacity;
};

struct records section_records(const struct section *section, const struct batch *batch);
/* Fills an empty list with zeroed records, and returns them. Returns NULL if memory ran out. */
char *section_fill(const struct section *section, struct batch *batch, size_t count);
