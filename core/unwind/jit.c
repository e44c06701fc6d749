/* Makes the module that stands for one process's generated code. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/procfs.h"
#include "base/text.h"
#include "unwind/space.h"

/* The map is named by the pid that the process itself sees, which is the last of these. */
static int32_t inner_pid_of(int32_t pid)
{
	struct buffer status = { 0 };
	procfs_read(pid, "status", &status);
	char *at = strstr(buffer_text(&status), "\nNSpid:");
	for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t';)
		pid = (int32_t)strtol(at, &at, 10);
	buffer_free(&status);
	return pid;
}

static const char *runtime_of(const struct space *space)
{
	static const char *const runtimes[][2] = { { "libjvm.so", "java" },
						   { "libnode.so", "node" },
						   { "node", "node" },
						   { "python", "python" },
						   { "libpython", "python" } };
	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		VEC_EACH(mapping, &space->mappings)
			if (strncmp(text_base_name(mapping->module->path), runtimes[i][0],
				    strlen(runtimes[i][0])) == 0)
				return runtimes[i][1];
	return "other";
}

static time_t birth_of(int32_t pid)
{
	struct proc_stat stat;
	struct timespec up;
	clock_gettime(CLOCK_BOOTTIME, &up);
	/* Of a process that has already ended, it is known only that it lived just now. */
	time_t age = procfs_read_stat(pid, pid, &stat) == 0
			     ? up.tv_sec - stat.birth_ticks / sysconf(_SC_CLK_TCK)
			     : 1;
	return time(NULL) - age - 2;
}

struct module *space_jit(struct space *space)
{
	if (space->jit || !(space->jit = modules_add(space->modules, MODULE_JIT, "[jit]")))
		return space->jit ? space->jit : space->modules->anonymous;
	struct module *module = space->jit;
	char path[64];
	struct stat process = { .st_uid = geteuid() };
	snprintf(path, sizeof(path), "/proc/%d", space->pid);
	stat(path, &process);
	module->jit.owner = process.st_uid;
	module->jit.inner_pid = inner_pid_of(space->pid);
	module->jit.born = birth_of(space->pid);
	snprintf(module->jit.description, sizeof(module->jit.description), "%s %d",
		 runtime_of(space), space->pid);
	/* It is held open, since the map may be written as the process ends. */
	snprintf(path, sizeof(path), "/proc/%d/root/tmp", space->pid);
	module->fd = open(path, O_PATH | O_CLOEXEC);
	if (module->fd < 0)
		module->fd = open("/tmp", O_PATH | O_CLOEXEC);
	return module;
}
