/*
 * Instructions follow the header of their object, so the object is found by searching backwards.
 * It leads to a table of source positions, and to the data for deoptimisation, which lists the
 * inlined functions. node has V8 keep a position for nearly every instruction.
 */
#include "runtimes/v8/optimised.h"

#include "base/system.h"
#include "binary/bytes.h"

#define ALIGNMENT 32
#define PAGE_BYTES 4096
#define LONGEST_CODE_BYTES (256 * KIB)
#define EMPTY_PAGES_NS (5 * SECOND)
#define POSITION_BITS 30
#define INLINING_BYTES 16 /* a source position, and the number of a literal */

/* Where each major version of V8 keeps what its constants for debuggers leave out. */
static const struct code_layout {
	uint8_t header_bytes;
	uint8_t code_at; /* in the object with the instructions; 0 if that is the Code itself */
	uint8_t data_at, positions_at;                      /* in the Code */
	uint8_t literals_index, own_index, inlinings_index; /* in the data for deoptimisation */
} code_layouts[] = { [10] = { 128, 0, 16, 24, 2, 6, 7 },
		     [11] = { 16, 8, 16, 24, 2, 6, 7 },
		     [12] = { 32, 8, 8, 16, 2, 6, 7 },
		     [13] = { 32, 8, 8, 16, 3, 7, 8 },
		     [14] = { 32, 8, 8, 16, 3, 7, 8 } };

/* V8 packs an offset in the source, and the number of an inlined call, into one word. */
struct position {
	int32_t offset, inlining; /* each is -1 if there is none */
};

struct table_entry {
	uint32_t code_offset;
	struct position position;
};

struct inlining {
	struct v8_function function;
	struct position call;
};

struct code {
	uint64_t identity;
	struct v8_function own; /* it has no function if the code is not optimised */
	VEC(struct table_entry) table;
	VEC(struct inlining) inlinings;
};

static struct position unpack_position(uint64_t word)
{
	bool is_external = word & 1;
	return (struct position){ is_external ? -1
					      : (int32_t)(word >> 1 & (BIT(POSITION_BITS) - 1)) - 1,
				  (int32_t)(word >> (POSITION_BITS + 1) & UINT16_MAX) - 1 };
}

static uint64_t take_signed(struct bytes *bytes)
{
	uint64_t number = bytes_leb128(bytes);
	return number >> 1 ^ -(number & 1);
}

/* Each entry has the changes of the two numbers. The first also holds flags, or one in its sign. */
static void read_table(const struct v8_heap *heap, uint64_t array, struct code *code)
{
	SCOPED(buffer_free) struct buffer raw = { 0 };
	v8_read_bytes(heap, array, &raw);
	uint64_t position = 0;
	uint32_t code_offset = 0;
	for (struct bytes bytes = { buffer_text(&raw), raw.size, false }; bytes.left;) {
		code_offset += (uint32_t)(bytes_leb128(&bytes) >> (heap->major >= 14 ? 2 : 1));
		position += take_signed(&bytes);
		(void)VEC_PUSH(&code->table,
			       (struct table_entry){ code_offset, unpack_position(position) });
	}
}

/* Newer versions have a wrapper between the data and a SharedFunctionInfo. */
static struct v8_function function_in(struct runtime *runtime, const struct v8_heap *heap,
				      struct v8_scripts *scripts, uint64_t item)
{
	if (v8_type_of(heap, item) != heap->shared_type)
		item = v8_member(heap, item, V8_WORD_BYTES);
	return v8_function_of(runtime, heap, scripts, item);
}

static void read_code(struct runtime *runtime, const struct v8_heap *heap,
		      struct v8_scripts *scripts, uint64_t data, uint64_t positions,
		      struct code *code)
{
	const struct code_layout *layout = &code_layouts[heap->major];
	SCOPED(buffer_free) struct buffer raw = { 0 };
	code->table.count = code->inlinings.count = 0;
	code->own = function_in(runtime, heap, scripts, v8_item(heap, data, layout->own_index));
	if (!code->own.function)
		return;
	read_table(heap, positions, code);
	v8_read_bytes(heap, v8_item(heap, data, layout->inlinings_index), &raw);
	uint64_t literals = v8_item(heap, data, layout->literals_index);
	for (struct bytes bytes = { buffer_text(&raw), raw.size, false };
	     bytes.left >= INLINING_BYTES;) {
		struct position call = unpack_position(bytes_number(&bytes, sizeof(uint64_t)));
		int32_t literal = (int32_t)bytes_number(&bytes, sizeof(uint64_t));
		struct inlining inlining = { literal < 0 ? code->own
							 : function_in(runtime, heap, scripts,
								       v8_item(heap, literals,
									       (uint32_t)literal)),
					     call };
		(void)VEC_PUSH(&code->inlinings, inlining);
	}
}

static bool is_code_map(const struct v8_heap *heap, struct v8_codes *codes, uint64_t object,
			uint64_t word)
{
	if (!codes->map && v8_is_pointer(word) &&
	    v8_type_of(heap, object) == (heap->stream_type ? heap->stream_type : heap->code_type))
		codes->map = word;
	return word && word == codes->map;
}

/* Gives the address of the first instruction of the code that holds an address, or 0. */
static uint64_t search_start(const struct v8_heap *heap, struct v8_codes *codes, uint64_t address)
{
	uint64_t header_bytes = code_layouts[heap->major].header_bytes;
	uint8_t bytes[PAGE_BYTES];
	struct memory page = { .bytes = bytes };
	if (clock_now_ns() - codes->empty_since_ns > EMPTY_PAGES_NS) {
		map_free(&codes->empty_pages);
		codes->empty_since_ns = clock_now_ns();
	}
	if (map_find(&codes->empty_pages, address / PAGE_BYTES))
		return 0;
	for (uint64_t start = address - address % ALIGNMENT; address - start < LONGEST_CODE_BYTES;
	     start -= ALIGNMENT) {
		uint64_t object = start - header_bytes;
		if (object - page.start >= page.size_bytes) {
			page = (struct memory){ object - object % PAGE_BYTES, bytes, PAGE_BYTES };
			if (!remote_read(heap->remote, page.start, bytes, PAGE_BYTES))
				break;
		}
		if (is_code_map(heap, codes, object + 1, memory_word(&page, object)))
			return start;
	}
	map_insert(&codes->empty_pages, address / PAGE_BYTES);
	return 0;
}

/* With `must_be_known`, the code must still be what it was when it was last read. */
static const struct code *code_at(struct runtime *runtime, const struct v8_heap *heap,
				  struct v8_scripts *scripts, struct v8_codes *codes,
				  uint64_t start, bool must_be_known)
{
	const struct code_layout *layout = &code_layouts[heap->major];
	uint64_t holder = start - layout->header_bytes + 1;
	if (!start || v8_member(heap, holder, 0) != codes->map)
		return NULL;
	uint64_t object = layout->code_at ? v8_member(heap, holder, layout->code_at) : holder;
	uint64_t data = v8_member(heap, object, layout->data_at);
	uint64_t positions = v8_member(heap, object, layout->positions_at);
	uint64_t identity = hash_number(hash_number(1, data), positions);
	struct code *code = map_find_or_allocate(&codes->by_start, start, sizeof(*code));
	if (!code || identity == code->identity)
		return code;
	if (must_be_known)
		return NULL;
	code->identity = identity;
	read_code(runtime, heap, scripts, data, positions, code);
	codes->bytes += sizeof(*code) + VEC_BYTES(&code->table) + VEC_BYTES(&code->inlinings);
	return code;
}

static size_t describe(const struct code *code, uint64_t offset,
		       struct managed_frame frames[MOST_INLINED_FRAMES])
{
	size_t after = BISECT(i, code->table.count, code->table.items[i].code_offset <= offset);
	struct position position =
		after ? code->table.items[after - 1].position : (struct position){ -1, -1 };
	for (size_t count = 0; count < MOST_INLINED_FRAMES;) {
		bool is_inlined = position.inlining >= 0;
		if (is_inlined && (size_t)position.inlining >= code->inlinings.count)
			return 0;
		struct inlining at = is_inlined ? code->inlinings.items[position.inlining]
						: (struct inlining){ .function = code->own };
		uint32_t line = v8_script_line(at.function.script, position.offset);
		frames[count++] = (struct managed_frame){ at.function.function,
							  line ? line : at.function.first_line,
							  .is_inlined = is_inlined };
		if (!is_inlined)
			return count;
		position = at.call;
	}
	return 0;
}

size_t v8_frames_at(struct runtime *runtime, const struct v8_heap *heap, struct v8_scripts *scripts,
		    struct v8_codes *codes, uint64_t address, const struct managed_function *outer,
		    bool may_search, struct managed_frame frames[MOST_INLINED_FRAMES])
{
	uint64_t start = map_number(&codes->starts, address / ALIGNMENT);
	const struct code *code = code_at(runtime, heap, scripts, codes, start, true);
	/* Other code may have taken the place of the one that this address was in. */
	if (code && code->own.function && code->own.function != outer)
		code = NULL;
	if (!code && may_search && (start = search_start(heap, codes, address))) {
		code = code_at(runtime, heap, scripts, codes, start, false);
		codes->bytes += 2 * sizeof(struct map_slot);
		map_set_number(&codes->starts, address / ALIGNMENT, start);
	}
	return code && code->own.function == outer ? describe(code, address - start, frames) : 0;
}

void v8_codes_free(struct v8_codes *codes)
{
	MAP_EACH_POINTER(struct code, code, &codes->by_start) {
		VEC_FREE(&code->table);
		VEC_FREE(&code->inlinings);
	}
	map_free_pointers(&codes->by_start);
	map_free(&codes->starts);
	map_free(&codes->empty_pages);
	codes->bytes = 0;
}
