/*
 * Finds a library inside an APK, which is a zip archive. Android stores libraries there without
 * compression, so that it can map them straight from the archive.
 */
#pragma once

#include "base/util.h"

#define ZIP_MAGIC "PK\3\4"
#define ZIP_SEPARATOR "!/" /* stands between the archive's path and the entry's name */

struct zip_part {
	uint64_t offset, size_bytes;
};

struct zip_entry {
	struct zip_part part;
	char name[PATH_MAX];
};

/*
 * Finds the entry that has this name or, if `name` is NULL, the one that contains the offset. Gives
 * -EBADMSG if there is no such entry.
 */
int zip_find(int fd, const char *name, uint64_t offset, struct zip_entry *entry);
/*
 * Copies a part of an archive into a temporary file. Returns its descriptor, or a negative errno.
 */
int zip_extract(int fd, struct zip_part part);
/* Opens a regular file, or a copy of "ARCHIVE!/ENTRY". Returns a descriptor or a negative errno. */
int zip_open_path(const char *path);
