/* Parses the format files of tracepoints. */
#include "perf/decode/tracepoint.h"

#include "base/text.h"
#include "base/vec.h"

struct field {
	char name[64];
	uint32_t offset, size_bytes;
};

struct tracepoint {
	uint64_t id;
	VEC(struct field) fields;
};

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);
	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

/*
 * A field's line reads "field:char prev_comm[16]; offset:8; size:16; signed:0;". libtraceevent's
 * parser is not used, because the text may come from a damaged file and it is not made for that.
 */
static int parse_format(struct tracepoint *tracepoint, const char *format)
{
	char line[256];
	tracepoint->id = number_after(format, "\nID: ");
	while (text_split(&format, "\n", line, sizeof(line))) {
		struct field field = { .offset = (uint32_t)number_after(line, "offset:"),
				       .size_bytes = (uint32_t)number_after(line, "size:") };
		line[strcspn(line, ";")] = '\0';
		char *name = text_starts_with(line, "field:") ? strrchr(line, ' ') : NULL;
		if (!name)
			continue;
		text_copy_until(field.name, sizeof(field.name), name + 1, "[");
		if (!VEC_PUSH(&tracepoint->fields, field))
			return -ENOMEM;
	}
	return tracepoint->fields.count ? 0 : -EINVAL;
}

int tracepoint_parse(const char *format, struct tracepoint **out)
{
	struct tracepoint *tracepoint = calloc(1, sizeof(*tracepoint));
	int err = tracepoint ? parse_format(tracepoint, format) : -ENOMEM;
	if (err)
		tracepoint_close(tracepoint);
	else
		*out = tracepoint;
	return err;
}

void tracepoint_close(struct tracepoint *tracepoint)
{
	if (tracepoint)
		VEC_FREE(&tracepoint->fields);
	free(tracepoint);
}

uint64_t tracepoint_id(const struct tracepoint *tracepoint)
{
	return tracepoint->id;
}

bool tracepoint_field(const struct tracepoint *tracepoint, const char *name, uint32_t *offset,
		      uint32_t *size_bytes)
{
	VEC_EACH(field, &tracepoint->fields)
		if (strcmp(field->name, name) == 0) {
			*offset = field->offset;
			*size_bytes = field->size_bytes;
			return true;
		}
	return false;
}
