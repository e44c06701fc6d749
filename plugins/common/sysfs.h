/* Reads the kernel's small text files. What cannot be read is NaN or false. [any thread] */
#ifndef COMMON_SYSFS_H
#define COMMON_SYSFS_H

#include <glob.h>

#include "common/kernel_text.h"
#include "common/poller.h"

#define FORMATS(at) __attribute__((format(printf, at, (at) + 1)))

/* Without its last line end. With a probe, a file that is there and unreadable gets a note. */
bool sysfs_text(struct poller *poller, char *text, size_t text_bytes, const char *path_format, ...)
	FORMATS(4);
/* The number that it starts with. With a probe, one that has none gets a note too. */
double sysfs_number(struct poller *poller, const char *path_format, ...) FORMATS(2);
/* The paths under a root that match a pattern, in order. Pass `found` to globfree. */
void sysfs_find(glob_t *found, const char *root, const char *pattern);
/* Whether the device is powered down, so that reading it would wake it. */
bool sysfs_sleeps(const char *device);
/* Checks the options sysfs and procfs: 0, or -ENOENT with the reason. [inside `open`] */
int sysfs_check_roots(const struct lanetop_host *host);

#define ROOT_OPTIONS                                                                   \
	{ sizeof(struct lanetop_option),                                               \
	  LANETOP_OPTION_TEXT,                                                         \
	  "sysfs",                                                                     \
	  "/sys",                                                                      \
	  "Where the kernel's sysfs is",                                               \
	  0,                                                                           \
	  0,                                                                           \
	  NULL },                                                                      \
	{                                                                              \
		sizeof(struct lanetop_option), LANETOP_OPTION_TEXT, "procfs", "/proc", \
			"Where its procfs is", 0, 0, NULL                              \
	}

#endif
