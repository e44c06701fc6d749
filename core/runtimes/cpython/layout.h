/* Where each version of CPython keeps what lanetop reads. The offsets are for 64-bit machines. */
#pragma once

#include "runtimes/runtime.h"

/*
 * The offsets of members. A member that a version lacks is 0 there, and is not used. From 3.13 on,
 * the process itself lists them.
 */
struct python_offsets {
	uint64_t first_interpreter, main_thread; /* in _PyRuntime */
	uint64_t next_interpreter, first_thread;
	/* `gil` is in _PyRuntime up to 3.11, and `collecting` in 3.8; later in the interpreter. */
	uint64_t gil, gc, collecting;
	uint64_t next_thread, interpreter, thread_id;
	/* In 3.11 and 3.12 `frame` leads to a _PyCFrame, which holds the frame at `c_frame`. */
	uint64_t frame, c_frame, previous_c_frame;
	uint64_t previous_frame, code, instruction, owner, bytecode_index;
	uint64_t file, name, line_table, first_line, bytecode, bytecode_copies;
	uint64_t type, type_name;
	uint64_t bytes_size, bytes_data;
	uint64_t text_state, text_length, ascii_data;
};

struct python_layout {
	int minor; /* of the version */
	bool is_free_threaded;
	uint64_t runtime; /* the address of _PyRuntime */
	struct python_offsets at;
};

/* Also sets the runtime's version. Returns -ENOTSUP, with the reason, for an unknown version. */
int python_layout_read(struct runtime *runtime, struct runtime_symbols symbols,
		       struct python_layout *layout, struct error *why);
