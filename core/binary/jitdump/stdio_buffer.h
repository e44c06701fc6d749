/*
 * Reads the bytes that a process has written to a file through glibc's stdio, and that have not
 * reached the file yet. Node, Python and the JVM's agent never flush their jitdump files, so the
 * record of the function that was compiled last, which is often the hottest, can stay in the buffer
 * until the program exits.
 */
#pragma once

#include "base/buffer.h"

/* Set the first two members, and zero the last. */
struct stdio_buffer {
	int32_t pid;
	uint64_t list_address;   /* of the process's variable _IO_list_all, or 0 */
	uint64_t stream_address; /* of the FILE, once it has been found */
};

/*
 * Gives the size of the file that we have open as `fd`, and appends the bytes that follow it, if
 * those can be read.
 */
uint64_t stdio_buffer_read(struct stdio_buffer *stdio, int fd, struct buffer *out);
