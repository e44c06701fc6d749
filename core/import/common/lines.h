/* Reads an imported text file line by line. */
#pragma once

#include "import/common/importer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct text_line {
	char *text;      /* without its line break and trailing blanks; it may be changed */
	uint64_t number; /* from 1 */
	bool is_damaged; /* it is too long or has a NUL, and `text` is empty */
	bool is_unended; /* the file ends without a line break, so the line may be cut short */
};

void lines_read(struct importer *importer, void (*take)(void *user, struct text_line line),
		void *user);
/* Whether the start of a file has no control characters other than blanks and line breaks. */
bool lines_look_like_text(struct bytes head);

/* The lines that a reader could not use. */
struct bad_lines {
	uint64_t count, first;
};

static inline void bad_lines_add(struct bad_lines *bad, uint64_t number)
{
	bad->first = bad->count++ ? bad->first : number;
}

/* `expected` completes "is not", such as "an event". */
void bad_lines_note(const struct bad_lines *bad, struct importer *importer, const char *expected);
