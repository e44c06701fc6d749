#include "perf/decode/tracepoint.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "base/vec.h"

struct field {
	char name[64];
	uint32_t offset, size_bytes;
};

struct tracepoint {
	uint64_t id;
	VEC(struct field) fields;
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

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);
	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

/*
 * "field:char prev_comm[16]; offset:8; size:16; signed:0;". The text may come from a damaged file,
 * which libtraceevent's parser is not made for.
 */
static int parse_format(struct tracepoint *tracepoint, const char *format)
{
	char line[256];
	tracepoint->id = number_after(format, "\nID: ");
	while (text_split(&format, "\n", line, sizeof(line))) {
		struct field field = { .offset = (uint32_t)number_after(line, "offset:"),
				       .size_bytes = (uint32_t)number_after(line, "size:") };
		line[strcspn(line, ";")] = '\0';
		char *name =
			strncmp(line, "field:", strlen("field:")) == 0 ? strrchr(line, ' ') : NULL;
		if (!name)
			continue;
		snprintf(field.name, sizeof(field.name), "%.*s", (int)strcspn(name + 1, "["),
			 name + 1);
		if (!VEC_PUSH(&tracepoint->fields, field))
			return -ENOMEM;
	}
	return tracepoint->fields.count ? 0 : -EINVAL;
}

int tracepoint_parse(const char *format, struct tracepoint **out)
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
		err = tracepoint_parse(buffer_text(&format), out);
	buffer_free(&path);
	buffer_free(&format);
	return err == -ENOTDIR || err == -ENAMETOOLONG ? -ENOENT : err;
}

void tracepoint_close(struct tracepoint *tracepoint)
{
	if (tracepoint)
		VEC_FREE(&tracepoint->fields);
	free(tracepoint);
}

uint64_t tracepoint_id(const struct tracepoint *tracepoint)
{
	return tracepoint->id;
}

bool tracepoint_field(const struct tracepoint *tracepoint, const char *name, uint32_t *offset,
		      uint32_t *size_bytes)
{
	VEC_EACH(field, &tracepoint->fields)
		if (strcmp(field->name, name) == 0) {
			*offset = field->offset;
			*size_bytes = field->size_bytes;
			return true;
		}
	return false;
}
