/*
 * A freed code object's memory is soon used for another, often with its strings at the same
 * addresses too. So the pointers in a cached object are compared at every use, and its texts from
 * time to time: at first nearly always, and less often the longer the object has lived.
 *
 * Samples can fall in step with a program that replaces its code, and then make an object look
 * old. So the texts are always compared for code that has no source file, and at an address whose
 * texts have once changed behind the same pointers.
 */
#include "runtimes/cpython/code.h"

#include "base/system.h"
#include "base/text.h"
#include "runtimes/cpython/lines.h"

#define MOST_CACHED_BYTES (16 * MIB)
#define LONGEST_LINE_TABLE MIB
#define LONGEST_TRUST_NS (250 * MS)
#define AGE_PER_TRUST 8

struct code {
	uint64_t identity;
	int64_t first_ns, checked_ns;
	bool is_generated, was_replaced;
	struct managed_function *function;
	uint32_t first_line;
	python_lines lines;
};

static bool has_type(struct runtime *runtime, const struct python_layout *layout, uint64_t object,
		     const char *name, uint64_t *known_type)
{
	uint64_t type = remote_word(runtime->remote, object + layout->at.type);
	char found[8];
	if (type && type != *known_type &&
	    strcmp(remote_text(runtime->remote,
			       remote_word(runtime->remote, type + layout->at.type_name), found,
			       sizeof(found)),
		   name) == 0)
		*known_type = type;
	return type && type == *known_type;
}

/* The characters follow the object's header, which is longer unless they are all ASCII. */
static bool read_text(struct runtime *runtime, const struct python_layout *layout,
		      struct python_codes *codes, uint64_t object, struct buffer *out)
{
	const struct python_offsets *at = &layout->at;
	uint32_t state = (uint32_t)remote_int(runtime->remote, object + at->text_state) >>
			 (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
	size_t width = state & 7;
	bool is_compact = state & 8;
	bool is_ascii = state & 16;
	uint64_t data = object + at->ascii_data + (is_ascii ? 0 : layout->minor >= 12 ? 16 : 24);
	size_t count =
		MIN(remote_word(runtime->remote, object + at->text_length), LONGEST_MANAGED_NAME);
	uint32_t characters[LONGEST_MANAGED_NAME];
	if (!has_type(runtime, layout, object, "str", &codes->text_type) || !is_compact ||
	    (width != 1 && width != 2 && width != 4) ||
	    !remote_read(runtime->remote, data, characters, count * width))
		return false;
	managed_name_add(out, characters, count, width);
	return true;
}

/* From 3.13 on, a made-up frame, whose name and file are both __init__, ends each constructor. */
static struct managed_function *read_function(struct runtime *runtime,
					      const struct python_layout *layout,
					      struct python_codes *codes, uint64_t address,
					      bool *is_generated)
{
	SCOPED(buffer_free) struct buffer name = { 0 };
	SCOPED(buffer_free) struct buffer file = { 0 };
	if (!read_text(runtime, layout, codes,
		       remote_word(runtime->remote, address + layout->at.name), &name) ||
	    !read_text(runtime, layout, codes,
		       remote_word(runtime->remote, address + layout->at.file), &file))
		return NULL;
	*is_generated =
		*buffer_text(&file) == '<' && !text_starts_with(buffer_text(&file), "<frozen ");
	return managed_function_for(runtime->functions, buffer_text(&name), buffer_text(&file),
				    strcmp(buffer_text(&file), "__init__") == 0);
}

static void read_lines(struct runtime *runtime, const struct python_layout *layout,
		       uint64_t address, struct code *code)
{
	const struct python_offsets *at = &layout->at;
	SCOPED(buffer_free) struct buffer table = { 0 };
	uint64_t object = remote_word(runtime->remote, address + at->line_table);
	code->first_line = (uint32_t)remote_int(runtime->remote, address + at->first_line);
	code->lines.count = 0;
	remote_append(runtime->remote, object + at->bytes_data,
		      remote_word(runtime->remote, object + at->bytes_size), LONGEST_LINE_TABLE,
		      &table);
	python_lines_decode(layout->minor, (struct bytes){ buffer_text(&table), table.size, false },
			    code->first_line, &code->lines);
}

static uint64_t identity_of(struct remote *remote, const struct python_offsets *at,
			    uint64_t address)
{
	uint64_t texts = hash_number(remote_word(remote, address + at->name),
				     remote_word(remote, address + at->file));
	return hash_number(hash_number(texts, remote_word(remote, address + at->line_table)),
			   (uint32_t)remote_int(remote, address + at->first_line));
}

static const struct code *find_code(struct runtime *runtime, const struct python_layout *layout,
				    struct python_codes *codes, uint64_t address)
{
	if (!has_type(runtime, layout, address, "code", &codes->code_type))
		return NULL;
	if (codes->bytes + codes->by_address.count * sizeof(struct code) > MOST_CACHED_BYTES)
		python_codes_free(codes);
	struct code *code = map_find_or_allocate(&codes->by_address, address, sizeof(*code));
	if (!code)
		return NULL;
	uint64_t identity = identity_of(runtime->remote, &layout->at, address);
	int64_t now_ns = clock_now_ns();
	int64_t trust_ns =
		MIN((code->checked_ns - code->first_ns) / AGE_PER_TRUST, LONGEST_TRUST_NS);
	if (identity == code->identity && !code->is_generated && !code->was_replaced &&
	    now_ns - code->checked_ns < trust_ns)
		return code;
	struct managed_function *function =
		read_function(runtime, layout, codes, address, &code->is_generated);
	if (!function)
		return NULL;
	code->was_replaced |= identity == code->identity && function != code->function;
	if (identity != code->identity || function != code->function) {
		codes->bytes -= VEC_BYTES(&code->lines);
		read_lines(runtime, layout, address, code);
		codes->bytes += VEC_BYTES(&code->lines);
		code->identity = identity;
		code->function = function;
		code->first_ns = now_ns;
	}
	code->checked_ns = now_ns;
	return code;
}

bool python_code_describe(struct runtime *runtime, const struct python_layout *layout,
			  struct python_codes *codes, uint64_t address, int64_t offset,
			  struct managed_frame *frame)
{
	const struct code *code = find_code(runtime, layout, codes, address);
	if (!code)
		return false;
	frame->function = code->function;
	frame->line = offset < 0 ? code->first_line : python_lines_find(&code->lines, offset);
	return true;
}

void python_codes_free(struct python_codes *codes)
{
	MAP_EACH_POINTER(struct code, code, &codes->by_address)
		VEC_FREE(&code->lines);
	map_free_pointers(&codes->by_address);
	codes->bytes = 0;
}
