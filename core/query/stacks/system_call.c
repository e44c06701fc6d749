/* The kernel's handlers and the C library's wrappers are told by their names. */
#include "query/stacks/system_call.h"

#include "base/text.h"

bool stack_is_in_system_call(const struct stack_reader *reader)
{
	VEC_EACH(frame, &reader->stack) {
		if (frame->traits.kind != FRAME_KERNEL)
			return false;
		const char *name = function_of(reader, *frame)->symbol;
		if (strstr(name, "_syscall") || text_starts_with(name, "el0_svc"))
			return true;
	}
	return false;
}

const struct named_frame *stack_system_call(const struct stack_reader *reader)
{
	const struct named_frame *call = NULL;
	const struct named_frame *frame = reader->stack.items;
	for (; frame <= VEC_LAST(&reader->stack) && !frame_is_own_code(frame->traits); frame++) {
		const char *name = function_of(reader, *frame)->symbol;
		bool names_call = frame->traits.kind == FRAME_KERNEL ? strstr(name, "_sys_") != NULL
								     : !frame->traits.is_unnamed;
		bool is_wrapper =
			frame->traits.kind == FRAME_SYSTEM_LIBRARY && strcmp(name, "syscall") != 0;
		if (names_call && (is_wrapper || !call))
			call = frame;
	}
	return call;
}
