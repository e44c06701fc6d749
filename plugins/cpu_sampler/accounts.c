#include "accounts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "common/clocks.h"
#include "common/proc.h"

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

void accounts_open(struct accounts *accounts)
{
	*accounts = (struct accounts){ .stat_fd = open("/proc/stat", O_RDONLY | O_CLOEXEC) };
}

void accounts_close(struct accounts *accounts)
{
	if (accounts->stat_fd >= 0)
		close(accounts->stat_fd);
	free(accounts->processes);
}

static const struct account *find(const struct accounts *accounts, int32_t pid)
{
	for (size_t i = accounts->count; i--;)
		if (accounts->processes[i].pid == pid)
			return &accounts->processes[i];
	return NULL;
}

void accounts_on_task(struct accounts *accounts, const struct lanetop_task_event *event)
{
	accounts->partial |= event->flags & LANETOP_TASK_PARTIAL;
	if (event->type != LANETOP_TASK_FOUND && event->type != LANETOP_TASK_BORN)
		return;
	const struct account *known = find(accounts, event->pid);
	if (known && known->process == event->process)
		return;
	if (accounts->count == accounts->capacity) {
		struct account *more =
			realloc(accounts->processes, (accounts->capacity * 2 + 8) * sizeof(*more));
		if (!more)
			return;
		accounts->processes = more;
		accounts->capacity = accounts->capacity * 2 + 8;
	}
	accounts->processes[accounts->count++] =
		(struct account){ event->pid, 0, event->process, accounts->started ? 0 : -1 };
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
static bool read_all(struct accounts *accounts)
{
	bool any_children = false;
	size_t kept = 0;
	for (size_t i = 0; i < accounts->count; i++) {
		struct account account = accounts->processes[i];
		int64_t before_ns = account.read_ns;
		int64_t children_ns = 0;
		if (read_account(&account, &children_ns)) {
			accounts->owed_ns -= before_ns < 0 ? 0 : account.read_ns - before_ns;
			accounts->processes[kept++] = account;
		} else if (before_ns > 0 && find(accounts, account.parent_pid)) {
			accounts->owed_ns += before_ns; /* it is counted again, in its parent */
		}
		any_children |= children_ns > 0;
	}
	accounts->count = kept;
	return any_children;
}

void accounts_read(struct accounts *accounts, int64_t counted_ns)
{
	int64_t machine_ns = read_machine_stolen_ns(accounts->stat_fd);
	int64_t slack_ns = read_all(accounts) ? CHILDREN_SLACK_NS : SLACK_NS;
	accounts->owed_ns =
		accounts->started ? accounts->owed_ns + counted_ns - accounts->counted_ns : 0;
	accounts->allowed_ns =
		accounts->started ? accounts->allowed_ns / 2 + machine_ns - accounts->machine_ns
				  : 0;

	/* A new process is heard of late. What is taken for stolen meanwhile comes back as unseen.
	 */
	int64_t stolen_ns = MAX(MIN(accounts->owed_ns - slack_ns, accounts->allowed_ns), 0);
	int64_t unseen_ns = MAX(-accounts->owed_ns - SLACK_NS, 0);
	accounts->owed_ns = MIN(accounts->owed_ns - stolen_ns + unseen_ns, MOST_OWED_NS);
	accounts->allowed_ns -= stolen_ns;
	accounts->stolen_ns += stolen_ns;
	accounts->unseen_ns += accounts->partial ? 0 : unseen_ns;
	accounts->counted_ns = counted_ns;
	accounts->machine_ns = machine_ns;
	accounts->started = true;
}
