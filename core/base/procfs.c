#include "base/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"

#define ROOT_PID_NAMESPACE_INODE 0xEFFFFFFCU

bool procfs_parse_stat(const char *text, struct proc_stat *stat)
{
	const char *open = strchr(text, '(');
	const char *close = strrchr(text, ')');
	if (!open || !close || close < open || close[1] != ' ' || !close[2])
		return false;
	text_copy(stat->name, MIN(sizeof(stat->name), (size_t)(close - open)), open + 1);
	stat->state = close[2];

	int64_t fields[40]; /* numbered as in proc(5) */
	const char *at = close + 3;
	for (size_t i = 4; i < COUNT_OF(fields); i++) {
		char *end;
		fields[i] = strtoll(at, &end, 10);
		if (end == at)
			return false;
		at = end;
	}
	stat->parent_pid = (int32_t)fields[4];
	stat->priority = (int32_t)(fields[18] % 1000) + 100;
	stat->ran_ticks = fields[14] + fields[15];
	stat->birth_ticks = fields[22];
	stat->has_memory = fields[23] != 0;
	stat->cpu = (int32_t)fields[39];
	return true;
}

int procfs_open(int32_t pid, int32_t tid, const char *file)
{
	char path[96];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, file);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? error_code() : fd;
}

int procfs_reread(int fd, char *text, size_t text_bytes)
{
	ssize_t got = pread(fd, text, text_bytes - 1, 0);
	if (got <= 0)
		return got ? error_code() : -ESRCH;
	text[got] = '\0';
	return 0;
}

int procfs_read_stat(int32_t pid, int32_t tid, struct proc_stat *stat)
{
	int fd = procfs_open(pid, tid, "stat");
	if (fd < 0)
		return fd == -ENOENT ? -ESRCH : fd;
	char text[1024];
	int err = procfs_reread(fd, text, sizeof(text));
	close(fd);
	return err || procfs_parse_stat(text, stat) ? err : -EINVAL;
}

int procfs_read(int32_t pid, const char *file, struct buffer *out)
{
	char path[96];
	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return file_read(AT_FDCWD, path, 256 * MIB, out);
}

static int list_numbers(const char *path, id_list *ids)
{
	DIR *folder = opendir(path);
	if (!folder)
		return error_code();
	int err = 0;
	for (const struct dirent *entry; !err && (entry = readdir(folder));) {
		int32_t id = (int32_t)strtol(entry->d_name, NULL, 10);
		if (id > 0 && !VEC_PUSH(ids, id))
			err = -ENOMEM;
	}
	closedir(folder);
	return err;
}

int procfs_list_processes(id_list *pids)
{
	return list_numbers("/proc", pids);
}

int procfs_list_threads(int32_t pid, id_list *tids)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_numbers(path, tids);
}

int32_t procfs_pid_of(int32_t tid)
{
	struct buffer status = { 0 };
	int err = procfs_read(tid, "status", &status);
	const char *line = strstr(buffer_text(&status), "\nTgid:");
	int32_t pid = line ? (int32_t)strtol(line + strlen("\nTgid:"), NULL, 10) : -ESRCH;
	buffer_free(&status);
	return err ? err : pid;
}

bool procfs_may_inspect(int32_t pid)
{
	char path[64];
	char link[8];
	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return readlink(path, link, sizeof(link)) >= 0 || (errno != EACCES && errno != EPERM);
}

int64_t procfs_newest_id(void)
{
	struct buffer load = { 0 };
	file_read(AT_FDCWD, "/proc/loadavg", 4096, &load);
	const char *last = strrchr(buffer_text(&load), ' ');
	int64_t id = last ? strtoll(last, NULL, 10) : 0;
	buffer_free(&load);
	return id;
}

bool procfs_in_root_namespace(void)
{
	struct stat namespace;
	return stat("/proc/self/ns/pid", &namespace) != 0 ||
	       namespace.st_ino == ROOT_PID_NAMESPACE_INODE;
}

bool id_list_has(const id_list *list, int32_t id)
{
	VEC_EACH(listed, list)
		if (*listed == id)
			return true;
	return false;
}
