/* Reads a thread's files syscall, schedstat and status, and copies its stack and futex memory. */
#include "thread_poll.h"

#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/procfs.h"
#include "base/system.h"
#include "common/inspect.h"

#define GUESS_LIFE_NS (2 * SECOND)
#define SURE_REFUSALS 5 /* an exiting thread refuses briefly, so one refusal proves nothing */

static int read_file(struct polled_thread *thread, enum thread_file file, char *text,
		     size_t text_bytes)
{
	static const char *const names[THREAD_FILES] = { "syscall", "schedstat", "status" };
	const char *name = names[file];
	int *fd = &thread->fds[file];
	if (*fd < 0 && thread->keeps_files)
		*fd = procfs_open(thread->pid, thread->tid, name);
	int err = *fd < 0 ? procfs_read_small(thread->pid, thread->tid, name, text, text_bytes)
			  : procfs_reread(*fd, text, text_bytes);
	thread->is_gone |= file == SYSCALL && (err == -ESRCH || err == -ENOENT);
	return err;
}

/* Returns how often the thread has been given a CPU, or 0 if the kernel does not count that. */
static uint64_t read_timeslices(struct polled_thread *thread, uint64_t *running_ns)
{
	char text[128];
	read_file(thread, SCHEDSTAT, text, sizeof(text));
	*running_ns = strtoull(text, NULL, 10);
	return strrchr(text, ' ') ? strtoull(strrchr(text, ' '), NULL, 10) : 0;
}

/*
 * Parses the file syscall. It contains either the word "running", or the call's number, its six
 * arguments if there is a call, the stack pointer and the program counter.
 */
static bool parse_call(const char *text, struct lanetop_call *call)
{
	char *at;
	long number = strtol(text, &at, 10);
	*call = (struct lanetop_call){ sizeof(*call),
				       .number = number < 0 ? LANETOP_CALL_NONE : (int32_t)number };
	for (size_t i = 0; number >= 0 && i < COUNT_OF(call->arguments); i++)
		call->arguments[i] = strtoull(at, &at, 16);
	call->sp = strtoull(at, &at, 16);
	call->pc = strtoull(at, &at, 16);
	call_make_native(call);
	/* A call that was restarted no longer shows its original number. */
	if (call->number == SYS_restart_syscall)
		call->number = LANETOP_CALL_UNKNOWN;
	return call->sp != 0;
}

static bool read_memory(const struct polled_thread *thread, uint64_t address, void *to,
			size_t size_bytes)
{
	struct iovec local = { to, size_bytes };
	struct iovec remote = { (void *)(uintptr_t)address, size_bytes };
	return process_vm_readv(thread->tid, &local, 1, &remote, 1, 0) == (ssize_t)size_bytes;
}

static struct futex_memory read_futex(const struct polled_thread *thread,
				      const struct lanetop_call *call)
{
	struct futex_memory memory = { 0 };
	if (call_waits_on_futex(call))
		read_memory(thread, call->arguments[0], &memory, sizeof(memory));
	return memory;
}

static struct observation *report(const struct polled_thread *thread, enum observation_kind kind,
				  int64_t time_ns, size_t more_bytes)
{
	struct observation *observation = malloc(sizeof(*observation) + more_bytes);
	if (observation)
		*observation =
			(struct observation){ .kind = kind,
					      .tid = thread->tid,
					      .time_ns = time_ns,
					      .timeslices = thread->timeslices,
					      .still_ns = thread->is_still ? thread->ran_ns : 0,
					      .call = thread->call,
					      .memory = thread->memory };
	return observation;
}

static struct observation *poll_same_wait(struct polled_thread *thread, int64_t time_ns)
{
	struct futex_memory memory = read_futex(thread, &thread->call);
	bool was_settled = thread->is_settled;
	thread->is_settled = memcmp(&memory, &thread->memory, sizeof(memory)) == 0;
	thread->memory = memory;
	if ((thread->is_settled && was_settled) || !call_waits_on_futex(&thread->call))
		return NULL;
	return report(thread, thread->is_settled ? OBSERVED_SETTLED : OBSERVED_SAME_WAIT, time_ns,
		      0);
}

/*
 * If the thread runs while its stack is being copied, the wait still counts. But the copy is
 * inconsistent, and is dropped.
 */
static struct observation *poll_new_wait(const struct lanetop_host *host,
					 struct polled_thread *thread, const char *line,
					 int64_t time_ns, char *scratch)
{
	char link[PATH_MAX] = "";
	char again[256];
	thread->memory = read_futex(thread, &thread->call);
	thread->is_settled = false;
	size_t stack_bytes =
		inspect_copy_stack(thread->tid, thread->call.sp, scratch, POLL_STACK_BYTES);
	const struct lanetop_stacks *stacks = host->extension(host, LANETOP_EXTENSION_STACKS);
	SCOPED_FREE void *runtime = stacks->observe(
		host, thread->pid, thread->tid,
		&(struct lanetop_unwind_input){ sizeof(struct lanetop_unwind_input),
						.pc = thread->call.pc, .sp = thread->call.sp,
						.memory = scratch, .memory_bytes = stack_bytes });
	if (call_descriptor(&thread->call) >= 0)
		procfs_read_fd_link(thread->pid, thread->tid, call_descriptor(&thread->call), link);
	if (thread->timeslices ? read_timeslices(thread, &(uint64_t){ 0 }) != thread->timeslices
			       : read_file(thread, SYSCALL, again, sizeof(again)) != 0 ||
					 strcmp(again, line) != 0) {
		stack_bytes = 0;
		link[0] = '\0';
	}

	struct observation *observation =
		report(thread, OBSERVED_WAIT, time_ns, stack_bytes + strlen(link) + 1);
	if (observation) {
		observation->runtime = runtime;
		runtime = NULL;
		observation->stack_bytes = stack_bytes;
		memcpy(observation->stack, scratch, stack_bytes);
		observation->link =
			link[0] ? memcpy(observation->stack + stack_bytes, link, strlen(link) + 1)
				: NULL;
	}
	return observation;
}

/* Each place in the code has one guess. A new place replaces the oldest guess. */
static void remember_guess(struct polled_thread *thread, int64_t time_ns)
{
	struct guess *slot = thread->guesses;
	for (struct guess *guess = slot; guess < thread->guesses + MOST_GUESSES; guess++) {
		bool is_same =
			guess->call.pc == thread->call.pc && guess->call.sp == thread->call.sp;
		slot = is_same || guess->seen_ns < slot->seen_ns ? guess : slot;
		if (is_same)
			break;
	}
	*slot = (struct guess){ thread->call, .seen_ns = time_ns };
}

static int64_t number_after(const char *text, const char *key)
{
	return strstr(text, key) ? strtoll(strstr(text, key) + strlen(key), NULL, 10) : 0;
}

/*
 * Whether a runnable thread has probably just been woken. The thread is off the CPU if it has left
 * a CPU as often as it has been given one. Most of its recent switches must also be sleeps.
 */
static bool is_waking(struct polled_thread *thread)
{
	char status[8192];
	read_file(thread, STATUS, status, sizeof(status));
	int64_t sleeps = number_after(status, "\nvoluntary_ctxt_switches:");
	int64_t preemptions = number_after(status, "\nnonvoluntary_ctxt_switches:");
	bool has_slept = sleeps > thread->sleeps &&
			 2 * (sleeps - thread->sleeps) >= preemptions - thread->preemptions;
	thread->sleeps = sleeps;
	thread->preemptions = preemptions;
	return has_slept && (uint64_t)(sleeps + preemptions) >= thread->timeslices;
}

/*
 * Between its wake-up and its next run, a waiter is "running" according to /proc. When locks are
 * held briefly, that time is half of the wait. The stack is still that of the wait, but the
 * registers are not shown, so the places of the thread's earlier waits are offered as guesses.
 */
static struct observation *poll_waking(struct polled_thread *thread, int64_t time_ns, char *scratch)
{
	uint64_t lowest_sp = UINT64_MAX;
	for (struct guess *guess = thread->guesses; guess < thread->guesses + MOST_GUESSES;
	     guess++) {
		guess->seen_ns = time_ns - guess->seen_ns < GUESS_LIFE_NS ? guess->seen_ns : 0;
		lowest_sp = guess->seen_ns ? MIN(lowest_sp, guess->call.sp) : lowest_sp;
	}
	if (lowest_sp == UINT64_MAX)
		return NULL;
	for (struct guess *guess = thread->guesses; guess < thread->guesses + MOST_GUESSES; guess++)
		if (guess->seen_ns)
			guess->memory = read_futex(thread, &guess->call);
	size_t stack_bytes = inspect_copy_stack(thread->tid, lowest_sp, scratch, POLL_STACK_BYTES);
	if (!is_waking(thread))
		return NULL;
	thread->call = (struct lanetop_call){ .number = LANETOP_CALL_NONE, .sp = lowest_sp };
	struct observation *observation = report(thread, OBSERVED_WAKING, time_ns, stack_bytes);
	if (observation) {
		thread->is_waiting = true;
		observation->stack_bytes = stack_bytes;
		memcpy(observation->stack, scratch, stack_bytes);
		memcpy(observation->guesses, thread->guesses, sizeof(thread->guesses));
	}
	return observation;
}

/* A thread is taken to have stopped halfway between the two polls before it was first still. */
static void note_cpu_time(struct polled_thread *thread, uint64_t timeslices, uint64_t running_ns)
{
	int64_t now_ns = clock_now_ns();
	thread->is_still = timeslices && running_ns == thread->running_ns;
	if (!thread->is_still)
		thread->ran_ns =
			thread->polled_ns ? now_ns - (now_ns - thread->polled_ns) / 2 : now_ns;
	thread->polled_ns = now_ns;
	thread->running_ns = running_ns;
}

struct observation *thread_poll(const struct lanetop_host *host, struct polled_thread *thread,
				bool only_long_waits, char *scratch)
{
	char line[256];
	struct lanetop_call call;
	bool was_waiting = thread->is_waiting;
	/*
	 * This count is read first. If it is unchanged after the stack has been copied, the thread
	 * has not run in between.
	 */
	uint64_t running_ns;
	uint64_t timeslices = read_timeslices(thread, &running_ns);
	note_cpu_time(thread, timeslices, running_ns);
	if (was_waiting && timeslices && timeslices == thread->timeslices)
		return poll_same_wait(thread, thread->polled_ns);
	if (only_long_waits && timeslices && !thread->is_still) {
		thread->is_waiting = false;
		return was_waiting ? report(thread, OBSERVED_AWAKE, thread->polled_ns, 0) : NULL;
	}

	int err = read_file(thread, SYSCALL, line, sizeof(line));
	int64_t time_ns = clock_now_ns();
	thread->refusals = err == -EPERM || err == -EACCES ? thread->refusals + 1 : 0;
	thread->is_waiting = parse_call(line, &call);
	thread->timeslices = timeslices;
	struct futex_entry entry;
	if (call_has_list_of_one(&call) &&
	    read_memory(thread, call.arguments[0], &entry, sizeof(entry)))
		call_take_futex(&call, entry);
	if (thread->refusals == SURE_REFUSALS)
		return report(thread, OBSERVED_REFUSED, time_ns, 0);
	if (!thread->is_waiting) {
		struct observation *waking = err ? NULL : poll_waking(thread, time_ns, scratch);
		return waking || !was_waiting ? waking : report(thread, OBSERVED_AWAKE, time_ns, 0);
	}
	if (was_waiting && !timeslices && memcmp(&call, &thread->call, sizeof(call)) == 0)
		return poll_same_wait(thread, time_ns);
	thread->call = call;
	if (thread->makes_guesses && call_waits_on_futex(&call))
		remember_guess(thread, time_ns);
	return poll_new_wait(host, thread, line, time_ns, scratch);
}

void observation_free(struct observation *observation)
{
	free(observation->runtime);
	free(observation);
}
