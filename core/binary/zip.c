/* Reads the central directory of a zip archive. Nothing is ever decompressed. */
#include "binary/zip.h"

#include <sys/sendfile.h>

#include "base/system.h"
#include "base/text.h"
#include "base/vec.h"

#define END_BYTES 22
#define LONGEST_END_BYTES (END_BYTES + UINT16_MAX) /* the end record, with the longest comment */
#define LISTING_BYTES 46
#define HEADER_BYTES 30
#define LARGEST_DIRECTORY_BYTES (64 * MIB)
#define STORED 0

static uint32_t number_at(const uint8_t *bytes, size_t at, size_t size_bytes)
{
	uint32_t number = 0;
	memcpy(&number, bytes + at, size_bytes);
	return number;
}

static uint8_t *read_part(int fd, struct zip_part part)
{
	uint8_t *bytes =
		part.size_bytes <= LARGEST_DIRECTORY_BYTES ? array_new(part.size_bytes, 1) : NULL;
	if (bytes &&
	    pread(fd, bytes, part.size_bytes, (off_t)part.offset) == (ssize_t)part.size_bytes)
		return bytes;
	free(bytes);
	return NULL;
}

static struct zip_part find_directory(int fd)
{
	struct stat file;
	uint64_t file_bytes = fstat(fd, &file) == 0 ? (uint64_t)file.st_size : 0;
	uint64_t tail_bytes = MIN(file_bytes, LONGEST_END_BYTES);
	SCOPED_FREE uint8_t *tail =
		read_part(fd, (struct zip_part){ file_bytes - tail_bytes, tail_bytes });
	for (uint64_t end = tail_bytes; tail && end >= END_BYTES; end--) {
		const uint8_t *record = tail + end - END_BYTES;
		struct zip_part directory = { number_at(record, 16, 4), number_at(record, 12, 4) };
		if (memcmp(record, "PK\5\6", 4) == 0 && directory.size_bytes &&
		    end + number_at(record, 20, 2) == tail_bytes)
			return directory;
	}
	return (struct zip_part){ 0 };
}

/* Only the entry's own header, and not the directory, says how much padding aligns the data. */
static bool locate(int fd, const uint8_t *listing, struct zip_entry *entry)
{
	uint8_t header[HEADER_BYTES];
	uint32_t at = number_at(listing, 42, 4);
	if (number_at(listing, 10, 2) != STORED ||
	    pread(fd, header, sizeof(header), at) != sizeof(header) ||
	    memcmp(header, ZIP_MAGIC, 4) != 0)
		return false;
	entry->part.offset =
		(uint64_t)at + HEADER_BYTES + number_at(header, 26, 2) + number_at(header, 28, 2);
	entry->part.size_bytes = number_at(listing, 20, 4);
	snprintf(entry->name, sizeof(entry->name), "%.*s", (int)number_at(listing, 28, 2),
		 listing + LISTING_BYTES);
	return true;
}

int zip_find(int fd, const char *name, uint64_t offset, struct zip_entry *entry)
{
	struct zip_part directory = find_directory(fd);
	SCOPED_FREE uint8_t *bytes = read_part(fd, directory);
	const uint8_t *best = NULL;
	for (uint64_t at = 0; bytes && at + LISTING_BYTES <= directory.size_bytes;) {
		const uint8_t *listing = bytes + at;
		uint32_t name_bytes = number_at(listing, 28, 2);
		uint32_t start = number_at(listing, 42, 4);
		at += LISTING_BYTES + name_bytes + number_at(listing, 30, 2) +
		      number_at(listing, 32, 2);
		if (memcmp(listing, "PK\1\2", 4) != 0 || at > directory.size_bytes)
			break;
		if (name ? name_bytes == strlen(name) &&
				    memcmp(listing + LISTING_BYTES, name, name_bytes) == 0
			 : start <= offset && (!best || start > number_at(best, 42, 4)))
			best = listing;
	}
	bool found = best && locate(fd, best, entry) &&
		     entry->part.offset + entry->part.size_bytes <= directory.offset &&
		     (name || offset - entry->part.offset < entry->part.size_bytes);
	return found ? 0 : -EBADMSG;
}

int zip_extract(int fd, struct zip_part part)
{
	struct stat archive;
	int copy = file_open_scratch();
	if (copy < 0)
		return copy;
	off_t at = (off_t)part.offset;
	for (ssize_t sent; part.size_bytes; part.size_bytes -= (uint64_t)sent)
		if ((sent = sendfile(copy, fd, &at, part.size_bytes)) <= 0) {
			int err = sent ? error_code() : -EBADMSG;
			close(copy);
			return err;
		}
	/*
	 * A library without a build id is identified by its size and time, so the copy gets the
	 * archive's time.
	 */
	if (fstat(fd, &archive) == 0)
		futimens(copy, (struct timespec[]){ archive.st_mtim, archive.st_mtim });
	return copy;
}

int zip_open_path(const char *path)
{
	struct stat file;
	const char *separator = strstr(path, ZIP_SEPARATOR);
	int fd = file_open_regular(path, &file);
	if (fd >= 0 || !separator)
		return fd;
	const char *archive = FORMAT_PATH("%.*s", (int)(separator - path), path);
	SCOPED(file_close) int archive_fd = file_open_regular(archive, &file);
	if (archive_fd < 0)
		return archive_fd;
	struct zip_entry entry;
	int err = zip_find(archive_fd, separator + strlen(ZIP_SEPARATOR), 0, &entry);
	return err ? err : zip_extract(archive_fd, entry.part);
}
