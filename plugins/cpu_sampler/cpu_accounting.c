#include "cpu_accounting.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "common/clocks.h"
#include "common/inspect.h"

/* A running process's clock lags by up to a tick, and children's time comes in steps of 10 ms. */
#define SLACK_NS (SECOND / 200)
#define CHILDREN_SLACK_NS (SECOND / 50)
/* Of an orphan, the last time is in no account of ours. */
#define MOST_OWED_NS (SECOND / 4)

static int64_t field_of(char *at, int skipped)
{
	for (; skipped; skipped--)
		strtoll(at, &at, 10);
	return strtoll(at, NULL, 10);
}

static int64_t read_machine_stolen_ns(int stat_fd)
{
	char text[256];
	return reread_text(stat_fd, text, sizeof(text)) == 0 && text[0]
		       ? field_of(text + strlen("cpu"), 7) * (SECOND / sysconf(_SC_CLK_TCK))
		       : 0;
}

void cpu_accounting_open(struct cpu_accounting *accounting)
{
	*accounting =
		(struct cpu_accounting){ .stat_fd = open("/proc/stat", O_RDONLY | O_CLOEXEC) };
}

void cpu_accounting_close(struct cpu_accounting *accounting)
{
	if (accounting->stat_fd >= 0)
		close(accounting->stat_fd);
	free(accounting->processes);
}

static const struct account *find(const struct cpu_accounting *accounting, int32_t pid)
{
	for (size_t i = accounting->count; i--;)
		if (accounting->processes[i].pid == pid)
			return &accounting->processes[i];
	return NULL;
}

void cpu_accounting_on_task(struct cpu_accounting *accounting,
			    const struct lanetop_task_event *event)
{
	accounting->partial |= event->flags & LANETOP_TASK_PARTIAL;
	if (event->type != LANETOP_TASK_FOUND && event->type != LANETOP_TASK_BORN)
		return;
	const struct account *known = find(accounting, event->pid);
	if (known && known->process == event->process)
		return;
	if (accounting->count == accounting->capacity) {
		struct account *more = realloc(accounting->processes,
					       (accounting->capacity * 2 + 8) * sizeof(*more));
		if (!more)
			return;
		accounting->processes = more;
		accounting->capacity = accounting->capacity * 2 + 8;
	}
	accounting->processes[accounting->count++] =
		(struct account){ event->pid, 0, event->process, accounting->started ? 0 : -1 };
}

/* False once it has been reaped. */
static bool read_account(struct account *account, int64_t *children_ns)
{
	char text[512];
	clockid_t clock;
	struct timespec used;
	if (clock_getcpuclockid(account->pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
		return false;
	read_task_file(account->pid, account->pid, "stat", text, sizeof(text));
	char *name_end = strrchr(text, ')');
	if (!name_end || strlen(name_end) < sizeof(") S"))
		return false;
	char *numbers = name_end + strlen(") S");
	*children_ns =
		(field_of(numbers, 12) + field_of(numbers, 13)) * (SECOND / sysconf(_SC_CLK_TCK));
	account->parent_pid = (int32_t)field_of(numbers, 0);
	account->read_ns = used.tv_sec * SECOND + used.tv_nsec + *children_ns;
	return true;
}

/* Returns whether any process has reaped children. */
static bool read_all(struct cpu_accounting *accounting)
{
	bool any_children = false;
	size_t kept = 0;
	for (size_t i = 0; i < accounting->count; i++) {
		struct account account = accounting->processes[i];
		int64_t before_ns = account.read_ns;
		int64_t children_ns = 0;
		if (read_account(&account, &children_ns)) {
			accounting->owed_ns -= before_ns < 0 ? 0 : account.read_ns - before_ns;
			accounting->processes[kept++] = account;
		} else if (before_ns > 0 && find(accounting, account.parent_pid)) {
			accounting->owed_ns += before_ns; /* it is counted again, in its parent */
		}
		any_children |= children_ns > 0;
	}
	accounting->count = kept;
	return any_children;
}

void cpu_accounting_read(struct cpu_accounting *accounting, int64_t counted_ns)
{
	int64_t machine_ns = read_machine_stolen_ns(accounting->stat_fd);
	int64_t slack_ns = read_all(accounting) ? CHILDREN_SLACK_NS : SLACK_NS;
	accounting->owed_ns =
		accounting->started ? accounting->owed_ns + counted_ns - accounting->counted_ns : 0;
	accounting->allowed_ns = accounting->started ? accounting->allowed_ns / 2 + machine_ns -
							       accounting->machine_ns
						     : 0;

	/* A new process is heard of late. What is taken for stolen meanwhile comes back as unseen.
	 */
	int64_t stolen_ns = MAX(MIN(accounting->owed_ns - slack_ns, accounting->allowed_ns), 0);
	int64_t unseen_ns = MAX(-accounting->owed_ns - SLACK_NS, 0);
	accounting->owed_ns = MIN(accounting->owed_ns - stolen_ns + unseen_ns, MOST_OWED_NS);
	accounting->allowed_ns -= stolen_ns;
	accounting->stolen_ns += stolen_ns;
	accounting->unseen_ns += accounting->partial ? 0 : unseen_ns;
	accounting->counted_ns = counted_ns;
	accounting->machine_ns = machine_ns;
	accounting->started = true;
}
