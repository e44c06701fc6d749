/* Walks a stack outwards, through the library's functions, up to the first one of the program's. */
#include "symbols/site.h"

#include "base/names/demangle.h"
#include "base/names/name_parts.h"
#include "base/text.h"
#include "symbols/frame_kind.h"

#define MOST_CALLS 32

static struct frame_traits name_frame(struct names *names, struct stack_frame frame,
				      struct buffer *name)
{
	SCOPED(buffer_free) struct buffer raw = { 0 };
	names_of_code(names, frame, &raw);
	SCOPED_FREE char *readable = demangle(buffer_text(&raw));
	buffer_add_text(name, readable ? readable : buffer_text(&raw));
	return frame_classify(&(struct frame_evidence){
		module_info(frame.module)->path, buffer_text(&raw), .readable = readable,
		.module_role = module_info(frame.module)->role });
}

/* Sets `out` to a function's scopes and its own name. */
static void set_function(struct buffer *out, const char *name, struct frame_traits traits)
{
	SCOPED(name_parts_free) struct name_parts parts = { 0 };
	buffer_truncate(out, 0);
	buffer_add_text(out, !traits.is_managed && name_parts_read(name, &parts) ? parts.path.data
										 : name);
}

/*
 * A library's function may end by jumping to an unnamed one, and is then missing from the stack.
 * Its name can still be found from the PLT stub that the program called.
 */
static void add_callee(struct names *names, struct stack_frame caller, struct buffer *calls)
{
	const struct image *image = module_open(caller.module);
	uint64_t linked;
	int32_t distance;
	if (!image || !image_address_of(image, caller.offset, &linked) ||
	    module_call_before(caller.module, linked + 1, &distance) != CALL_DIRECT)
		return;
	uint64_t callee = caller.offset + 1 + (uint64_t)(int64_t)distance;
	names_of_code(names, (struct stack_frame){ caller.module, callee }, calls);
	buffer_add_text(calls, ";");
}

const char *site_describe(struct names *names, const struct stack *stack, struct buffer *function,
			  struct buffer *calls)
{
	const char *library = NULL;
	bool named = true; /* false if the previous frame was an unnamed one in a library */
	bool is_managed = stack_has_managed_frames(stack);
	for (size_t i = 0, seen = 0; i < stack->count && seen < MOST_CALLS; i++) {
		struct stack_frame frame = stack->frames[i];
		if (module_info(frame.module)->kind == MODULE_KERNEL ||
		    (is_managed && module_info(frame.module)->role == MODULE_ROLE_RUNTIME))
			continue;
		library = seen++ ? library : text_base_name(module_info(frame.module)->path);
		SCOPED(buffer_free) struct buffer name = { 0 };
		struct frame_traits traits = name_frame(names, frame, &name);
		bool is_own = frame_is_own_code(traits);
		bool in_library = !is_own && !traits.is_linked_in;
		if (!named && !in_library)
			add_callee(names, frame, calls);
		named = !traits.is_unnamed || !in_library;
		/* If the program has no function here, the innermost linked-in one is used. */
		if (is_own || (!in_library && !function->size))
			set_function(function, buffer_text(&name), traits);
		if (is_own)
			break;
		struct plain_name call;
		plain_name_of(buffer_text(&name), &call);
		buffer_printf(calls, "%s;", call.text);
	}
	return library ? library : "";
}
