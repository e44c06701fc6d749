/* Stores the frame snapshots that a program sends. */
#pragma once

#include "common/host.h"

/*
 * Reads a snapshot from `fd`, and emits each of its parts as an instant. *kept_bytes counts the
 * size of all the snapshots of the run, which is limited.
 */
void snapshot_store(const struct lanetop_host *host, uint32_t process, int fd, int64_t time_ns,
		    size_t *kept_bytes);
