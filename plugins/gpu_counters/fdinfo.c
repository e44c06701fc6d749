/* Parses the "drm-" lines of a descriptor's fdinfo file. */
#include "fdinfo.h"

#include "base/text.h"
#include "common/kernel_text.h"

struct line {
	char key[64];
	const char *value;
};

/* Returns the part of the key that follows the prefix, or NULL if the key lacks the prefix. */
static const char *after(const struct line *line, const char *prefix)
{
	return text_starts_with(line->key, prefix) ? line->key + strlen(prefix) : NULL;
}

static struct engine *engine_for(struct fdinfo *info, const char *name, struct engine *spare)
{
	for (size_t i = 0; i < info->engine_count; i++)
		if (strncmp(info->engines[i].name, name, sizeof(spare->name) - 1) == 0)
			return &info->engines[i];
	struct engine *engine =
		info->engine_count < MOST_ENGINES ? &info->engines[info->engine_count++] : spare;
	*engine = (struct engine){ "", NAN, NAN, NAN, .capacity = 1 };
	text_copy(engine->name, sizeof(engine->name), name);
	return engine;
}

/* The driver may use a different unit each time that the file is read. */
static void add_bytes(double *sum, const char *value)
{
	const char *unit = text_word(value, 1);
	double bytes = text_number(value) * (*unit == 'K' ? 0x1p10 : *unit == 'M' ? 0x1p20 : 1);
	*sum = isnan(*sum) ? bytes : *sum + bytes;
}

/*
 * A driver may report the same memory under several keys. In order of preference, they are the
 * resident memory, an older name for the resident memory, and all the allocated memory.
 */
enum {
	RESIDENT,
	OLDER,
	ALLOCATED,
	MEMORIES
};

static void take_line(struct fdinfo *info, const struct line *line, double *memories)
{
	struct engine spare;
	const char *name;
	if (strcmp(line->key, "drm-driver") == 0)
		text_copy_until(info->driver, sizeof(info->driver), line->value, " \t\n");
	else if (strcmp(line->key, "drm-pdev") == 0)
		text_copy_until(info->pdev, sizeof(info->pdev), line->value, " \t\n");
	else if (strcmp(line->key, "drm-client-id") == 0)
		info->client = text_number(line->value);
	else if ((name = after(line, "drm-engine-capacity-")))
		engine_for(info, name, &spare)->capacity = fmax(text_number(line->value), 1);
	else if ((name = after(line, "drm-engine-")))
		engine_for(info, name, &spare)->ns = text_number(line->value);
	else if ((name = after(line, "drm-total-cycles-")))
		engine_for(info, name, &spare)->total_cycles = text_number(line->value);
	else if ((name = after(line, "drm-cycles-")))
		engine_for(info, name, &spare)->cycles = text_number(line->value);
	else if (after(line, "drm-resident-"))
		add_bytes(&memories[RESIDENT], line->value);
	else if (after(line, "drm-memory-"))
		add_bytes(&memories[OLDER], line->value);
	else if (after(line, "drm-total-"))
		add_bytes(&memories[ALLOCATED], line->value);
}

bool fdinfo_parse(const char *text, struct fdinfo *info)
{
	double memories[MEMORIES] = { NAN, NAN, NAN };
	*info = (struct fdinfo){ .client = NAN, .resident_bytes = NAN };
	for (; text; text = text_next_line(text)) {
		struct line line;
		size_t length = strcspn(text, ":\n");
		text_copy_until(line.key, sizeof(line.key), text, ":\n");
		line.value = text_word(text + length + (text[length] == ':'), 0);
		if (text[length] == ':')
			take_line(info, &line, memories);
	}
	for (int i = 0; i < MEMORIES && isnan(info->resident_bytes); i++)
		info->resident_bytes = memories[i];
	return info->driver[0] && !isnan(info->client);
}
