#include "common/sysfs.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "common/inspect.h"

static bool read_path(struct poller *poller, const char *path, char *text, size_t text_bytes)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	size_t size = 0;
	ssize_t got = fd < 0 ? -1 : 1;
	while (got > 0 && size + 1 < text_bytes &&
	       (got = read(fd, text + size, text_bytes - 1 - size)) > 0)
		size += (size_t)got;
	int err = got < 0 ? errno : 0;
	if (fd >= 0)
		close(fd);
	text[size - (size && text[size - 1] == '\n')] = '\0';
	bool is_refused = err == EACCES || err == EPERM;
	if (poller && err && err != ENOENT && err != ESRCH)
		poller_note(poller, "%s cannot be read (%s), so its counter has a gap%s%s.", path,
			    strerror(err), is_refused ? "; " : "", is_refused ? root_remedy() : "");
	return !err;
}

bool sysfs_text(struct poller *poller, char *text, size_t text_bytes, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);
	return read_path(poller, path, text, text_bytes);
}

double sysfs_number(struct poller *poller, const char *path_format, ...)
{
	char path[PATH_MAX];
	char text[128];
	va_list arguments;
	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);
	if (!read_path(poller, path, text, sizeof(text)))
		return NAN;
	if (poller && isnan(text_number(text)))
		poller_note(poller, "%s is empty or holds no number, so its counter has a gap.",
			    path);
	return text_number(text);
}

void sysfs_find(glob_t *found, const char *root, const char *pattern)
{
	char path[2 * PATH_MAX];
	size_t length = 0;
	for (; *root && length < PATH_MAX; root++) {
		if (strchr("*?[]{}\\", *root))
			path[length++] = '\\';
		path[length++] = *root;
	}
	snprintf(path + length, sizeof(path) - length, "/%s", pattern);
	*found = (glob_t){ 0 };
	glob(path, GLOB_BRACE, NULL, found);
}

bool sysfs_sleeps(const char *device)
{
	char status[32];
	sysfs_text(NULL, status, sizeof(status), "%s/power/runtime_status", device);
	return strncmp(status, "suspend", strlen("suspend")) == 0;
}

int sysfs_check_roots(const struct lanetop_host *host)
{
	static const char *const names[] = { "sysfs", "procfs" };
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		char reason[PATH_MAX];
		if (access(host->option_text(host, names[i]), F_OK) == 0 || errno != ENOENT)
			continue;
		snprintf(reason, sizeof(reason), "the %s folder %s does not exist; check its path",
			 names[i], host->option_text(host, names[i]));
		host->explain(host, reason);
		return -ENOENT;
	}
	return 0;
}
