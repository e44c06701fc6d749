/* Writes to the file uprobe_events. Each tracepoint is named after the time of its definition. */
#include "tracefs/uprobes.h"

#include <signal.h>

#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"
#include "tracefs/tracepoints.h"

#define SYSTEM "lanetop"
#define MOST_DEFINITIONS 4096
/* A definition is opened at once. One that is older than this, and is not open, is left over. */
#define LEFT_OVER_NS (60 * SECOND)
/* The kernel closes the events of a killed lanetop one after another, which takes a while. */
#define LONGEST_REMOVAL_NS (30 * SECOND)
#define RETRY_US 20000

static int remove_definition(int file_fd, int64_t id)
{
	char line[64];
	text_format(line, sizeof(line), "-:" SYSTEM "/p%" PRId64 "\n", id);
	return file_write_all(file_fd, line, strlen(line));
}

/* Reads the ids from the pipe until lanetop has closed it. */
static _Noreturn void run_remover(int pipe_fd, int file_fd)
{
	static int64_t ids[MOST_DEFINITIONS + 1];
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid(); /* It must outlive a kill of lanetop's whole process group. */
	child_set_name("probe-remover");
	file_fd = fcntl(file_fd, F_DUPFD, STDERR_FILENO);
	dup2(pipe_fd, STDIN_FILENO);
	dup2(file_fd, STDOUT_FILENO);
	file_close_from(STDERR_FILENO);
	size_t count = 0;
	while (read(STDIN_FILENO, &ids[count], sizeof(*ids)) == sizeof(*ids))
		count++;
	int64_t deadline_ns = clock_now_ns() + LONGEST_REMOVAL_NS;
	while (count--)
		while (remove_definition(STDOUT_FILENO, ids[count]) == -EBUSY &&
		       clock_now_ns() < deadline_ns)
			usleep(RETRY_US);
	_exit(0);
}

/* These exist only if a remover was killed too. The kernel refuses to remove one that is in use. */
static void remove_left_overs(int tracefs_fd, int file_fd)
{
	SCOPED(buffer_free) struct buffer list = { 0 };
	const char *prefix = "p:" SYSTEM "/p";
	char line[64];
	file_read(tracefs_fd, "uprobe_events", 16 * MIB, &list);
	for (const char *at = buffer_text(&list); text_split(&at, "\n", line, sizeof(line));) {
		int64_t id = text_starts_with(line, prefix)
				     ? strtoll(line + strlen(prefix), NULL, 10)
				     : 0;
		if (id && id < clock_now_ns() - LEFT_OVER_NS)
			remove_definition(file_fd, id);
	}
}

int uprobes_open(struct uprobes *uprobes)
{
	if (uprobes->remover)
		return 0;
	SCOPED(file_close) int tracefs_fd = tracefs_open();
	if (tracefs_fd < 0)
		return -EACCES;
	/*
	 * Without O_APPEND, the kernel would take this as a request to remove everybody's probes.
	 */
	int file_fd = openat(tracefs_fd, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);
	if (file_fd < 0)
		return error_code();
	remove_left_overs(tracefs_fd, file_fd);
	int ends[2] = { -1, -1 };
	pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	if (pid == 0)
		run_remover(ends[0], file_fd);
	int err = pid < 0 ? error_code() : 0;
	file_close(&ends[0]);
	if (err) {
		file_close(&ends[1]);
		close(file_fd);
		return err;
	}
	*uprobes = (struct uprobes){ pid, file_fd, .pipe_fd = ends[1] };
	return 0;
}

/* A file is named by our descriptor, which also reaches one that is deleted or in a container. */
int uprobes_define(struct uprobes *uprobes, const struct uprobe *places, size_t count,
		   struct label *name)
{
	int64_t id = clock_now_ns();
	if (uprobes->count++ >= MOST_DEFINITIONS)
		return -ENOSPC;
	int err = file_write_all(uprobes->pipe_fd, &id, sizeof(id));
	text_format(name->text, sizeof(name->text), SYSTEM ":p%" PRId64, id);
	for (const struct uprobe *place = places; !err && place < places + count; place++) {
		char semaphore[32] = "";
		char line[256];
		if (place->semaphore)
			text_format(semaphore, sizeof(semaphore), "(0x%" PRIx64 ")",
				    place->semaphore);
		text_format(line, sizeof(line),
			    "p:" SYSTEM "/p%" PRId64 " /proc/self/fd/%d:0x%" PRIx64
			    "%s sp=$stack:u64 site=\\%u:u32\n",
			    id, place->fd, place->offset, semaphore, place->site);
		err = file_write_all(uprobes->file_fd, line, strlen(line));
	}
	return err;
}

void uprobes_close(struct uprobes *uprobes)
{
	if (!uprobes->remover)
		return;
	close(uprobes->pipe_fd);
	close(uprobes->file_fd);
	spawn_wait(uprobes->remover);
	uprobes->remover = 0;
}
