/*
 * Reads the kernel's small text files. The functions that read take an optional round. If one is
 * given, the user gets a note about a file that exists but cannot be used. [any thread]
 */
#pragma once

#include <glob.h>

#include "common/kernel_text.h"
#include "common/poller.h"

/* After this call, what an Android app may not read is read by the shell's user. */
void sysfs_prepare(const struct lanetop_host *host);
/* Returns 0 or a negative errno. The mode is F_OK or R_OK. */
int sysfs_access(const char *path, int mode);
/* Reads as much of a file as fits, without the final line break. Returns false after an error. */
bool sysfs_text(struct round *round, char *text, size_t text_bytes, const char *path_format, ...)
	PRINTF_LIKE(4);
/* Returns the number at the start of a file, or NaN. */
double sysfs_number(struct round *round, const char *path_format, ...) PRINTF_LIKE(2);
/* Finds the paths under `root` that match a pattern, in sorted order. Free them with globfree. */
glob_t sysfs_find(const char *root, const char *pattern);
/* Finds only the first such path. Returns false if there is none. */
bool sysfs_find_first(char path[PATH_MAX], const char *root, const char *pattern);
/* Whether the device is powered down, so that reading its counters would wake it. */
bool sysfs_is_asleep(const char *device);
