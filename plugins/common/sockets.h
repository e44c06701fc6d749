/* Describes a socket by its protocol and its other end. */
#pragma once

#include "base/util.h"

/* A zeroed one has made no lookups. */
struct socket_lookups {
	int64_t next_ns;
};

/*
 * If the text of a descriptor's link names a socket, appends its description. That means reading a
 * list of all sockets, so it is left out once the lookups have used 1/100 of a CPU.
 */
void socket_describe_link(struct socket_lookups *lookups, int32_t pid, char *link,
			  size_t link_bytes);
/* Appends the description of the socket with this inode to `text`, if the socket can be found. */
void socket_describe(int32_t pid, unsigned long inode, char *text, size_t text_bytes);
