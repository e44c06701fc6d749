#include "steal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define STEAL_FIELD 8
/* The clock of a process that is running lags by up to a tick. */
#define TICK_NS 4000000

static int64_t read_machine_ns(int stat_fd)
{
	char text[256];
	ssize_t got = pread(stat_fd, text, sizeof(text) - 1, 0);
	if (got < (ssize_t)sizeof("cpu"))
		return 0;
	text[got] = '\0';
	char *at = text + sizeof("cpu");
	int64_t ticks = 0;
	for (int field = 0; field < STEAL_FIELD; field++)
		ticks = strtoll(at, &at, 10);
	return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

void steal_open(struct steal *steal)
{
	*steal = (struct steal){ .stat_fd = open("/proc/stat", O_RDONLY | O_CLOEXEC) };
	if (!read_machine_ns(steal->stat_fd))
		steal_close(steal);
}

void steal_close(struct steal *steal)
{
	if (steal->stat_fd >= 0)
		close(steal->stat_fd);
	free(steal->processes);
	*steal = (struct steal){ .stat_fd = -1 };
}

static void read_clock(struct steal *steal, struct clocked *process)
{
	struct timespec used;
	if (clock_gettime(process->clock, &used) != 0)
		return;
	int64_t used_ns = used.tv_sec * SECOND + used.tv_nsec;
	if (process->read_ns >= 0)
		steal->owed_ns -= MAX(used_ns - process->read_ns, 0);
	process->read_ns = used_ns;
}

static void add_process(struct steal *steal, const struct lanetop_task_event *event)
{
	struct clocked process = { event->process, .threads = 1,
				   .read_ns = steal->started ? 0 : -1 };
	if (clock_getcpuclockid(event->pid, &process.clock) != 0)
		return;
	if (steal->count == steal->capacity) {
		struct clocked *more =
			realloc(steal->processes, (steal->capacity * 2 + 8) * sizeof(*more));
		if (!more)
			return;
		steal->processes = more;
		steal->capacity = steal->capacity * 2 + 8;
	}
	steal->processes[steal->count++] = process;
}

void steal_on_task(struct steal *steal, const struct lanetop_task_event *event)
{
	bool begins = event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN;
	if (steal->stat_fd < 0 || (!begins && event->type != LANETOP_TASK_END))
		return;
	for (size_t i = steal->count; i--;) {
		struct clocked *process = &steal->processes[i];
		if (process->process != event->process)
			continue;
		if (begins) {
			process->threads++;
		} else if (!--process->threads) {
			read_clock(steal, process);
			*process = steal->processes[--steal->count];
		}
		return;
	}
	if (begins)
		add_process(steal, event);
}

/* A process that ends between two readings takes its last time with it, so the machine's own figure
 * is the bound. */
int64_t steal_read(struct steal *steal, int64_t counted_ns)
{
	int64_t machine_ns = read_machine_ns(steal->stat_fd);
	for (size_t i = 0; i < steal->count; i++)
		read_clock(steal, &steal->processes[i]);
	steal->owed_ns = steal->started ? steal->owed_ns + counted_ns - steal->counted_ns : 0;
	steal->allowed_ns =
		steal->started ? steal->allowed_ns / 2 + machine_ns - steal->machine_ns : 0;
	int64_t stolen_ns = MAX(MIN(steal->owed_ns - TICK_NS, steal->allowed_ns), 0);
	steal->owed_ns = MAX(MIN(steal->owed_ns - stolen_ns, 4 * TICK_NS), -SECOND / 5);
	steal->allowed_ns -= stolen_ns;
	steal->counted_ns = counted_ns;
	steal->machine_ns = machine_ns;
	steal->started = true;
	return steal->total_ns += stolen_ns;
}
