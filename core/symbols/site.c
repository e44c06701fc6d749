/* What the code says about a call into the kernel or into a library. */
#include "symbols/site.h"

#include <stdlib.h>

#include "base/demangle.h"
#include "base/text.h"
#include "binary/arm.h"
#include "binary/x86_64.h"
#include "symbols/frame_kind.h"
#include "symbols/plain_name.h"
#include "unwind/stacks.h"

#define MOST_CALLS 32

/* The bytes that end with the one at a file offset. */
static bool read_up_to(const struct module *module, uint64_t offset, uint8_t *code,
		       size_t size_bytes)
{
	uint64_t linked;
	return module->image && image_address_of(module->image, offset, &linked) &&
	       image_read(module->image, linked + 1 - size_bytes, code, size_bytes);
}

int stacks_system_call(struct stacks *stacks, uint32_t process, uint64_t pc)
{
	const struct space *space = map_pointer(&stacks->spaces, process);
	const struct mapping *mapping = space ? space_find(space, pc - 1) : NULL;
	if (!mapping)
		return -1;
	uint64_t offset = pc - 1 - mapping->start + mapping->offset;
	struct map_slot *slot = map_insert(&mapping->module->system_calls, offset);
	if (slot && !slot->number) {
		uint8_t code[LOOKBEHIND_BYTES];
		module_open(mapping->module);
		int number = !read_up_to(mapping->module, offset, code, sizeof(code)) ? -1
			     : mapping->module->image->arch == &arch_x86_64
				     ? x86_system_call_before(code)
			     : arm_ends_in_system_call(code + sizeof(code)) ? 0
									    : -1;
		slot->number = (uint64_t)number + 2;
	}
	return slot ? (int)slot->number - 2 : -1;
}

static struct frame_traits name_frame(struct names *names, struct frame frame,
				      struct plain_name *name)
{
	struct buffer raw = { 0 };
	names_of_code(names, frame.module, frame.offset, &raw);
	char *readable = demangle(buffer_text(&raw));
	struct frame_traits traits = frame_classify(&(struct frame_evidence){
		frame.module->path, buffer_text(&raw), .readable = readable });
	plain_name_of(readable ? readable : buffer_text(&raw), name);
	free(readable);
	buffer_free(&raw);
	return traits;
}

/* A library's function that ends by jumping to a hidden one is known only by the caller's stub. */
static void add_callee(struct names *names, struct frame caller, struct buffer *calls)
{
	const struct image *image = caller.module->image;
	uint64_t linked;
	int32_t distance;
	if (!image || !image_address_of(image, caller.offset, &linked) ||
	    image_call_before(image, linked + 1, &distance) != CALL_DIRECT)
		return;
	names_of_code(names, caller.module, caller.offset + 1 + (uint64_t)(int64_t)distance, calls);
	buffer_add_text(calls, ";");
}

const char *site_describe(struct names *names, const struct stack *stack, struct buffer *function,
			  struct buffer *calls)
{
	const char *library = NULL;
	bool named = true;
	for (size_t i = 0, seen = 0; i < stack->count && seen < MOST_CALLS; i++) {
		struct frame frame = stack->frames[i];
		if (frame.module->kind == MODULE_KERNEL)
			continue;
		library = seen++ ? library : text_base_name(frame.module->path);
		struct plain_name name;
		struct frame_traits traits = name_frame(names, frame, &name);
		bool is_own = frame_is_own_code(traits);
		bool in_library = !is_own && !traits.is_linked_in;
		if (!named && !in_library)
			add_callee(names, frame, calls);
		named = !traits.is_unnamed || !in_library;
		if (is_own || (!in_library && !function->size)) {
			buffer_truncate(function, 0);
			buffer_add_text(function, name.text);
		}
		if (is_own)
			break;
		buffer_printf(calls, "%s;", name.text);
	}
	return library ? library : "";
}

const char *stacks_site(struct stacks *stacks, struct buffer *function, struct buffer *calls)
{
	return site_describe(&stacks->data_names, &stacks->stack, function, calls);
}
