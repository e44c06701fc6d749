#include "import/common/lines.h"

#include <unistd.h>

#include "base/text.h"
#include "import/common/limits.h"

#define BYTES_LOOKED_AT 256

static struct text_line line_between(char *start, char *end, struct text_line line)
{
	line.is_damaged |= memchr(start, '\0', (size_t)(end - start)) != NULL;
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	line.text = line.is_damaged ? end : start;
	if (text_starts_with(line.text, BYTE_ORDER_MARK))
		line.text += strlen(BYTE_ORDER_MARK);
	return line;
}

void lines_read(struct importer *importer, void (*take)(void *user, struct text_line line),
		void *user)
{
	SCOPED_FREE char *window = array_new(LONGEST_LINE_BYTES + 1, 1);
	struct text_line line = { .number = 1 };
	size_t held_bytes = 0;
	importer->failed |= !window;
	for (size_t got; window && (got = importer_read(importer, window + held_bytes,
							LONGEST_LINE_BYTES - held_bytes));) {
		char *start = window;
		char *end = window + held_bytes + got;
		for (char *stop; (stop = memchr(start, '\n', (size_t)(end - start)));
		     start = stop + 1) {
			take(user, line_between(start, stop, line));
			line = (struct text_line){ .number = line.number + 1 };
		}
		held_bytes = (size_t)(end - start) % LONGEST_LINE_BYTES;
		line.is_damaged |= start < end && !held_bytes;
		memmove(window, start, held_bytes);
	}
	line.is_unended = true;
	if (held_bytes || line.is_damaged)
		take(user, line_between(window, window + held_bytes, line));
}

bool lines_look_like_text(struct bytes head)
{
	for (size_t i = 0; i < MIN(head.left, BYTES_LOOKED_AT); i++)
		if ((unsigned char)head.at[i] < ' ' && head.at[i] != '\x1b' &&
		    !isspace((unsigned char)head.at[i]))
			return false;
	return head.left > 0;
}

void bad_lines_note(const struct bad_lines *bad, struct importer *importer, const char *expected)
{
	if (bad->count == 1)
		importer_note(importer, NULL,
			      "Line %" PRIu64 " of the file is not %s, and is left out.",
			      bad->first, expected);
	else if (bad->count)
		importer_note(importer, NULL,
			      "Line %" PRIu64 " of the file is not %s; it and %" PRIu64
			      " more like it are left out.",
			      bad->first, expected, bad->count - 1);
}
