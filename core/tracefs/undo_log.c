/* The log has the boot's id, and then a line of "name\tformer value" for each change. */
#include "tracefs/undo_log.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/spawn.h"
#include "base/system.h"

static bool is_property(const char *name)
{
	return strncmp(name, "debug.", strlen("debug.")) == 0;
}

static void log_path(char *path, size_t path_bytes)
{
	snprintf(path, path_bytes, "%s/.lanetop-tracing-%u",
		 system_is_android() ? "/data/local/tmp"
		 : geteuid()         ? "/tmp"
				     : "/run",
		 geteuid());
}

int changes_get(int tracefs_fd, const char *name, struct buffer *value)
{
	int err = !is_property(name) ? file_read(tracefs_fd, name, MIB, value)
		  : spawn_ask((const char *[]){ "getprop", name, NULL }, value) ? -EIO
										: 0;
	buffer_truncate(value, strcspn(buffer_text(value), "\n"));
	return err;
}

static int put(int tracefs_fd, const char *name, const char *value)
{
	if (is_property(name)) {
		struct buffer said = { 0 };
		int status = spawn_ask((const char *[]){ "setprop", name, value, NULL }, &said);
		buffer_free(&said);
		return status ? -EACCES : 0;
	}
	int fd = openat(tracefs_fd, name, O_WRONLY | O_CLOEXEC);
	int err = fd < 0 ? error_code() : file_write_all(fd, value, strlen(value));
	file_close(&fd);
	return err;
}

/* Some files read as "local [mono] boot", "7 (expanded: 1408)", or with a trigger as "0*". */
static const char *value_in(char *text)
{
	char *start = strchr(text, '[')    ? strchr(text, '[') + 1
		      : strstr(text, ": ") ? strstr(text, ": ") + 2
					   : text;
	start[strcspn(start, "])*")] = '\0';
	return start;
}

int changes_set(struct changes *changes, const char *name, const char *value)
{
	struct buffer former = { 0 };
	int err = changes_get(changes->tracefs_fd, name, &former);
	if (!err && dprintf(changes->log_fd, "%s\t%s\n", name,
			    is_property(name) || !former.size ? buffer_text(&former)
							      : value_in(former.data)) < 0)
		err = error_code();
	buffer_free(&former);
	return err ? err : put(changes->tracefs_fd, name, value);
}

/* Last change first. Then the log is that of this boot, with no change. */
static int undo(struct changes *changes)
{
	char path[64];
	struct buffer boot = { 0 };
	struct buffer log = { 0 };
	snprintf(path, sizeof(path), "/proc/self/fd/%d", changes->log_fd);
	file_read(AT_FDCWD, path, MIB, &log);
	changes_get(AT_FDCWD, "/proc/sys/kernel/random/boot_id", &boot);
	bool is_of_this_boot = log.size && strncmp(log.data, buffer_text(&boot), boot.size) == 0;
	for (char *end; is_of_this_boot && (end = strrchr(log.data, '\n'));) {
		char *value = strchr(end, '\t');
		*end = '\0';
		if (value) {
			*value = '\0';
			put(changes->tracefs_fd, end + 1, value + 1);
		}
	}
	int err = ftruncate(changes->log_fd, 0) == 0 &&
				  dprintf(changes->log_fd, "%s\n", buffer_text(&boot)) > 0
			  ? 0
			  : error_code();
	buffer_free(&boot);
	buffer_free(&log);
	return err;
}

int changes_open(struct changes *changes, int tracefs_fd)
{
	char path[64];
	struct stat log;
	log_path(path, sizeof(path));
	*changes = (struct changes){
		tracefs_fd,
		open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600)
	};
	if (changes->log_fd < 0)
		return error_code();
	int err = fstat(changes->log_fd, &log) == 0 && S_ISREG(log.st_mode) &&
				  log.st_uid == geteuid() && log.st_nlink == 1
			  ? undo(changes)
			  : -EPERM;
	if (err)
		file_close(&changes->log_fd);
	return err;
}

void changes_close(struct changes *changes)
{
	char path[64];
	if (changes->log_fd < 0)
		return;
	undo(changes);
	log_path(path, sizeof(path));
	unlink(path);
	file_close(&changes->log_fd);
}
