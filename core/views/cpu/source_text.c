#include "views/cpu/source_text.h"

#include "symbols/sources.h"

#define TAB_WIDTH 4

/* Line 0 records that the file has been looked for. */
static void index_file(struct source_texts *texts, const char *path)
{
	struct table *table = texts->table;
	const char *text = sources_find_file(texts->query->sources, path, texts->query->misses);
	if (!text)
		table_note(table,
			   "The source file %s is not here; give --symdir a folder that has it.",
			   path);
	uint64_t file = hash_text(0, path);
	table->failed |= !map_set_pointer(&texts->starts, hash_number(file, 0), NULL);
	for (uint64_t line = 1; text && *text; line++) {
		table->failed |=
			!map_set_pointer(&texts->starts, hash_number(file, line), (void *)text);
		text = strchrnul(text, '\n');
		text += *text == '\n';
	}
}

static const char *find_start(struct source_texts *texts, const char *path, int line)
{
	uint64_t file = hash_text(0, path);
	if (!map_find(&texts->starts, hash_number(file, 0)))
		index_file(texts, path);
	return map_pointer(&texts->starts, hash_number(file, (uint64_t)line));
}

bool source_texts_have(struct source_texts *texts, const char *path, int line)
{
	return find_start(texts, path, line) != NULL;
}

const char *source_texts_line(struct source_texts *texts, const char *path, int line)
{
	const char *text = find_start(texts, path, line);
	SCOPED(buffer_free) struct buffer spaced = { 0 };
	for (; text && *text && *text != '\n' && *text != '\r'; text++)
		if (*text == '\t')
			buffer_printf(&spaced, "%*s", (int)(TAB_WIDTH - spaced.size % TAB_WIDTH),
				      "");
		else
			buffer_add(&spaced, text, 1);
	return text ? arena_copy_text(&texts->table->memory, buffer_text(&spaced)) : NULL;
}

void source_texts_free(struct source_texts *texts)
{
	map_free(&texts->starts);
}
