/* Reads the folders of cgroups, of version 1 or 2. */
#include "target/cgroup.h"

#include "base/system.h"

#define DEEPEST_CGROUP 32

/*  Processes outside our PID namespace are listed as 0, and are left out. */
static int list_cgroup(int parent_fd, const char *path, int depth, id_list *pids)
{
	int fd = openat(parent_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	SCOPED(folder_close) DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	SCOPED(buffer_free) struct buffer text = { 0 };
	if (!folder) {
		int err = error_code();
		file_close(&fd);
		return err;
	}
	int err = file_read(fd, "cgroup.procs", 64 * MIB, &text);
	char *next = text.data;
	for (const char *at = NULL; next != at;) {
		int32_t pid = (int32_t)strtol(at = next, &next, 10);
		err = pid > 0 && !VEC_PUSH(pids, pid) ? -ENOMEM : err;
	}
	for (const struct dirent *file; !err && depth < DEEPEST_CGROUP && (file = readdir(folder));)
		if (file->d_type == DT_DIR && file->d_name[0] != '.' &&
		    list_cgroup(fd, file->d_name, depth + 1, pids) == -ENOMEM)
			return -ENOMEM;
	return err;
}

int cgroup_list(const char *folder, id_list *pids)
{
	return list_cgroup(AT_FDCWD, folder, 0, pids);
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
