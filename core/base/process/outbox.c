/* Encodes output paths as file names, and lists the files that have been written. */
#include "base/process/outbox.h"

#include "base/system.h"

void outbox_place(const char *path, struct buffer *place)
{
	const char *folder = secure_getenv(OUTBOX_FOLDER);
	if (!folder) {
		buffer_add_text(place, path);
		return;
	}
	buffer_printf(place, "%s/", folder);
	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		buffer_printf(place, *at < 0x80 && isalnum(*at) ? "%c" : "%%%02x", *at);
}

void outbox_path_of(const char *name, struct buffer *path)
{
	while (*name) {
		bool is_coded = name[0] == '%' && name[1] && name[2];
		long byte = is_coded ? strtol((char[]){ name[1], name[2], 0 }, NULL, 16) : *name;
		buffer_printf(path, "%c", (int)byte);
		name += is_coded ? 3 : 1;
	}
}

void outbox_announce(const char *path)
{
	const char *list = secure_getenv(OUTBOX_LIST);
	int fd = list ? open(list, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
		      : -1;
	if (fd >= 0)
		dprintf(fd, "%s\n", path);
	file_close(&fd);
}
