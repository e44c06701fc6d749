/* Reads the CPU clock of each process, and the machine's stolen time from /proc/stat. */
#include "cpu_accounting.h"

#include <time.h>

#include "base/procfs.h"
#include "base/system.h"

/*
 * The clock of a running process lags by up to a tick, and its children's time has steps of 10 ms.
 */
#define SLACK_NS (SECOND / 200)
#define CHILDREN_SLACK_NS (SECOND / 50)
/* An orphan's last CPU time never reaches a process that we read, so the shortfall has a limit. */
#define MOST_UNACCOUNTED_NS (SECOND / 4)
/* For the same reason, at most one part in this many of perf's count is taken to be excess. */
#define EXCESS_DIVISOR 4
/* Opening a process's file costs more than reading it, so the first few stay open. */
#define MOST_KEPT_FILES 16

void cpu_accounting_open(struct cpu_accounting *accounting)
{
	accounting->stat_fd = open("/proc/stat", O_RDONLY | O_CLOEXEC);
}

void cpu_accounting_close(struct cpu_accounting *accounting)
{
	file_close(&accounting->stat_fd);
	VEC_EACH(account, &accounting->processes)
		file_close(&account->stat_fd);
	VEC_FREE(&accounting->processes);
}

static const struct account *find(const struct cpu_accounting *accounting, int32_t pid)
{
	for (size_t i = accounting->processes.count; i--;)
		if (accounting->processes.items[i].pid == pid)
			return &accounting->processes.items[i];
	return NULL;
}

void cpu_accounting_on_task(struct cpu_accounting *accounting,
			    const struct lanetop_task_event *event)
{
	accounting->is_partial |= event->flags & LANETOP_TASK_PARTIAL;
	if (!task_event_begins(event))
		return;
	const struct account *known = find(accounting, event->pid);
	struct account added = { event->pid, 0, event->process, accounting->is_started ? 0 : -1,
				 .stat_fd = -1 };
	if (!known || known->process != event->process)
		(void)VEC_PUSH(&accounting->processes, added);
}

static bool read_stat(struct account *account, bool may_keep_file, struct proc_stat *stat)
{
	char text[1024];
	if (account->stat_fd < 0)
		account->stat_fd = procfs_open(account->pid, account->pid, "stat");
	bool is_read = account->stat_fd >= 0 &&
		       procfs_reread(account->stat_fd, text, sizeof(text)) == 0 &&
		       procfs_parse_stat(text, stat);
	if (!may_keep_file)
		file_close(&account->stat_fd);
	return is_read;
}

/* Returns false if the process has been reaped. */
static bool read_account(struct account *account, bool may_keep_file, int64_t *children_ns,
			 struct memory_use *memory)
{
	struct proc_stat stat;
	clockid_t clock;
	struct timespec used;
	if (clock_getcpuclockid(account->pid, &clock) != 0 || clock_gettime(clock, &used) != 0 ||
	    !read_stat(account, may_keep_file, &stat))
		return false;
	*children_ns = procfs_ticks_to_ns(stat.reaped_ticks);
	memory->mapped_bytes += stat.mapped_bytes;
	memory->resident_bytes += stat.resident_pages * getpagesize();
	memory->faults += stat.faults;
	account->parent_pid = stat.parent_pid;
	account->read_ns = used.tv_sec * SECOND + used.tv_nsec + *children_ns;
	return true;
}

/* Returns whether any process has reaped children. */
static bool read_all(struct cpu_accounting *accounting)
{
	bool any_children = false;
	size_t kept = 0;
	accounting->memory = (struct memory_use){ 0 };
	for (size_t i = 0; i < accounting->processes.count; i++) {
		struct account account = accounting->processes.items[i];
		int64_t before_ns = account.read_ns;
		int64_t children_ns = 0;
		if (read_account(&account, kept < MOST_KEPT_FILES, &children_ns,
				 &accounting->memory)) {
			accounting->unaccounted_ns -=
				before_ns < 0 ? 0 : account.read_ns - before_ns;
			accounting->processes.items[kept++] = account;
		} else {
			file_close(&account.stat_fd);
			/* The parent's account now includes this time again. */
			if (before_ns > 0 && find(accounting, account.parent_pid))
				accounting->unaccounted_ns += before_ns;
		}
		any_children |= children_ns > 0;
	}
	accounting->processes.count = kept;
	return any_children;
}

void cpu_accounting_read(struct cpu_accounting *accounting, int64_t counted_ns, bool is_counting)
{
	int64_t slack_ns = read_all(accounting) ? CHILDREN_SLACK_NS : SLACK_NS;
	accounting->unaccounted_ns += counted_ns - accounting->counted_ns;
	bool is_counted = is_counting && accounting->was_counting;
	/* /proc/stat is slow to read, and matters only while perf's count is ahead or stands still.
	 */
	int64_t machine_ns =
		!accounting->is_started || !is_counted || accounting->unaccounted_ns > slack_ns
			? procfs_reread_machine_time(accounting->stat_fd).stolen_ns
			: accounting->machine_ns;
	accounting->allowed_ns = accounting->allowed_ns / 2 + machine_ns - accounting->machine_ns;
	if (!accounting->is_started)
		accounting->unaccounted_ns = accounting->allowed_ns = 0;
	else if (!is_counted)
		accounting->machine_stolen_ns += machine_ns - accounting->machine_ns;
	int64_t uncounted_ns = is_counted ? 0 : MAX(-accounting->unaccounted_ns, 0);
	accounting->uncounted_ns += uncounted_ns;
	accounting->unaccounted_ns += uncounted_ns;
	accounting->was_counting = is_counting;

	/*
	 * The host reports a new process late. Any of its time that is counted as stolen or excess
	 * until then is later given back, so the total stays right.
	 */
	int64_t stolen_ns =
		MAX(MIN(accounting->unaccounted_ns - slack_ns, accounting->allowed_ns), 0);
	int64_t excess_ns = CLAMP(accounting->unaccounted_ns - slack_ns - stolen_ns, 0,
				  MAX(counted_ns - accounting->counted_ns, 0) / EXCESS_DIVISOR);
	int64_t lacking_ns = MAX(-accounting->unaccounted_ns - SLACK_NS, 0);
	int64_t unseen_ns = MAX(lacking_ns - accounting->excess_ns, 0);
	accounting->unaccounted_ns =
		MIN(accounting->unaccounted_ns - stolen_ns - excess_ns + lacking_ns,
		    MOST_UNACCOUNTED_NS);
	accounting->excess_ns += excess_ns - (lacking_ns - unseen_ns);
	accounting->allowed_ns -= stolen_ns;
	accounting->stolen_ns += stolen_ns;
	accounting->unseen_ns += accounting->is_partial ? 0 : unseen_ns;
	accounting->counted_ns = counted_ns;
	accounting->machine_ns = machine_ns;
	accounting->is_started = true;
}
