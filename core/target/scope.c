/* Which processes belong to a target that is the whole machine, or a cgroup. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "target/target.h"

#define DEEPEST_CGROUP 32

/* A process outside our PID namespace is listed as 0. */
static int list_cgroup(int folder_fd, int depth, id_list *pids)
{
	struct buffer text = { 0 };
	int err = file_read(folder_fd, "cgroup.procs", 64 * MIB, &text);
	char *next = text.data;
	for (const char *at = NULL; next != at;) {
		int32_t pid = (int32_t)strtol(at = next, &next, 10);
		err = pid > 0 && !VEC_PUSH(pids, pid) ? -ENOMEM : err;
	}
	buffer_free(&text);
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

int scope_list(const struct target *target, id_list *pids)
{
	if (target->scope == SCOPE_MACHINE)
		return procfs_list_processes(pids);
	int fd = open(buffer_text(&target->cgroup), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? error_code() : list_cgroup(fd, 0, pids);
}

/* The path is a folder, or as /proc/PID/cgroup has it: under version 2's root, or that of a version
 * 1 controller. */
static int find_cgroup(struct target *target, const char *path, struct error *error)
{
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/",
					     "/sys/fs/cgroup/cpu/", "/sys/fs/cgroup/memory/" };
	int err = -ENOENT;
	for (size_t i = 0; (err == -ENOENT || err == -ENOTDIR) && i < COUNT_OF(roots); i++) {
		id_list pids = { 0 };
		buffer_truncate(&target->cgroup, 0);
		buffer_printf(&target->cgroup, "%s%s", roots[i], path);
		err = scope_list(target, &pids);
		VEC_FREE(&pids);
	}
	return err ? error_set(
			     error, err,
			     "cannot read the cgroup %s: %s; give its folder under /sys/fs/cgroup",
			     path, strerror(-err))
		   : 0;
}

int scope_open(struct target *target, const struct target_options *options, struct error *error)
{
	target->scope = options->cgroup ? SCOPE_CGROUP : SCOPE_MACHINE;
	target->inherit = true;
	if (options->cgroup)
		buffer_printf(&target->description, "cgroup %s", options->cgroup);
	else
		buffer_add_text(&target->description, target->in_root_namespace
							      ? "the whole machine"
							      : "all in this PID namespace");
	return options->cgroup ? find_cgroup(target, options->cgroup, error) : 0;
}

bool target_admits(const struct target *target, int32_t pid)
{
	return pid > 0 &&
	       (target->scope == SCOPE_MACHINE || map_find(&target->processes, (uint32_t)pid));
}
