#include "store/batch.h"

#include <string.h>

void batch_add_string(struct batch *batch, uint32_t id, const char *text)
{
	struct string_def def = { .id = id, .at = (uint32_t)batch->text.size };
	size_t length = strnlen(text, LONGEST_STRING_BYTES + 1);
	const char *end = length > LONGEST_STRING_BYTES ? "..." : "";
	buffer_add(&batch->text, text, MIN(length, LONGEST_STRING_BYTES - strlen(end)));
	buffer_add(&batch->text, end, strlen(end) + 1);
	if (batch->text.failed)
		batch->failed = true;
	else
		BATCH_ADD(batch, strings, def);
}

size_t batch_bytes(const struct batch *batch)
{
	size_t bytes = batch->text.size;
#define ADD(list) bytes += batch->list.count * VEC_ITEM_BYTES(&batch->list);
	BATCH_LISTS(ADD)
	return bytes;
}

void batch_clear(struct batch *batch)
{
	buffer_truncate(&batch->text, 0);
#define CLEAR(list) batch->list.count = 0;
	BATCH_LISTS(CLEAR)
}

void batch_free(struct batch *batch)
{
	buffer_free(&batch->text);
#define FREE(list) VEC_FREE(&batch->list);
	BATCH_LISTS(FREE)
}

void batch_append(struct batch *batch, const struct batch *later)
{
	size_t first_string = batch->strings.count;
	uint32_t text_at = (uint32_t)batch->text.size;
	buffer_add(&batch->text, buffer_text(&later->text), later->text.size);
	batch->failed |= later->failed || batch->text.failed;
	if (batch->text.failed)
		return;
#define APPEND(list) \
	batch->failed |= !VEC_APPEND(&batch->list, later->list.items, later->list.count);
	BATCH_LISTS(APPEND)
	for (size_t i = first_string; i < batch->strings.count; i++)
		batch->strings.items[i].at += text_at;
	batch->end_ns = MAX(batch->end_ns, later->end_ns);
}
