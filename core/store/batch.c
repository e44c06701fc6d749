/* Fills, joins and frees batches. */
#include "store/batch.h"

void batch_add_string(struct batch *batch, uint32_t id, const char *text)
{
	struct string_def def = { .id = id, .at = (uint32_t)batch->text.size };
	size_t length = strnlen(text, LONGEST_STRING_BYTES + 1);
	const char *end = length > LONGEST_STRING_BYTES ? "..." : "";
	buffer_add(&batch->text, text, MIN(length, LONGEST_STRING_BYTES - strlen(end)));
	buffer_add(&batch->text, end, strlen(end) + 1);
	batch->failed |= batch->text.failed || !VEC_PUSH(&batch->strings, def);
}

void batch_add_row(struct batch *batch, uint32_t track, const struct row *row, const char *list)
{
	uint32_t at = list ? (uint32_t)(batch->annotations.size + sizeof(list_size)) : 0;
	if (list)
		buffer_add(&batch->annotations, list, packed_list_bytes(list));
	batch->failed |= batch->annotations.failed ||
			 !VEC_PUSH(&batch->rows, (struct track_row){ track, at, *row });
}

size_t batch_bytes(const struct batch *batch)
{
	size_t bytes = batch->text.size + batch->annotations.size;
#define ADD(list) bytes += batch->list.count * VEC_ITEM_BYTES(&batch->list);
	BATCH_LISTS(ADD)
	return bytes;
}

void batch_clear(struct batch *batch)
{
	buffer_truncate(&batch->text, 0);
	buffer_truncate(&batch->annotations, 0);
#define CLEAR(list) batch->list.count = 0;
	BATCH_LISTS(CLEAR)
}

void batch_free(struct batch *batch)
{
	buffer_free(&batch->text);
	buffer_free(&batch->annotations);
#define FREE(list) VEC_FREE(&batch->list);
	BATCH_LISTS(FREE)
}

void batch_append(struct batch *batch, const struct batch *later)
{
	size_t first_string = batch->strings.count;
	uint32_t text_at = (uint32_t)batch->text.size;
	size_t first_row = batch->rows.count;
	uint32_t annotations_at = (uint32_t)batch->annotations.size;
	buffer_add(&batch->text, later->text.data, later->text.size);
	buffer_add(&batch->annotations, later->annotations.data, later->annotations.size);
	batch->failed |= later->failed || batch->text.failed || batch->annotations.failed;
	if (batch->text.failed || batch->annotations.failed)
		return;
#define APPEND(list) \
	batch->failed |= !VEC_APPEND(&batch->list, later->list.items, later->list.count);
	BATCH_LISTS(APPEND)
	for (size_t i = first_string; i < batch->strings.count; i++)
		batch->strings.items[i].at += text_at;
	for (size_t i = first_row; later->annotations.size && i < batch->rows.count; i++)
		if (batch->rows.items[i].annotations)
			batch->rows.items[i].annotations += annotations_at;
	batch->end_ns = MAX(batch->end_ns, later->end_ns);
}
