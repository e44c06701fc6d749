/* Finds tracefs, and reads what it says about tracepoints. */
#include "tracefs/tracepoints.h"

#include <linux/mount.h>
#include <sys/syscall.h>

#include "base/system.h"
#include "base/text.h"

/* The mount is attached to no folder, and goes away when its descriptor is closed. */
static int mount_detached(void)
{
	SCOPED(file_close) int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return error_code();
	int fd = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	return fd < 0 ? error_code() : fd;
}

int tracefs_open(void)
{
	int fd = open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);
	if (fd >= 0 && faccessat(fd, "events/header_page", R_OK, AT_EACCESS) == 0)
		return fd;
	file_close(&fd);
	return mount_detached();
}

void tracefs_list(int tracefs_fd, void (*visit)(void *user, const char *name), void *user)
{
	SCOPED(buffer_free) struct buffer list = { 0 };
	file_read(tracefs_fd, "available_events", 16 * MIB, &list);
	char name[256];
	for (const char *at = buffer_text(&list); text_split(&at, "\n", name, sizeof(name));)
		visit(user, name);
}

bool tracefs_path(const char *name, const char *file, char path[TRACEFS_PATH_BYTES])
{
	const char *colon = strchr(name, ':');
	return colon && !strpbrk(name, "/.\t\n") &&
	       snprintf(path, TRACEFS_PATH_BYTES, "events/%.*s/%s/%s", (int)(colon - name), name,
			colon + 1, file) < TRACEFS_PATH_BYTES;
}

int tracefs_read_format(int tracefs_fd, const char *name, struct buffer *format)
{
	char path[TRACEFS_PATH_BYTES];
	int err = tracefs_path(name, "format", path) ? file_read(tracefs_fd, path, MIB, format)
						     : -ENOENT;
	return err == -ENOTDIR ? -ENOENT : err;
}
