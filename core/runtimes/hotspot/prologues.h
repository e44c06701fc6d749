/* Recognises the instructions with which the JVM's compilers make and remove a frame on x86-64. */
#pragma once

#include "runtimes/hotspot/blobs.h"

/* How much of its frame an interrupted blob has. */
struct frame_state {
	uint64_t pushed_bytes; /* between the stack pointer and the return address */
	bool has_saved_fp;     /* the caller's frame pointer lies just below the return address */
};

/* The blob's frame must have a fixed size. If the code cannot be read, the frame counts as whole.
 */
struct frame_state vm_frame_state_at(struct remote *remote, const struct blob *blob, uint64_t pc);
