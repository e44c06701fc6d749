/* A snapshot is a file of parts, and each part ends with a NUL. */
#include "snapshots.h"

#include <sys/stat.h>
#include <unistd.h>

#include "messages.h"

#define MOST_KEPT_BYTES (2 * LARGEST_SNAPSHOT_BYTES)

void snapshot_store(const struct lanetop_host *host, uint32_t process, int fd, int64_t time_ns,
		    size_t *kept_bytes)
{
	struct stat file;
	size_t size_bytes = fstat(fd, &file) == 0 ? (size_t)file.st_size : 0;
	bool fits =
		size_bytes <= LARGEST_SNAPSHOT_BYTES && *kept_bytes + size_bytes <= MOST_KEPT_BYTES;
	SCOPED_FREE char *parts = fits ? array_new(size_bytes + 1, 1) : NULL;
	if (!parts || pread(fd, parts, size_bytes, 0) != (ssize_t)size_bytes) {
		host->note(host, LANETOP_ROLE_SNAPSHOT,
			   "A snapshot was dropped, since a run keeps at most 192M of them.");
		return;
	}
	*kept_bytes += size_bytes;
	uint32_t track = DECLARE_TRACK(host, LANETOP_TRACK_INSTANTS, "snapshots",
				       .role = LANETOP_ROLE_SNAPSHOT, .task = process);
	for (const char *part = parts; part < parts + size_bytes; part += strlen(part) + 1)
		if (*part && strlen(part) <= LARGEST_PART_BYTES)
			EMIT_RECORD(host, LANETOP_RECORD_INSTANT, track, time_ns,
				    .label = host->intern(host, part));
}
