/* Finds and reads files in sysfs and procfs for the pollers. */
#include "common/sysfs.h"

#include <lanetop/android.h>

#include "base/system.h"
#include "base/text.h"

#define MOST_FOUND_BYTES (32 * KIB)

static const struct lanetop_android *_Atomic android;

void sysfs_prepare(const struct lanetop_host *host)
{
	android = host->extension(host, LANETOP_EXTENSION_ANDROID);
}

static int ask_shell(uint32_t request, const char *path, char *text, size_t text_bytes)
{
	return android ? android->ask_shell(request, path, text, (uint32_t)text_bytes) : -EACCES;
}

int sysfs_access(const char *path, int mode)
{
	char nothing[1];
	int err = access(path, mode) ? error_code() : 0;
	uint32_t request = mode == R_OK ? LANETOP_SHELL_MAY_READ : LANETOP_SHELL_EXISTS;
	return err == -EACCES ? ask_shell(request, path, nothing, sizeof(nothing)) : err;
}

bool sysfs_text(struct round *round, char *text, size_t text_bytes, const char *path_format, ...)
{
	char path[PATH_MAX];
	FORMAT_ARGUMENTS(path, path_format);
	SCOPED(buffer_free) struct buffer contents = { 0 };
	SCOPED(file_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int err = fd < 0 ? error_code() : file_read_rest(fd, text_bytes, &contents);
	text_copy(text, text_bytes, buffer_text(&contents));
	if (err == -EACCES)
		err = ask_shell(LANETOP_SHELL_READ, path, text, text_bytes);
	char *end = strchr(text, '\0');
	if (end > text && end[-1] == '\n')
		end[-1] = '\0';
	if (!err || err == -EFBIG)
		return true;
	bool is_refused = err == -EACCES || err == -EPERM;
	if (round && err != -ENOENT && err != -ESRCH)
		round_note(round, "%s cannot be read (%s), so its counter has a gap%s%s.", path,
			   strerror(-err), is_refused ? "; " : "",
			   is_refused ? system_root_remedy() : "");
	return false;
}

double sysfs_number(struct round *round, const char *path_format, ...)
{
	char path[PATH_MAX];
	char text[128];
	FORMAT_ARGUMENTS(path, path_format);
	if (!sysfs_text(round, text, sizeof(text), "%s", path))
		return NAN;
	if (round && isnan(text_number(text)))
		round_note(round, "%s is empty or holds no number, so its counter has a gap.",
			   path);
	return text_number(text);
}

glob_t sysfs_find(const char *root, const char *pattern)
{
	char path[2 * PATH_MAX];
	size_t length = 0;
	/* The root is not a pattern, so its special characters are escaped. */
	for (; *root && length < PATH_MAX; root++) {
		if (strchr("*?[]{}\\", *root))
			path[length++] = '\\';
		path[length++] = *root;
	}
	snprintf(path + length, sizeof(path) - length, "/%s", pattern);
	glob_t found = { 0 };
	char lines[MOST_FOUND_BYTES];
	if (ask_shell(LANETOP_SHELL_FIND, path, lines, sizeof(lines)) != 0) {
		glob(path, GLOB_BRACE, NULL, &found);
		return found;
	}
	for (const char *rest = lines; text_split(&rest, "\n", path, sizeof(path));)
		glob(path, GLOB_NOCHECK | GLOB_NOESCAPE | (found.gl_pathc ? GLOB_APPEND : 0), NULL,
		     &found);
	return found;
}

bool sysfs_find_first(char path[PATH_MAX], const char *root, const char *pattern)
{
	SCOPED(globfree) glob_t found = sysfs_find(root, pattern);
	text_copy(path, PATH_MAX, found.gl_pathc ? found.gl_pathv[0] : "");
	return path[0];
}

bool sysfs_is_asleep(const char *device)
{
	char status[32];
	sysfs_text(NULL, status, sizeof(status), "%s/power/runtime_status", device);
	return text_starts_with(status, "suspend");
}
