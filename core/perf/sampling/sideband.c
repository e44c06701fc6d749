/* Follows the kernel's reports of tasks and mappings. */
#include <sys/sysmacros.h>

#include "perf/sampling/source.h"

struct task_record {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
	struct perf_event_header header;
	int32_t pid, tid;
	char name[];
};

struct mmap_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size_bytes, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

/* A record from one of the target's events is about the target, even if its birth was lost. */
struct thread *sideband_thread(struct perf *perf, const struct record_origin *origin)
{
	struct thread *thread = target_thread(perf->options.target, origin->tid);
	/* An event on a whole CPU goes on telling of a thread while it exits. */
	if (thread || origin->tid <= 0 || perf->reach != REACH_THREADS || origin->pid <= 0)
		return thread;
	return target_adopt(perf->options.target, origin->pid, origin->tid, origin->time_ns);
}

static void apply_fork(struct perf *perf, const struct task_record *record,
		       const struct record_origin *origin)
{
	struct target *target = perf->options.target;
	const struct thread *parent =
		target->inherit && record->tid > 0 ? sideband_thread(perf, origin) : NULL;
	/* What enters our PID namespace from outside has no parent there. */
	if (!parent && target->scope == SCOPE_MACHINE && record->tid > 0 &&
	    !target_thread(target, record->tid))
		target_adopt(target, record->pid, record->tid, origin->time_ns);
	if (!parent || target_thread(target, record->tid))
		return;
	target_add(target, record->pid, record->tid, parent->name,
		   (struct target_event){ .type = LANETOP_TASK_BORN,
					  .time_ns = origin->time_ns,
					  .by_tid = parent->tid,
					  .cpu = -1,
					  .forked_from = record->pid != parent->process->pid
								 ? parent->process
								 : NULL });
}

static void apply_exit(struct perf *perf, const struct task_record *record, int64_t time_ns)
{
	struct thread *thread = target_thread(perf->options.target, record->tid);
	if (!thread)
		return;
	target_end(perf->options.target, thread, time_ns);
	/* The kernel takes our events from a program that gains privileges, and calls it an exit.
	 */
	struct proc_stat stat;
	if (perf->reach == REACH_THREADS && record->tid == record->pid &&
	    !procfs_may_inspect(record->pid) &&
	    procfs_read_stat(record->pid, record->pid, &stat) == 0 && stat.has_memory)
		perf_note(perf, NULL,
			  "A set-user-ID or unreadable program ran, and the kernel hid it "
			  "from then on; "
			  "attach to it with sudo.");
}

static void apply_comm(struct perf *perf, const struct comm_record *record,
		       const struct record_origin *origin)
{
	struct target *target = perf->options.target;
	bool is_exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct thread *thread = target_thread(target, record->tid);
	if (!thread && is_exec &&
	    (perf->reach == REACH_THREADS || target_admits(target, record->pid)))
		thread = target_add(target, record->pid, record->tid, record->name,
				    (struct target_event){ .type = LANETOP_TASK_FOUND,
							   .time_ns = origin->time_ns,
							   .cpu = -1 });
	if (!thread)
		return;
	if (is_exec && thread->start_ns < origin->time_ns)
		thread->exec_ns = origin->time_ns;
	target_rename(target, thread, record->name, origin->time_ns);
	if (is_exec) {
		stacks_exec(perf->options.stacks, thread->process->id);
		target_exec(target, thread, origin->time_ns, (int32_t)origin->cpu);
	}
}

static void apply_mmap(struct perf *perf, const struct mmap_record *record,
		       const struct record_origin *origin)
{
	const struct thread *thread = sideband_thread(perf, origin);
	struct stacks *stacks = perf->options.stacks;
	if (thread)
		stacks_map(stacks, thread->process->id,
			   (struct mapped){ record->path, makedev(record->major, record->minor),
					    record->inode, record->start,
					    record->start + record->size_bytes,
					    .time_ns = origin->time_ns },
			   record->offset);
}

/* Each of these can be applied twice, so a thread that has the event twice does no harm. */
void sideband_apply(struct perf *perf, const struct perf_event_header *header,
		    const struct record_origin *origin)
{
	/* A busy thread's events are not inherited, so nothing more would be heard of its child. */
	if (header->type == PERF_RECORD_FORK && perf->reach != REACH_BUSY)
		apply_fork(perf, (const struct task_record *)header, origin);
	else if (header->type == PERF_RECORD_EXIT)
		apply_exit(perf, (const struct task_record *)header, origin->time_ns);
	else if (header->type == PERF_RECORD_COMM)
		apply_comm(perf, (const struct comm_record *)header, origin);
	else if (header->type == PERF_RECORD_MMAP2)
		apply_mmap(perf, (const struct mmap_record *)header, origin);
}

void sideband_recover(struct perf *perf, int64_t time_ns)
{
	target_refresh(perf->options.target, time_ns);
	MAP_EACH(slot, &perf->options.target->processes)
		stacks_reload(perf->options.stacks, ((const struct process *)slot->pointer)->id);
}
