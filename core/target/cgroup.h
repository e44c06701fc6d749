/* Finds a cgroup, and lists its processes. */
#pragma once

#include "base/procfs.h"

/*
 * Sets `folder` to the cgroup's folder. `path` is that folder, or the cgroup's name as
 * /proc/PID/cgroup shows it.
 */
int cgroup_find(const char *path, struct buffer *folder);
/* Appends the processes that are now in the cgroup, or in a cgroup below it. */
int cgroup_list(const char *folder, id_list *pids);
