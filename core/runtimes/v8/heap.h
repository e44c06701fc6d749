/* Reads the objects in V8's heap. A pointer to one is its address plus 1, and it may be stale. */
#pragma once

#include "runtimes/runtime.h"

/* What V8's constants for debuggers say, with a pattern for the name of each after "v8dbg_". */
#define V8_CONSTANTS(X)                                                      \
	X(pointer_bytes, "TaggedSize")                                       \
	X(type_in_map, "class_Map__instance_type__*")                        \
	X(function_type, "type_JSFunction__*")                               \
	X(shared_type, "type_SharedFunctionInfo__*")                         \
	X(script_type, "type_Script__*")                                     \
	X(scope_type, "type_ScopeInfo__*")                                   \
	X(code_type, "type_Code__*")                                         \
	X(shared_in_function, "class_JSFunction__shared__*")                 \
	X(name_in_shared, "class_SharedFunctionInfo__name_or_scope_info__*") \
	X(script_in_shared, "class_SharedFunctionInfo__script*")             \
	X(length_in_shared, "class_SharedFunctionInfo__length__*")           \
	X(name_in_script, "class_Script__name__*")                           \
	X(source_in_script, "class_Script__source__*")                       \
	X(line_ends_in_script, "class_Script__line_ends__*")                 \
	X(local_count_index, "scopeinfo_idx_ncontextlocals")                 \
	X(first_local_index, "scopeinfo_idx_first_vars")

struct v8_heap {
	struct remote *remote;
	int major; /* of V8's version */
#define V8_CONSTANT_MEMBER(member, pattern) uint32_t member;
	V8_CONSTANTS(V8_CONSTANT_MEMBER)
	uint32_t stream_type; /* that of an InstructionStream, from V8 11 on */
};

#define V8_WORD_BYTES ((uint64_t)8)
#define V8_NO_TYPE UINT32_MAX

/* Also sets the runtime's version. Gives the errors that runtime_type.open describes. */
int v8_heap_open(struct runtime *runtime, struct runtime_symbols symbols, struct v8_heap *heap,
		 struct error *why);

static inline bool v8_is_pointer(uint64_t word)
{
	return word % V8_WORD_BYTES == 1;
}

static inline uint64_t v8_member(const struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	return v8_is_pointer(object) ? remote_word(heap->remote, object - 1 + offset) : 0;
}

/* A small integer is kept in the high half of a word. Gives -1 for any other word. */
static inline int32_t v8_integer(uint64_t word)
{
	return (uint32_t)word ? -1 : (int32_t)(word >> 32);
}

uint32_t v8_type_of(const struct v8_heap *heap, uint64_t object);
/* Gives an item of an array, as a strong pointer if it was a weak one. Gives 0 past the end. */
uint64_t v8_item(const struct v8_heap *heap, uint64_t array, uint64_t index);
/* Appends the contents of an array of bytes. */
bool v8_read_bytes(const struct v8_heap *heap, uint64_t array, struct buffer *out);

uint32_t v8_string_length(const struct v8_heap *heap, uint64_t string);
/* Gets a string's characters piece by piece. Each of them is `width` bytes wide. */
typedef void v8_text_visitor(void *user, const void *characters, size_t count, size_t width);
/* Visits up to `most` characters from the start. Returns false if they cannot all be read. */
bool v8_visit_string(const struct v8_heap *heap, uint64_t string, uint32_t most,
		     v8_text_visitor *visit, void *user);
/* Appends a string as UTF-8. */
bool v8_read_name(const struct v8_heap *heap, uint64_t string, struct buffer *out);
