#include "perf/tracepoint.h"

#include <event-parse.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"

struct tracepoint {
	struct tep_handle *parser;
	struct tep_event *event;
};

static int mount_detached(void)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0)
		return error_code();
	int fd = -1;
	if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		fd = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	if (fd < 0)
		fd = error_code();
	close(context);
	return fd;
}

int tracefs_open(void)
{
	int fd = open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);
	if (fd >= 0 && faccessat(fd, "events/header_page", R_OK, AT_EACCESS) == 0)
		return fd;
	file_close(&fd);
	return mount_detached();
}

void tracefs_list(int tracefs_fd, void (*visit)(void *user, const char *name), void *user)
{
	struct buffer list = { 0 };
	file_read(tracefs_fd, "available_events", 16 * MIB, &list);
	char name[256];
	for (const char *at = buffer_text(&list); text_split(&at, "\n", name, sizeof(name));)
		visit(user, name);
	buffer_free(&list);
}

static int parse_format(struct tracepoint *tracepoint, struct buffer *format)
{
	/* How to print it is of no use here, and is the part that libtraceevent may not know. */
	const char *print = strstr(buffer_text(format), "\nprint fmt:");
	if (print)
		buffer_truncate(format, (size_t)(print - format->data));
	buffer_add_text(format, "\nprint fmt: \"\"\n");
	tracepoint->parser = tep_alloc();
	if (!tracepoint->parser || format->failed)
		return -ENOMEM;
	tep_parse_format(tracepoint->parser, &tracepoint->event, format->data, format->size, "");
	return tracepoint->event ? 0 : -EINVAL;
}

int tracepoint_parse(struct buffer *format, struct tracepoint **out)
{
	struct tracepoint *tracepoint = calloc(1, sizeof(*tracepoint));
	int err = tracepoint ? parse_format(tracepoint, format) : -ENOMEM;
	if (err)
		tracepoint_close(tracepoint);
	else
		*out = tracepoint;
	return err;
}

int tracepoint_open(int tracefs_fd, const char *name, struct tracepoint **out)
{
	const char *colon = strchr(name, ':');
	if (!colon || strpbrk(name, "/."))
		return -ENOENT;
	struct buffer path = { 0 };
	struct buffer format = { 0 };
	buffer_printf(&path, "events/%.*s/%s/format", (int)(colon - name), name, colon + 1);
	int err = file_read(tracefs_fd, buffer_text(&path), MIB, &format);
	if (!err)
		err = tracepoint_parse(&format, out);
	buffer_free(&path);
	buffer_free(&format);
	return err == -ENOTDIR || err == -ENAMETOOLONG ? -ENOENT : err;
}

void tracepoint_close(struct tracepoint *tracepoint)
{
	if (tracepoint)
		tep_free(tracepoint->parser);
	free(tracepoint);
}

uint64_t tracepoint_id(const struct tracepoint *tracepoint)
{
	return (uint64_t)tracepoint->event->id;
}

bool tracepoint_field(const struct tracepoint *tracepoint, const char *name, uint32_t *offset,
		      uint32_t *size_bytes)
{
	const struct tep_format_field *field = tep_find_any_field(tracepoint->event, name);
	if (field) {
		*offset = (uint32_t)field->offset;
		*size_bytes = (uint32_t)field->size;
	}
	return field != NULL;
}
