/* Reads the folders of cgroups, of version 1 or 2. */
#include "target/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/system.h"

#define DEEPEST_CGROUP 32

/* Closes `folder_fd`. Processes outside our PID namespace are listed as 0, and are left out. */
static int list_cgroup(int folder_fd, int depth, id_list *pids)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	int err = file_read(folder_fd, "cgroup.procs", 64 * MIB, &text);
	char *next = text.data;
	for (const char *at = NULL; next != at;) {
		int32_t pid = (int32_t)strtol(at = next, &next, 10);
		err = pid > 0 && !VEC_PUSH(pids, pid) ? -ENOMEM : err;
	}
	DIR *folder = fdopendir(folder_fd);
	for (const struct dirent *file;
	     folder && !err && depth < DEEPEST_CGROUP && (file = readdir(folder));) {
		int inner = file->d_type == DT_DIR && file->d_name[0] != '.'
				    ? openat(folder_fd, file->d_name, O_RDONLY | O_CLOEXEC)
				    : -1;
		if (inner >= 0 && list_cgroup(inner, depth + 1, pids) == -ENOMEM)
			err = -ENOMEM;
	}
	if (folder)
		closedir(folder);
	else
		close(folder_fd);
	return err;
}

int cgroup_list(const char *folder, id_list *pids)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? error_code() : list_cgroup(fd, 0, pids);
}

int cgroup_find(const char *path, struct buffer *folder)
{
	/* A name is relative to the root of version 2, or to that of a controller of version 1. */
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/",
					     "/sys/fs/cgroup/cpu/", "/sys/fs/cgroup/memory/" };
	int err = -ENOENT;
	for (size_t i = 0; (err == -ENOENT || err == -ENOTDIR) && i < COUNT_OF(roots); i++) {
		SCOPED_VEC id_list pids = { 0 };
		buffer_truncate(folder, 0);
		buffer_printf(folder, "%s%s", roots[i], path);
		err = cgroup_list(buffer_text(folder), &pids);
	}
	return err;
}
