/*
 * The log file starts with the id of this boot. Then it has a line "name\tformer value" for each
 * change.
 */
#include "tracefs/undo_log.h"

#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"

static bool is_property(const char *name)
{
	return text_starts_with(name, "debug.");
}

/* Sets the property, or prints it if `value` is NULL. */
static bool run_property_tool(const char *name, const char *value, struct buffer *output)
{
	const char *const android[] = { value ? "setprop" : "getprop", name, value, NULL };
	const char *const harmony[] = { "param", value ? "set" : "get", name, value, NULL };
	return spawn_ask(text_starts_with(name, "debug.hitrace.") ? harmony : android, output) == 0;
}

int setting_read(int tracefs_fd, const char *name, struct buffer *value)
{
	int err = !is_property(name)                     ? file_read(tracefs_fd, name, MIB, value)
		  : run_property_tool(name, NULL, value) ? 0
							 : -EIO;
	/* HarmonyOS prints a space after the value. */
	buffer_truncate(value, strcspn(buffer_text(value), is_property(name) ? " \n" : "\n"));
	return err;
}

static int write_setting(int tracefs_fd, const char *name, const char *value)
{
	SCOPED(buffer_free) struct buffer output = { 0 };
	if (is_property(name))
		return run_property_tool(name, value, &output) ? 0 : -EACCES;
	SCOPED(file_close) int fd = openat(tracefs_fd, name, O_WRONLY | O_CLOEXEC);
	return fd < 0 ? error_code() : file_write_all(fd, value, strlen(value));
}

/*
 * Returns the part that can be written back. Some files read as "local [mono] boot" or as "7
 * (expanded: 1408)", and an event with a trigger reads as "0*".
 */
static const char *value_in(char *text)
{
	char *start = strchr(text, '[')    ? strchr(text, '[') + 1
		      : strstr(text, ": ") ? strstr(text, ": ") + 2
					   : text;
	start[strcspn(start, "])*")] = '\0';
	return start;
}

int undo_log_set(struct undo_log *log, const char *name, const char *value)
{
	SCOPED(buffer_free) struct buffer former = { 0 };
	int err = setting_read(log->tracefs_fd, name, &former);
	if (!err && dprintf(log->fd, "%s\t%s\n", name,
			    is_property(name) || !former.size ? buffer_text(&former)
							      : value_in(former.data)) < 0)
		err = error_code();
	return err ? err : write_setting(log->tracefs_fd, name, value);
}

/* Undoes the changes, the last one first. Afterwards the log has only the id of this boot. */
static int undo(struct undo_log *log)
{
	SCOPED(buffer_free) struct buffer boot = { 0 };
	SCOPED(buffer_free) struct buffer text = { 0 };
	lseek(log->fd, 0, SEEK_SET);
	file_read_rest(log->fd, MIB, &text);
	setting_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", &boot);
	bool is_of_this_boot = text.size && strncmp(text.data, buffer_text(&boot), boot.size) == 0;
	for (char *end; is_of_this_boot && (end = strrchr(text.data, '\n'));) {
		char *value = strchr(end, '\t');
		*end = '\0';
		if (value) {
			*value = '\0';
			write_setting(log->tracefs_fd, end + 1, value + 1);
		}
	}
	if (ftruncate(log->fd, 0) != 0 || dprintf(log->fd, "%s\n", buffer_text(&boot)) <= 0)
		return error_code();
	return 0;
}

int undo_log_open(struct undo_log *log, int tracefs_fd)
{
	struct stat file;
	const char *folder = system_is_phone() ? "/data/local/tmp" : geteuid() ? "/tmp" : "/run";
	snprintf(log->path, sizeof(log->path), "%s/.lanetop-tracing-%u", folder, geteuid());
	log->tracefs_fd = tracefs_fd;
	log->fd = open(log->path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
		       0600);
	if (log->fd < 0)
		return error_code();
	bool is_ours = fstat(log->fd, &file) == 0 && S_ISREG(file.st_mode) &&
		       file.st_uid == geteuid() && file.st_nlink == 1;
	int err = is_ours ? undo(log) : -EPERM;
	if (err)
		file_close(&log->fd);
	return err;
}

void undo_log_close(struct undo_log *log)
{
	if (log->fd < 0)
		return;
	undo(log);
	unlink(log->path);
	file_close(&log->fd);
}
