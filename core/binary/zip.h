/* Finds the libraries that an APK holds uncompressed, so that they can be mapped from it. */
#ifndef BINARY_ZIP_H
#define BINARY_ZIP_H

#include <limits.h>
#include <stdint.h>

#define ZIP_MAGIC "PK\3\4"
#define ZIP_SEPARATOR "!/" /* between an archive's path and an entry's name */

struct zip_part {
	uint64_t offset, size_bytes;
};

struct zip_entry {
	uint64_t offset, size_bytes;
	char name[PATH_MAX];
};

/* The entry of this name, or else the one that holds the offset. -EBADMSG if there is none. */
int zip_find(int fd, const char *name, uint64_t offset, struct zip_entry *entry);
/* These give a descriptor of a copy, or a negative errno. */
int zip_extract(int fd, struct zip_part part);
/* Opens a regular file, or "ARCHIVE!/ENTRY". */
int zip_open_path(const char *path);

#endif
