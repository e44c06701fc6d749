/* Reads the files stat, cmdline and syscall. */
#include "target/details.h"

#include "base/blocking_calls.h"
#include "base/system.h"
#include "base/text.h"
#include "target/status.h"

/* A thread that sleeps in one of these waits for a lock, or for another program to take its data.
 */
#define CALLS_THAT_HOLD_UP \
	"flock fcntl semop semtimedop write writev sendto sendmsg sendmmsg sendfile connect"

/* A process that has set its own title may have filled the rest of the space with NULs or spaces.
 */
static void read_command(int folder_fd, struct buffer *command)
{
	char text[LONGEST_COMMAND_BYTES];
	SCOPED(file_close) int fd = openat(folder_fd, "cmdline", O_RDONLY | O_CLOEXEC);
	ssize_t got = read(fd, text, sizeof(text));
	size_t length = 0;
	for (ssize_t i = 0; i < got; i++) {
		text[i] = (char)(text[i] ? text[i] : ' ');
		length = text[i] == ' ' ? length : (size_t)i + 1;
	}
	buffer_truncate(command, 0);
	buffer_add(command, text, length);
	if (length + 1 >= sizeof(text))
		buffer_add_text(command, "...");
}

bool details_read(const struct target *target, int32_t pid, struct process_details *details)
{
	struct proc_stat stat;
	struct stat folder;
	SCOPED(file_close) int fd = open(FORMAT_PATH("/proc/%d", pid), O_PATH | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &folder) != 0 || procfs_read_stat(pid, pid, &stat) != 0)
		return false;
	details->parent_pid = stat.parent_pid;
	details->nice = stat.nice;
	details->is_stopped = stat.state == 'T';
	/* A process that is exiting has no command line any more, and seems to be root's. */
	if (stat.has_memory || !proc_stat_is_dead(&stat))
		details->uid = folder.st_uid;
	if (stat.has_memory && !target->hides_arguments)
		read_command(fd, &details->command);
	return true;
}

/* The file has the call's number first, and the program counter last. */
static const char *call_of(const struct thread *thread)
{
	char text[256];
	if (procfs_read_small(thread->process->pid, thread->tid, "syscall", text, sizeof(text)) !=
		    0 ||
	    !isdigit((unsigned char)text[0]) || !strchr(text, ' '))
		return NULL;
	int32_t number = (int32_t)strtol(text, NULL, 10);
	char *last = strrchr(text, ' ');
	uint64_t pc = strtoull(last, NULL, 16);
	*last = '\0';
	uint64_t sp = strchr(text, ' ') ? strtoull(strrchr(text, ' '), NULL, 16) : 0;
	return blocking_call((sp | pc) > UINT32_MAX ? number : blocking_call_of_32_bits(number))
		.name;
}

struct hold_up details_hold_up(struct target *target, struct thread *thread)
{
	struct proc_stat stat;
	if (target_read_stat(target, thread, &stat) != 0 ||
	    (stat.state != 'D' && stat.state != 'S'))
		return (struct hold_up){ 0 };
	const char *call = stat.has_memory ? call_of(thread) : NULL;
	if (stat.state == 'D')
		return (struct hold_up){ LANETOP_STATE_BLOCKED, call };
	return call && text_list_has(CALLS_THAT_HOLD_UP, " ", call)
		       ? (struct hold_up){ LANETOP_STATE_SLEEPING, call }
		       : (struct hold_up){ 0 };
}
