#include "arrays.h"

void arrays_write(struct snapshot *snapshot, const struct array *array, struct range range,
		  const char *bytes, size_t stride)
{
	SCOPED(buffer_free) struct buffer packed = { 0 };
	buffer_printf(&snapshot->parts,
		      "array\tdraw=%zu\tarray=%zu\tname=%s\ttype=%s\tcomponents=%d\tfirst=%" PRId64
		      "\tcount=%" PRId64,
		      array->draw, ++snapshot->arrays, array->name, array->type, array->components,
		      range.first, range.count);
	if (array->location >= 0)
		buffer_printf(&snapshot->parts, "\tlocation=%d\tper_instance=%d", array->location,
			      array->is_per_instance);
	size_t size_bytes = (size_t)range.count * array->item_bytes;
	char *to = bytes && parts_have_room(snapshot, size_bytes)
			   ? buffer_extend(&packed, size_bytes)
			   : NULL;
	for (size_t i = 0; to && i < (size_t)range.count; i++)
		memcpy(to + i * array->item_bytes, bytes + i * stride, array->item_bytes);
	parts_end(snapshot, to, size_bytes);
}

struct range arrays_write_indices(struct snapshot *snapshot, size_t draw, size_t item_bytes,
				  int64_t count, const char *bytes, bool restarts)
{
	int64_t low = INT64_MAX;
	int64_t high = -1;
	for (size_t i = 0; bytes && i < (size_t)count; i++) {
		int64_t index = 0;
		memcpy(&index, bytes + i * item_bytes, item_bytes);
		if (restarts && index == (INT64_C(1) << 8 * item_bytes) - 1)
			continue;
		low = MIN(index, low);
		high = MAX(index, high);
	}
	const char *type = item_bytes == 1   ? "UNSIGNED_BYTE"
			   : item_bytes == 2 ? "UNSIGNED_SHORT"
					     : "UNSIGNED_INT";
	arrays_write(snapshot,
		     &(struct array){ draw, "[indices]", type, 1, item_bytes, .location = -1 },
		     (struct range){ 0, count }, bytes, item_bytes);
	return high < 0 ? (struct range){ 0 } : (struct range){ low, high - low + 1 };
}
