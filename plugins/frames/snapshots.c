/* Keeps the snapshot that a program has sent: a file of parts, each ended by NUL. */
#include <sys/stat.h>

#include "frames.h"
#include "frames/messages.h"

#define MOST_KEPT_BYTES (2 * LARGEST_SNAPSHOT_BYTES)

void snapshot_take(struct frames *frames, const struct process *process, int fd, int64_t time_ns)
{
	const struct lanetop_host *host = frames->host;
	struct stat file;
	size_t size_bytes = fstat(fd, &file) == 0 ? (size_t)file.st_size : 0;
	char *parts = size_bytes <= LARGEST_SNAPSHOT_BYTES &&
				      frames->snapshot_bytes + size_bytes <= MOST_KEPT_BYTES
			      ? calloc(size_bytes + 1, 1)
			      : NULL;
	if (!parts || pread(fd, parts, size_bytes, 0) != (ssize_t)size_bytes) {
		host->note(host, LANETOP_ROLE_SNAPSHOT,
			   "A snapshot was dropped, since a run keeps at most 192M of them.");
		free(parts);
		return;
	}
	frames->snapshot_bytes += size_bytes;
	uint32_t track = host->track(
		host, &(struct lanetop_track){ sizeof(struct lanetop_track), LANETOP_TRACK_INSTANTS,
					       "snapshots", LANETOP_ROLE_SNAPSHOT,
					       .task = process->member.task });
	for (const char *part = parts; part < parts + size_bytes; part += strlen(part) + 1)
		if (*part && strlen(part) <= LARGEST_PART_BYTES)
			host->emit(host,
				   &(struct lanetop_record){ sizeof(struct lanetop_record),
							     LANETOP_RECORD_INSTANT, time_ns,
							     .track = track,
							     .label = host->intern(host, part) },
				   1);
	free(parts);
}
