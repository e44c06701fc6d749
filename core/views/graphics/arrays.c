#include "views/graphics/arrays.h"

static const struct {
	const char *name;
	char letter;
	unsigned bits;
} types[] = {
	{ "BYTE", 'i', 8 },        { "UNSIGNED_BYTE", 'u', 8 },
	{ "SHORT", 'i', 16 },      { "UNSIGNED_SHORT", 'u', 16 },
	{ "INT", 'i', 32 },        { "UNSIGNED_INT", 'u', 32 },
	{ "HALF_FLOAT", 'f', 16 }, { "FLOAT", 'f', 32 },
	{ "DOUBLE", 'f', 64 },
};

struct array array_read(const struct snapshot *snapshot, size_t index)
{
	const char *part = snapshot->parts.items[index];
	int64_t components = part_number(part, "components");
	struct array array = { 0 };
	for (size_t i = 0; i < COUNT_OF(types) && components >= 1 && components <= 4; i++)
		if (strcmp(types[i].name, part_text(part, "type").text) == 0) {
			snapshot_content(snapshot, index, &array.bytes);
			array.components = (unsigned)components;
			array.first = (struct channel){ .letter = types[i].letter,
							.bits = types[i].bits };
			array.count = array.bytes.size / (array.components * types[i].bits / 8);
		}
	return array;
}

double array_value(const struct array *array, size_t item, unsigned component)
{
	return component < array->components
		       ? channel_value(array->first,
				       array->bytes.data + (item * array->components + component) *
								   array->first.bits / 8)
		       : 0;
}
