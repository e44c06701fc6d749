/* V8 often has not worked out a script's lines, so they are counted in its source. */
#include "runtimes/v8/scripts.h"

#include "base/text.h"

#define LINE_OFFSET_AT 24
#define LONGEST_SOURCE (32 * MIB)
#define MOST_LISTED_LOCALS 75 /* from this many on, their names are in one hash table */
#define FIRST_INDEX_WITH_POSITIONS 5
#define URL_PREFIX "file://"

struct known_function {
	uint64_t identity;
	struct v8_function value;
};

struct line_count {
	struct v8_script *script;
	uint32_t position;
};

static void count_lines(void *user, const void *characters, size_t count, size_t width)
{
	struct line_count *lines = user;
	const char *first = characters;
	const char *end = first + count * width;
	for (const char *at = first; (at = memchr(at, '\n', (size_t)(end - at))); at++)
		if (width == 1 || ((at - first) % 2 == 0 && !at[1]))
			(void)VEC_PUSH(&lines->script->line_ends,
				       lines->position + (uint32_t)((size_t)(at - first) / width));
	lines->position += (uint32_t)count;
}

static const struct v8_script *find_script(const struct v8_heap *heap, struct v8_scripts *scripts,
					   uint64_t object)
{
	SCOPED(buffer_free) struct buffer name = { 0 };
	uint64_t source = v8_member(heap, object, heap->source_in_script);
	v8_read_name(heap, v8_member(heap, object, heap->name_in_script), &name);
	/* The script's id follows its line ends. */
	uint64_t id = v8_member(heap, object, heap->line_ends_in_script + V8_WORD_BYTES);
	uint64_t key =
		hash_text(hash_number(id, v8_string_length(heap, source)), buffer_text(&name));
	struct v8_script *script = map_find_or_allocate(&scripts->scripts, key, sizeof(*script));
	if (!script || script->file.size)
		return script;
	size_t prefix = text_starts_with(buffer_text(&name), URL_PREFIX) ? strlen(URL_PREFIX) : 0;
	buffer_add_text(&script->file, name.size > prefix ? name.data + prefix : "<eval>");
	script->line_offset = (int32_t)(v8_member(heap, object, LINE_OFFSET_AT) >> 32);
	struct line_count lines = { script, 0 };
	if (!v8_visit_string(heap, source, LONGEST_SOURCE, count_lines, &lines) ||
	    !VEC_PUSH(&script->line_ends, lines.position))
		VEC_FREE(&script->line_ends);
	scripts->bytes += sizeof(*script) + script->file.capacity + VEC_BYTES(&script->line_ends);
	return script;
}

uint32_t v8_script_line(const struct v8_script *script, int64_t position)
{
	if (!script || position < 0)
		return 0;
	size_t at = BISECT(i, script->line_ends.count, script->line_ends.items[i] < position);
	return at < script->line_ends.count
		       ? (uint32_t)MAX((int64_t)at + 1 + script->line_offset, 0)
		       : 0;
}

static uint64_t scope_word(const struct v8_heap *heap, uint64_t scope, uint64_t index)
{
	return v8_member(heap, scope, (index + 1) * V8_WORD_BYTES);
}

/*
 * After its local variables, a ScopeInfo has the function's name, a number, and for a real function
 * the name that V8 has inferred. The function's start follows, unless it comes before the locals.
 * Returns that start, or -1.
 */
static int32_t read_scope(const struct v8_heap *heap, uint64_t scope, struct buffer *name)
{
	uint64_t locals = (uint32_t)v8_integer(scope_word(heap, scope, heap->local_count_index));
	uint64_t at = heap->first_local_index + locals + (locals < MOST_LISTED_LOCALS ? locals : 1);
	uint64_t inferred = scope_word(heap, scope, at + 2);
	v8_read_name(heap, scope_word(heap, scope, at), name);
	if (!name->size)
		v8_read_name(heap, inferred, name);
	return v8_integer(scope_word(heap, scope,
				     heap->first_local_index == FIRST_INDEX_WITH_POSITIONS
					     ? heap->local_count_index + 1
					     : at + 2 + v8_is_pointer(inferred)));
}

/* Functions without a name are told apart by their lines. */
static struct v8_function read_function(struct runtime *runtime, const struct v8_heap *heap,
					struct v8_scripts *scripts, uint64_t shared)
{
	SCOPED(buffer_free) struct buffer name = { 0 };
	struct v8_function found = { 0 };
	uint64_t script = v8_member(heap, shared, heap->script_in_shared);
	uint64_t scope = v8_member(heap, shared, heap->name_in_shared);
	if (v8_type_of(heap, script) == heap->script_type)
		found.script = find_script(heap, scripts, script);
	if (v8_type_of(heap, scope) == heap->scope_type)
		found.first_line = v8_script_line(found.script, read_scope(heap, scope, &name));
	else
		v8_read_name(heap, scope, &name);
	if (!name.size)
		buffer_printf(&name, found.first_line ? "anonymous:%u" : "anonymous",
			      found.first_line);
	found.function = managed_function_for(
		runtime->functions, buffer_text(&name),
		found.script ? buffer_text(&found.script->file) : "[v8]", false);
	return found;
}

struct v8_function v8_function_of(struct runtime *runtime, const struct v8_heap *heap,
				  struct v8_scripts *scripts, uint64_t shared)
{
	struct known_function *known =
		v8_type_of(heap, shared) == heap->shared_type
			? map_find_or_allocate(&scripts->functions, shared, sizeof(*known))
			: NULL;
	if (!known)
		return (struct v8_function){ 0 };
	const uint64_t parts[] = { v8_member(heap, shared, heap->name_in_shared),
				   v8_member(heap, shared, heap->script_in_shared),
				   remote_number(heap->remote, shared - 1 + heap->length_in_shared,
						 6) };
	uint64_t identity = hash_bytes(0, parts, sizeof(parts));
	scripts->bytes += known->identity ? 0 : 2 * sizeof(*known);
	if (identity != known->identity)
		*known = (struct known_function){ identity,
						  read_function(runtime, heap, scripts, shared) };
	return known->value;
}

void v8_scripts_free(struct v8_scripts *scripts)
{
	MAP_EACH_POINTER(struct v8_script, script, &scripts->scripts) {
		buffer_free(&script->file);
		VEC_FREE(&script->line_ends);
	}
	map_free_pointers(&scripts->scripts);
	map_free_pointers(&scripts->functions);
	scripts->bytes = 0;
}
