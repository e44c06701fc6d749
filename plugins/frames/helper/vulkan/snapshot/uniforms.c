#include "uniforms.h"

#define MOST_SHOWN_ELEMENTS 64
#define MOST_VALUES 1024 /* of one block */
#define DEEPEST 8

struct block {
	struct spirv code;
	struct instruction variable;
	struct buffer_copy content;
	size_t draw;
	char name[64];
};

struct walk {
	const struct block *block;
	struct snapshot *snapshot;
	size_t values;
};

/* Where a value lies, and how its matrices are laid out. */
struct place {
	const char *name;
	size_t offset;
	uint32_t matrix_stride;
	bool by_rows;
	int depth;
};

/* Finds a type, whose id is its first operand, or a constant, whose id is its second. */
static struct instruction definition_of(struct spirv code, uint32_t id)
{
	SPIRV_EACH(at, code) {
		bool is_type = at.op >= SpvOpTypeVoid && at.op <= SpvOpTypeFunction;
		if ((is_type && operand(at, 0) == id) ||
		    (at.op == SpvOpConstant && operand(at, 1) == id))
			return at;
		if (at.op == SpvOpFunction)
			break;
	}
	return (struct instruction){ 0 };
}

static void add_numbers(struct walk *walk, struct instruction type, struct place place)
{
	const struct block *block = walk->block;
	uint32_t columns = type.op == SpvOpTypeMatrix ? operand(type, 2) : 1;
	type = type.op == SpvOpTypeMatrix ? definition_of(block->code, operand(type, 1)) : type;
	uint32_t rows = type.op == SpvOpTypeVector ? operand(type, 2) : 1;
	type = type.op == SpvOpTypeVector ? definition_of(block->code, operand(type, 1)) : type;
	uint32_t numbers[16];
	bool is_read = (type.op == SpvOpTypeFloat || type.op == SpvOpTypeInt) &&
		       operand(type, 1) == 32 && columns <= 4 && rows <= 4;
	bool by_rows = place.by_rows && columns > 1;
	for (uint32_t i = 0; is_read && i < columns * rows; i++) {
		size_t offset = place.offset +
				(size_t)(by_rows ? i % rows : i / rows) * place.matrix_stride +
				4 * (by_rows ? i / rows : i % rows);
		if ((is_read = offset + 4 <= block->content.size_bytes))
			memcpy(numbers + i, block->content.bytes + offset, 4);
	}
	walk->values++;
	if (is_read)
		parts_add_numbers(walk->snapshot, place.name,
				  type.op == SpvOpTypeFloat ? 'f'
				  : operand(type, 2)        ? 'i'
							    : 'u',
				  numbers, columns * rows);
	else
		parts_add_value(walk->snapshot, place.name, "not read");
}

static void add_value(struct walk *walk, uint32_t type_id, struct place place);

static void add_members(struct walk *walk, struct instruction type, struct place place)
{
	struct spirv code = walk->block->code;
	uint32_t id = operand(type, 0);
	for (uint32_t i = 0; i + 1 < type.count; i++) {
		char name[256];
		const char *own = spirv_name(code, id, i);
		if (*own)
			snprintf(name, sizeof(name), "%s.%s", place.name, own);
		else
			snprintf(name, sizeof(name), "%s._m%u", place.name, i);
		add_value(
			walk, operand(type, i + 1),
			(struct place){
				name,
				place.offset + spirv_decoration(code, id, i, SpvDecorationOffset),
				spirv_decoration(code, id, i, SpvDecorationMatrixStride),
				spirv_decoration(code, id, i, SpvDecorationRowMajor) != SPIRV_NONE,
				place.depth + 1 });
	}
}

/* An array without a length reaches to the end of the buffer. */
static void add_elements(struct walk *walk, struct instruction type, struct place place)
{
	const struct block *block = walk->block;
	size_t stride = spirv_decoration(block->code, operand(type, 0), SPIRV_NONE,
					 SpvDecorationArrayStride);
	size_t count = type.op == SpvOpTypeArray
			       ? operand(definition_of(block->code, operand(type, 2)), 2)
			       : SPIRV_NONE;
	for (size_t i = 0; i < count && place.offset + i * stride < block->content.size_bytes;
	     i++) {
		char name[256];
		if (i == MOST_SHOWN_ELEMENTS) {
			parts_add_value(walk->snapshot, place.name, "has more elements");
			break;
		}
		snprintf(name, sizeof(name), "%s[%zu]", place.name, i);
		add_value(walk, operand(type, 1),
			  (struct place){ name, place.offset + i * stride, place.matrix_stride,
					  place.by_rows, place.depth + 1 });
	}
}

static void add_value(struct walk *walk, uint32_t type_id, struct place place)
{
	struct instruction type = definition_of(walk->block->code, type_id);
	if (walk->values >= MOST_VALUES || place.depth > DEEPEST)
		return;
	if (type.op == SpvOpTypeStruct)
		add_members(walk, type, place);
	else if (type.op == SpvOpTypeArray || type.op == SpvOpTypeRuntimeArray)
		add_elements(walk, type, place);
	else
		add_numbers(walk, type, place);
}

/* Of an array of blocks, the bytes are those of the first. */
static void write_block(struct capture *capture, const void *data)
{
	const struct block *block = data;
	struct walk walk = { block, .snapshot = capture->snapshot };
	uint32_t type = operand(definition_of(block->code, operand(block->variable, 0)), 2);
	if (definition_of(block->code, type).op != SpvOpTypeStruct)
		type = operand(definition_of(block->code, type), 1);
	const char *name = spirv_name(block->code, operand(block->variable, 1), SPIRV_NONE);
	name = *name ? name : spirv_name(block->code, type, SPIRV_NONE);
	name = *name ? name : block->name;
	add_value(&walk, type, (struct place){ .name = name });
	if (walk.values >= MOST_VALUES)
		parts_add_value(capture->snapshot, name, "has more values");
	parts_end_values(capture->snapshot, "uniform", "draw", block->draw);
}

void uniforms_add(struct capture *capture, struct spirv code, struct instruction variable,
		  const char *place, struct buffer_copy content)
{
	struct block block = { code, variable, content, .draw = capture->snapshot->draws };
	snprintf(block.name, sizeof(block.name), "%s", place);
	if (content.bytes)
		CAPTURE_LATER(capture, write_block, block);
}
