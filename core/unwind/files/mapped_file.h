/*
 * Opens the very file that a live process has mapped, and never another that has since taken its
 * path. The functions that open return a descriptor, or a negative errno.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* The kernel adds this to the path of a mapped file that has been removed. */
#define DELETED_SUFFIX " (deleted)"

/* A mapping, as the kernel describes it. */
struct mapped {
	const char *path;
	uint64_t device, inode;
	uint64_t start, end;
	int32_t pid, parent_pid;
	int64_t time_ns; /* when the mapping was made, or 0 if it is known to exist now */
};

/* `path` is the mapping's path without DELETED_SUFFIX. Gives -ESTALE if the file was replaced. */
int mapped_file_open(const struct mapped *mapped, const char *path, struct stat *file);
/* Opens a copy of our own vDSO, for a process whose mapping of the vDSO has this size and end. */
int mapped_file_open_vdso(uint64_t size_bytes, uint64_t end);
/* Parses a line of /proc/PID/maps, and leaves the pids alone. The path points into the line. */
bool mapped_parse_line(char *line, struct mapped *mapped, uint64_t *offset, bool *is_executable);
