/*
 * Reads the format files of tracepoints. libtraceevent's parser is not used, because the text may
 * come from a damaged file and that parser is not made for it.
 */
#include "perf/decode/tracepoint.h"

#include "base/text.h"

struct tracepoint {
	uint64_t id;
	char format[];
};

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);
	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

int tracepoint_parse(const char *format, struct tracepoint **out)
{
	if (!strstr(format, "field:"))
		return -EINVAL;
	if (!(*out = malloc(sizeof(**out) + strlen(format) + 1)))
		return -ENOMEM;
	(*out)->id = number_after(format, "\nID: ");
	memcpy((*out)->format, format, strlen(format) + 1);
	return 0;
}

void tracepoint_close(struct tracepoint *tracepoint)
{
	free(tracepoint);
}

uint64_t tracepoint_id(const struct tracepoint *tracepoint)
{
	return tracepoint->id;
}

/* A field's line reads "field:char prev_comm[16]; offset:8; size:16; signed:0;". */
bool tracepoint_field(const struct tracepoint *tracepoint, const char *name, uint32_t *offset,
		      uint32_t *size_bytes)
{
	char line[256];
	char declaration[sizeof(line)];
	for (const char *at = tracepoint->format; text_split(&at, "\n", line, sizeof(line));) {
		text_copy_until(declaration, sizeof(declaration), line, ";");
		const char *word =
			text_starts_with(line, "field:") ? strrchr(declaration, ' ') : NULL;
		if (word && text_starts_with(word + 1, name) &&
		    strchr("[", word[1 + strlen(name)])) {
			*offset = (uint32_t)number_after(line, "offset:");
			*size_bytes = (uint32_t)number_after(line, "size:");
			return true;
		}
	}
	return false;
}
