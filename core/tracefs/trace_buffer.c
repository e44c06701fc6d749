#include "tracefs/trace_buffer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/system.h"
#include "tracefs/trace_service.h"

#define BUFFER_KIB "2048"
#define MOST_READ_BYTES (4 * MIB) /* from one CPU at a time */
#define LARGEST_PAGE_BYTES (64 * KIB)
#define CATEGORIES 0x100aU /* gfx, view and app */

static bool reads_as(const struct tracing *tracing, const char *name, const char *expected)
{
	struct buffer value = { 0 };
	changes_get(tracing->tracefs_fd, name, &value);
	bool same = strcmp(buffer_text(&value), expected) == 0;
	buffer_free(&value);
	return same;
}

static int open_pipes(struct tracing *tracing)
{
	cpu_set_t present;
	cpus_present(&present);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		char path[64];
		snprintf(path, sizeof(path), "per_cpu/cpu%d/trace_pipe_raw", cpu);
		int fd = cpus_has(&present, cpu) ? openat(tracing->tracefs_fd, path,
							  O_RDONLY | O_NONBLOCK | O_CLOEXEC)
						 : -1;
		if (fd >= 0 && !VEC_PUSH(&tracing->pipes, (struct trace_pipe){ (uint32_t)cpu, fd }))
			close(fd);
	}
	return tracing->pipes.count ? 0 : -EACCES;
}

/* Only a buffer that overwrites says where it has lost events. */
static int set_up(struct tracing *tracing)
{
	if (reads_as(tracing, "tracing_on", "1") &&
	    !(reads_as(tracing, "set_event", "") && (reads_as(tracing, "current_tracer", "nop") ||
						     reads_as(tracing, "current_tracer", ""))))
		return -EBUSY;
	struct changes *changes = &tracing->changes;
	int err = changes_set(changes, "trace_clock", "mono");
	/* "X" says that the CPUs' sizes differ, which could not be put back. */
	if (!err && !reads_as(tracing, "buffer_size_kb", "X"))
		err = changes_set(changes, "buffer_size_kb", BUFFER_KIB);
	changes_set(changes, "options/overwrite", "1");
	err = err ? err : open_pipes(tracing);
	return err ? err : changes_set(changes, "tracing_on", "1");
}

static int take(struct tracing *tracing)
{
	*tracing = (struct tracing){ .is_taken = true, .lock_fd = -1, .changes.log_fd = -1 };
	const char *const folders[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	tracing->tracefs_fd = -1;
	for (size_t i = 0; i < COUNT_OF(folders) && tracing->lock_fd < 0; i++) {
		file_close(&tracing->tracefs_fd);
		tracing->tracefs_fd = open(folders[i], O_PATH | O_CLOEXEC);
		tracing->lock_fd = openat(tracing->tracefs_fd, "tracing_on", O_RDWR | O_CLOEXEC);
	}
	int err = tracing->lock_fd < 0 ? -EACCES
		  : flock(tracing->lock_fd, LOCK_EX | LOCK_NB) != 0
			  ? -EBUSY
			  : changes_open(&tracing->changes, tracing->tracefs_fd);
	return err ? err : set_up(tracing);
}

void tracing_release(struct tracing *tracing)
{
	if (!tracing->is_taken)
		return;
	VEC_EACH(pipe, &tracing->pipes)
		close(pipe->fd);
	VEC_FREE(&tracing->pipes);
	changes_close(&tracing->changes);
	file_close(&tracing->lock_fd);
	file_close(&tracing->tracefs_fd);
	*tracing = (struct tracing){ 0 };
}

static bool path_of(const char *name, const char *file, char *path, size_t path_bytes)
{
	size_t length = strcspn(name, ":");
	snprintf(path, path_bytes, "events/%.*s/%s/%s", (int)length, name,
		 name + length + (name[length] != '\0'), file);
	return name[length] && !strpbrk(name, "/.\t\n");
}

static int turn_on(struct tracing *tracing, const char *name, struct buffer *format)
{
	char path[256];
	if (!path_of(name, "format", path, sizeof(path)))
		return -ENOENT;
	int err = file_read(tracing->tracefs_fd, path, MIB, format);
	path_of(name, "enable", path, sizeof(path));
	return err || strcmp(name, EVENT_OF_MARKERS) == 0
		       ? err
		       : changes_set(&tracing->changes, path, "1");
}

int tracing_enable(struct tracing *tracing, const char *name, struct buffer *answer)
{
	int err = tracing->is_taken ? 0 : take(tracing);
	err = err ? err : turn_on(tracing, name, answer);
	tracing->enabled_count += !err;
	if (!err)
		return 0;
	buffer_truncate(answer, 0);
	if (err == -EBUSY)
		buffer_add_text(answer, "another tool is using the kernel's trace buffer; end it, "
					"or write 0 to /sys/kernel/tracing/tracing_on");
	else
		buffer_printf(answer, "/sys/kernel/tracing cannot be used (%s); %s", strerror(-err),
			      geteuid() ? system_root_remedy() : "mount tracefs there");
	if (!tracing->enabled_count)
		tracing_release(tracing);
	return err;
}

void tracing_disable(struct tracing *tracing, const char *name)
{
	char path[256];
	if (tracing->enabled_count <= 1) {
		tracing_release(tracing);
		return;
	}
	tracing->enabled_count--;
	if (strcmp(name, EVENT_OF_MARKERS) != 0 && path_of(name, "enable", path, sizeof(path)))
		changes_set(&tracing->changes, path, "0");
}

int tracing_add_categories(struct tracing *tracing, const char *app)
{
	static const char flags_name[] = "debug.atrace.tags.enableflags";
	if (!tracing->enabled_count || strpbrk(app, "\t\n"))
		return -EINVAL;
	struct buffer former = { 0 };
	char flags[32];
	changes_get(tracing->tracefs_fd, flags_name, &former);
	snprintf(flags, sizeof(flags), "%#" PRIx64,
		 (uint64_t)strtoull(buffer_text(&former), NULL, 0) | CATEGORIES);
	buffer_free(&former);
	/* Apps look at the others again when the flags change. */
	int err = changes_set(&tracing->changes, "debug.atrace.app_0", app);
	err = err ? err : changes_set(&tracing->changes, "debug.atrace.app_number", "1");
	return err ? err : changes_set(&tracing->changes, flags_name, flags);
}

void tracing_read(struct tracing *tracing, struct buffer *pages)
{
	char bytes[LARGEST_PAGE_BYTES];
	VEC_EACH(pipe, &tracing->pipes) {
		size_t end = pages->size + MOST_READ_BYTES;
		for (ssize_t got; pages->size < end && !pages->failed &&
				  (got = read(pipe->fd, bytes, sizeof(bytes))) > 0;) {
			buffer_add(pages, &(struct trace_page){ pipe->cpu, (uint32_t)got },
				   sizeof(struct trace_page));
			buffer_add(pages, bytes, (size_t)got);
		}
	}
}
