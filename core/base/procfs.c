/* Opens, reads and parses the files of /proc. */
#include "base/procfs.h"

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
	/* These four are CPU times, which are added up in pairs. */
	for (size_t i = 14; i <= 17; i++)
		if (fields[i] < 0 || fields[i] > INT64_MAX / 2)
			return false;
	stat->parent_pid = (int32_t)fields[4];
	stat->priority = (int32_t)(fields[18] % 1000) + 100;
	stat->nice = (int32_t)fields[19];
	stat->ran_ticks = fields[14] + fields[15];
	stat->reaped_ticks = fields[16] + fields[17];
	stat->birth_ticks = fields[22];
	stat->faults = fields[10];
	stat->mapped_bytes = fields[23];
	stat->resident_pages = fields[24];
	stat->has_memory = fields[23] != 0;
	stat->cpu = (int32_t)fields[39];
	return true;
}

int procfs_open(int32_t pid, int32_t tid, const char *file)
{
	int fd = open(FORMAT_PATH("/proc/%d/task/%d/%s", pid, tid, file), O_RDONLY | O_CLOEXEC);
	return fd < 0 ? error_code() : fd;
}

int procfs_reread(int fd, char *text, size_t text_bytes)
{
	ssize_t got = fd < 0 ? -1 : pread(fd, text, text_bytes - 1, 0);
	text[MAX(got, 0)] = '\0';
	if (got < 0)
		return fd < 0 ? fd : error_code();
	return got ? 0 : -ESRCH;
}

int procfs_read_small(int32_t pid, int32_t tid, const char *file, char *text, size_t text_bytes)
{
	SCOPED(file_close) int fd = procfs_open(pid, tid, file);
	return procfs_reread(fd, text, text_bytes);
}

int procfs_read_stat(int32_t pid, int32_t tid, struct proc_stat *stat)
{
	char text[1024];
	int err = procfs_read_small(pid, tid, "stat", text, sizeof(text));
	if (err)
		return err == -ENOENT ? -ESRCH : err;
	return procfs_parse_stat(text, stat) ? 0 : -EINVAL;
}

int procfs_read(int32_t pid, const char *file, struct buffer *out)
{
	return file_read(AT_FDCWD, FORMAT_PATH("/proc/%d/%s", pid, file), 256 * MIB, out);
}

bool procfs_read_fd_link(int32_t pid, int32_t tid, int32_t fd, char link[PATH_MAX])
{
	const char *path = FORMAT_PATH("/proc/%d/task/%d/fd/%d", pid, tid, fd);
	ssize_t length = readlink(path, link, PATH_MAX - 1);
	link[MAX(length, 0)] = '\0';
	return length > 0;
}

int procfs_list_numbers(const char *path, id_list *numbers)
{
	SCOPED(folder_close) DIR *folder = opendir(path);
	if (!folder)
		return error_code();
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((unsigned char)entry->d_name[0]) &&
		    !VEC_PUSH(numbers, (int32_t)strtol(entry->d_name, NULL, 10)))
			return -ENOMEM;
	return 0;
}

int procfs_list_processes(id_list *pids)
{
	return procfs_list_numbers("/proc", pids);
}

int procfs_list_threads(int32_t pid, id_list *tids)
{
	return procfs_list_numbers(FORMAT_PATH("/proc/%d/task", pid), tids);
}

int32_t procfs_pid_of(int32_t tid)
{
	SCOPED(buffer_free) struct buffer status = { 0 };
	int err = procfs_read(tid, "status", &status);
	const char *line = strstr(buffer_text(&status), "\nTgid:");
	int32_t pid = line ? (int32_t)strtol(line + strlen("\nTgid:"), NULL, 10) : -ESRCH;
	return err ? err : pid;
}

/* The line NSpid lists the thread's id in each namespace, from ours to the innermost. */
int32_t procfs_inner_tid(int32_t pid, int32_t tid)
{
	SCOPED(buffer_free) struct buffer status = { 0 };
	procfs_read(pid, FORMAT_PATH("task/%d/status", tid), &status);
	char *at = strstr(buffer_text(&status), "\nNSpid:");
	for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t';)
		tid = (int32_t)strtol(at, &at, 10);
	return tid;
}

bool procfs_may_inspect(int32_t pid)
{
	char link[8];
	return readlink(FORMAT_PATH("/proc/%d/exe", pid), link, sizeof(link)) >= 0 ||
	       (errno != EACCES && errno != EPERM);
}

/* The kernel gives the files of such a process to root, but not its folder. */
bool procfs_is_closed_to_owner(int32_t pid)
{
	struct stat folder;
	struct stat file;
	return stat(FORMAT_PATH("/proc/%d", pid), &folder) == 0 &&
	       stat(FORMAT_PATH("/proc/%d/stat", pid), &file) == 0 && file.st_uid != folder.st_uid;
}

int64_t procfs_ticks_to_ns(int64_t ticks)
{
	return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

struct machine_time procfs_parse_machine_time(const char *text)
{
	enum {
		USER = 1,
		IDLE = 4,
		IOWAIT,
		STEAL = 8
	};
	struct machine_time time = { 0 };
	char *at = (char *)text + strcspn(text, " ");
	for (int field = USER; field <= STEAL; field++) {
		int64_t ns = procfs_ticks_to_ns(strtoll(at, &at, 10));
		if (field == STEAL)
			time.stolen_ns = ns;
		else if (field != IDLE && field != IOWAIT)
			time.busy_ns += ns;
	}
	return time;
}

struct machine_time procfs_reread_machine_time(int stat_fd)
{
	char text[256];
	procfs_reread(stat_fd, text, sizeof(text));
	return procfs_parse_machine_time(text);
}

/* The last field of /proc/loadavg is the id of the newest task. */
int64_t procfs_reread_newest_id(int loadavg_fd)
{
	char text[128];
	procfs_reread(loadavg_fd, text, sizeof(text));
	const char *last = strrchr(text, ' ');
	return last ? strtoll(last, NULL, 10) : 0;
}

int64_t procfs_newest_id(void)
{
	SCOPED(file_close) int fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
	return procfs_reread_newest_id(fd);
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
