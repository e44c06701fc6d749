/* Describes a socket by its protocol and its other end. */
#pragma once

#include "base/util.h"

/* Appends the description of the socket with this inode to `text`, if the socket can be found. */
void socket_describe(int32_t pid, unsigned long inode, char *text, size_t text_bytes);
