/*
 * Takes the trace buffer under a lock, changes its settings through the undo log, and reads its
 * pages.
 */
#include "tracefs/trace_buffer.h"

#include <sys/file.h>

#include "base/cpus.h"
#include "base/system.h"
#include "base/text.h"
#include "base/vec.h"
#include "tracefs/tracepoints.h"
#include "tracefs/undo_log.h"

#define BUFFER_KIB "2048"
#define MOST_READ_BYTES (4 * MIB) /* from one CPU at a time */
#define LARGEST_PAGE_BYTES (64 * KIB)
#define CATEGORIES 0x100aU /* atrace's categories gfx, view and app */
#define HARMONY_TAGS (UINT64_C(3) << 38 | UINT64_C(1) << 62) /* hitrace's graphic, ace and app */

struct trace_pipe {
	uint32_t cpu;
	int fd;
};

struct trace_buffer {
	size_t enabled_count;
	int tracefs_fd, lock_fd;
	struct undo_log log;
	VEC(struct trace_pipe) pipes;
};

static bool reads_as(const struct trace_buffer *buffer, const char *name, const char *expected)
{
	SCOPED(buffer_free) struct buffer value = { 0 };
	return setting_read(buffer->tracefs_fd, name, &value) == 0 &&
	       strcmp(buffer_text(&value), expected) == 0;
}

static int open_pipes(struct trace_buffer *buffer)
{
	cpu_set_t present;
	cpus_present(&present);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!cpus_has(&present, cpu))
			continue;
		const char *path = FORMAT_PATH("per_cpu/cpu%d/trace_pipe_raw", cpu);
		int fd = openat(buffer->tracefs_fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (fd >= 0 && !VEC_PUSH(&buffer->pipes, (struct trace_pipe){ (uint32_t)cpu, fd }))
			close(fd);
	}
	return buffer->pipes.count ? 0 : -EACCES;
}

/*
 * Returns -EBUSY if another tool may be tracing. Linux starts with tracing on and nothing to trace.
 * Android starts with it off, and its shell may not read what is being traced.
 */
static int set_up(struct trace_buffer *buffer)
{
	if (reads_as(buffer, "tracing_on", "1") &&
	    !(reads_as(buffer, "set_event", "") && reads_as(buffer, "current_tracer", "nop")))
		return -EBUSY;
	struct undo_log *log = &buffer->log;
	int err = undo_log_set(log, "trace_clock", "mono");
	/* "X" means that the sizes differ between CPUs, which could not be put back. */
	if (!err && !reads_as(buffer, "buffer_size_kb", "X"))
		err = undo_log_set(log, "buffer_size_kb", BUFFER_KIB);
	/* Only a buffer that overwrites old events reports where it has lost some. */
	undo_log_set(log, "options/overwrite", "1");
	err = err ? err : open_pipes(buffer);
	return err ? err : undo_log_set(log, "tracing_on", "1");
}

static int take(struct trace_buffer *buffer)
{
	*buffer = (struct trace_buffer){ .tracefs_fd = -1, .lock_fd = -1, .log.fd = -1 };
	const char *const folders[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

	for (size_t i = 0; i < COUNT_OF(folders) && buffer->lock_fd < 0; i++) {
		file_close(&buffer->tracefs_fd);
		buffer->tracefs_fd = open(folders[i], O_PATH | O_CLOEXEC);
		buffer->lock_fd = openat(buffer->tracefs_fd, "tracing_on", O_RDWR | O_CLOEXEC);
	}
	if (buffer->lock_fd < 0 || flock(buffer->lock_fd, LOCK_EX | LOCK_NB) != 0)
		return buffer->lock_fd < 0 ? -EACCES : -EBUSY;
	int err = undo_log_open(&buffer->log, buffer->tracefs_fd);
	return err ? err : set_up(buffer);
}

void trace_buffer_release(struct trace_buffer **buffer)
{
	if (!*buffer)
		return;
	VEC_EACH(pipe, &(*buffer)->pipes)
		close(pipe->fd);
	VEC_FREE(&(*buffer)->pipes);
	undo_log_close(&(*buffer)->log);
	file_close(&(*buffer)->lock_fd);
	file_close(&(*buffer)->tracefs_fd);
	free(*buffer);
	*buffer = NULL;
}

static int set_enabled(struct trace_buffer *buffer, const char *name, const char *value)
{
	char path[TRACEFS_PATH_BYTES];
	if (strcmp(name, EVENT_OF_MARKERS) == 0)
		return 0;
	return tracefs_path(name, "enable", path) ? undo_log_set(&buffer->log, path, value)
						  : -ENOENT;
}

int trace_buffer_enable(struct trace_buffer **buffer, const char *name, struct buffer *answer)
{
	int err = 0;
	if (!*buffer)
		err = (*buffer = malloc(sizeof(**buffer))) ? take(*buffer) : -ENOMEM;
	err = err ? err : tracefs_read_format((*buffer)->tracefs_fd, name, answer);
	err = err ? err : set_enabled(*buffer, name, "1");
	if (!err) {
		(*buffer)->enabled_count++;
		return 0;
	}
	buffer_truncate(answer, 0);
	if (err == -EBUSY)
		buffer_add_text(answer, "another tool is using the kernel's trace buffer; end it, "
					"or write 0 to /sys/kernel/tracing/tracing_on");
	else
		buffer_printf(answer, "/sys/kernel/tracing cannot be used (%s); %s", strerror(-err),
			      geteuid() ? system_root_remedy() : "mount tracefs there");
	if (*buffer && !(*buffer)->enabled_count)
		trace_buffer_release(buffer);
	return err;
}

void trace_buffer_disable(struct trace_buffer **buffer, const char *name)
{
	if (*buffer && --(*buffer)->enabled_count)
		set_enabled(*buffer, name, "0");
	else
		trace_buffer_release(buffer);
}

/* Android writes its flags in hexadecimal, and HarmonyOS in decimal. */
static int add_flags(struct trace_buffer *buffer, const char *name, uint64_t added)
{
	SCOPED(buffer_free) struct buffer former = { 0 };
	char flags[32];
	setting_read(buffer->tracefs_fd, name, &former);
	snprintf(flags, sizeof(flags), system_is_harmony() ? "%" PRIu64 : "%#" PRIx64,
		 (uint64_t)strtoull(buffer_text(&former), NULL, 0) | added);
	return undo_log_set(&buffer->log, name, flags);
}

int trace_buffer_add_categories(struct trace_buffer *buffer, const char *app)
{
	if (!buffer || strpbrk(app, "\t\n"))
		return -EINVAL;
	if (system_is_harmony())
		return add_flags(buffer, "debug.hitrace.tags.enableflags", HARMONY_TAGS);
	/* The flags are set last, because apps read the other properties when they change. */
	int err = undo_log_set(&buffer->log, "debug.atrace.app_0", app);
	err = err ? err : undo_log_set(&buffer->log, "debug.atrace.app_number", "1");
	return err ? err : add_flags(buffer, "debug.atrace.tags.enableflags", CATEGORIES);
}

void trace_buffer_read(const struct trace_buffer *buffer, struct buffer *pages)
{
	char bytes[LARGEST_PAGE_BYTES];
	if (!buffer)
		return;
	VEC_EACH(pipe, &buffer->pipes) {
		size_t end = pages->size + MOST_READ_BYTES;
		for (ssize_t got; pages->size < end && !pages->failed &&
				  (got = read(pipe->fd, bytes, sizeof(bytes))) > 0;) {
			buffer_add(pages, &(struct trace_page){ pipe->cpu, (uint32_t)got },
				   sizeof(struct trace_page));
			buffer_add(pages, bytes, (size_t)got);
		}
	}
}
