/* The places and tags that this file defines are the same in every V8 that lanetop knows. */
#include "runtimes/v8/heap.h"

#include "base/text.h"

#define OLDEST_MAJOR 10
#define NEWEST_MAJOR 14
#define WEAK_BIT ((uint64_t)2)
#define LENGTH_AT 8
#define ITEMS_AT 16
#define LARGEST_ARRAY_BYTES MIB
#define FIRST_TYPE_OF_NO_STRING 128
#define STRING_LENGTH_AT 12
#define STRING_BODY_AT 16
#define PIECE_BYTES 16384
#define MOST_PIECES 4096
#define MOST_NESTED_STRINGS 32

/* The bits of a string's type. */
enum {
	STRING_FLAT = 0,
	STRING_PAIR = 1,
	STRING_EXTERNAL = 2,
	STRING_SLICE = 3,
	STRING_ALIAS = 5,
	STRING_FORM = 7,
	STRING_IS_NARROW = 8,
	STRING_IS_UNCACHED = 16
};

int v8_heap_open(struct runtime *runtime, struct runtime_symbols symbols, struct v8_heap *heap,
		 struct error *why)
{
	struct remote *remote = runtime->remote;
	uint64_t major_at = runtime_find_symbol(symbols, "*7Version6major_E").start;
	uint64_t stream_at = runtime_find_symbol(symbols, "v8dbg_type_InstructionStream__*").start;
	*heap = (struct v8_heap){ remote, major_at ? remote_int(remote, major_at) : 0,
				  .stream_type =
					  stream_at ? (uint32_t)remote_int(remote, stream_at) : 0 };
	snprintf(runtime->version, sizeof(runtime->version), "%d", heap->major);
	if (heap->major < OLDEST_MAJOR || heap->major > NEWEST_MAJOR)
		return error_set(
			why, -ENOTSUP,
			"this is V8 %d, and lanetop knows %d to %d, which are in node 18 to 26",
			heap->major, OLDEST_MAJOR, NEWEST_MAJOR);
#define V8_CONSTANT_ENTRY(member, pattern) { &heap->member, "v8dbg_" pattern },
	const struct {
		uint32_t *value;
		const char *pattern;
	} constants[] = { V8_CONSTANTS(V8_CONSTANT_ENTRY) };
	for (size_t i = 0; i < COUNT_OF(constants); i++) {
		uint64_t address = runtime_find_symbol(symbols, constants[i].pattern).start;
		if (!address)
			return error_set(why, -ENOTSUP, "this V8 %d does not export %s",
					 heap->major, constants[i].pattern);
		*constants[i].value = (uint32_t)remote_int(remote, address);
	}
	if (heap->pointer_bytes != V8_WORD_BYTES)
		return error_set(why, -ENOTSUP, "this V8 was built with compressed pointers");
	return 0;
}

uint32_t v8_type_of(const struct v8_heap *heap, uint64_t object)
{
	uint64_t map = v8_member(heap, object, 0);
	uint16_t type;
	return v8_is_pointer(map) && remote_read(heap->remote, map - 1 + heap->type_in_map, &type,
						 sizeof(type))
		       ? type
		       : V8_NO_TYPE;
}

uint64_t v8_item(const struct v8_heap *heap, uint64_t array, uint64_t index)
{
	if (index >= (uint64_t)MAX(v8_integer(v8_member(heap, array, LENGTH_AT)), 0))
		return 0;
	uint64_t item = v8_member(heap, array, ITEMS_AT + index * V8_WORD_BYTES);
	return item & 1 ? item & ~WEAK_BIT : item;
}

bool v8_read_bytes(const struct v8_heap *heap, uint64_t array, struct buffer *out)
{
	return v8_is_pointer(array) &&
	       remote_append(heap->remote, array - 1 + ITEMS_AT,
			     (uint64_t)v8_integer(v8_member(heap, array, LENGTH_AT)),
			     LARGEST_ARRAY_BYTES, out);
}

static bool v8_is_string(const struct v8_heap *heap, uint64_t object)
{
	return v8_type_of(heap, object) < FIRST_TYPE_OF_NO_STRING;
}

uint32_t v8_string_length(const struct v8_heap *heap, uint64_t string)
{
	return v8_is_string(heap, string)
		       ? (uint32_t)remote_int(heap->remote, string - 1 + STRING_LENGTH_AT)
		       : 0;
}

struct string_walk {
	const struct v8_heap *heap;
	v8_text_visitor *visit;
	void *user;
	size_t pieces;
};

static bool visit_flat(struct string_walk *walk, uint64_t address, uint64_t count, size_t width)
{
	char piece[PIECE_BYTES];
	for (uint64_t done = 0, part; done < count; done += part) {
		part = MIN(count - done, sizeof(piece) / width);
		if (++walk->pieces > MOST_PIECES ||
		    !remote_read(walk->heap->remote, address + done * width, piece, part * width))
			return false;
		walk->visit(walk->user, piece, part, width);
	}
	return true;
}

/* A string may be two others put together, a part of another, or kept outside the heap. */
static bool visit_part(struct string_walk *walk, uint64_t string, uint64_t first, uint64_t count,
		       int depth)
{
	const struct v8_heap *heap = walk->heap;
	if (!count)
		return true;
	if (++walk->pieces > MOST_PIECES || depth > MOST_NESTED_STRINGS ||
	    first + count > v8_string_length(heap, string))
		return false;
	uint32_t type = v8_type_of(heap, string);
	size_t width = type & STRING_IS_NARROW ? 1 : 2;
	if ((type & STRING_FORM) == STRING_FLAT)
		return visit_flat(walk, string - 1 + STRING_BODY_AT + first * width, count, width);
	uint64_t one = v8_member(heap, string, STRING_BODY_AT);
	if ((type & STRING_FORM) == STRING_ALIAS)
		return visit_part(walk, one, first, count, depth + 1);
	uint64_t other = v8_member(heap, string, STRING_BODY_AT + V8_WORD_BYTES);
	if ((type & STRING_FORM) == STRING_EXTERNAL)
		return !(type & STRING_IS_UNCACHED) &&
		       visit_flat(walk, other + first * width, count, width);
	if ((type & STRING_FORM) == STRING_SLICE)
		return visit_part(walk, one, first + (uint32_t)v8_integer(other), count, depth + 1);
	uint64_t border = CLAMP(v8_string_length(heap, one), first, first + count);
	return (type & STRING_FORM) == STRING_PAIR &&
	       visit_part(walk, one, first, border - first, depth + 1) &&
	       visit_part(walk, other, border - v8_string_length(heap, one), first + count - border,
			  depth + 1);
}

bool v8_visit_string(const struct v8_heap *heap, uint64_t string, uint32_t most,
		     v8_text_visitor *visit, void *user)
{
	return v8_is_string(heap, string) &&
	       visit_part(&(struct string_walk){ heap, visit, user, 0 }, string, 0,
			  MIN(v8_string_length(heap, string), most), 0);
}

static void add_to_name(void *out, const void *characters, size_t count, size_t width)
{
	managed_name_add(out, characters, count, width);
}

bool v8_read_name(const struct v8_heap *heap, uint64_t string, struct buffer *out)
{
	return v8_visit_string(heap, string, LONGEST_MANAGED_NAME, add_to_name, out);
}
