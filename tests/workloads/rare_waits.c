/* rare_waits KIND: waits for about half a second in one of the rarer ways. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <spawn.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "work.h"

#define WAIT_US 500000
#define FUTEX_WAITV 449
#define PRIVATE_WORD (2 | 128)
#define READERS 3

uint32_t queue_lock = 2;
uint32_t other_word;
static pthread_rwlock_t table_rw = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t all_hold;

static void wait_for_futexes(long count)
{
	uint64_t list[2][3] = { { 2, (uintptr_t)&queue_lock, PRIVATE_WORD },
				{ 0, (uintptr_t)&other_word, PRIVATE_WORD } };
	struct timespec end;
	clock_gettime(CLOCK_MONOTONIC, &end);
	end.tv_nsec += WAIT_US * 1000L;
	end.tv_sec += end.tv_nsec / 1000000000;
	end.tv_nsec %= 1000000000;
	syscall(FUTEX_WAITV, list, count, 0, &end, CLOCK_MONOTONIC);
}

static void wait_for_ring(void)
{
	struct io_uring_params parameters = { 0 };
	struct __kernel_timespec limit = { .tv_nsec = WAIT_US * 1000L };
	struct io_uring_getevents_arg argument = { .ts = (uintptr_t)&limit };
	long ring = syscall(SYS_io_uring_setup, 1, &parameters);
	syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
		&argument, sizeof(argument));
}

/* The child opens the FIFO before its exec, and so keeps the parent waiting. */
static void wait_in_spawn(void)
{
	posix_spawn_file_actions_t actions;
	mkfifo("fifo", 0600);
	if (fork() == 0)
		_exit(usleep(WAIT_US) || open("fifo", O_WRONLY) < 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, 0, "fifo", O_RDONLY, 0);
	posix_spawn(&(pid_t){ 0 }, "/bin/true", &actions, NULL, (char *[]){ "true", NULL },
		    environ);
}

static KEEP void take(const char *kind, int id, short change)
{
	if (strcmp(kind, "semop") == 0)
		sink += semop(id, &(struct sembuf){ 0, change, 0 }, 1);
	else if (strcmp(kind, "flock") == 0)
		sink += flock(id, change < 0 ? LOCK_EX : LOCK_UN);
	else
		sink += fcntl(id, F_SETLKW,
			      &(struct flock){ .l_type = change < 0 ? F_WRLCK : F_UNLCK });
}

/* Three processes take turns, and each keeps the lock for longer than it stays away. */
static KEEP void update_ledger(const char *kind)
{
	int set = strcmp(kind, "semop") == 0 ? semget(IPC_PRIVATE, 1, 0600) : -1;
	semctl(set, 0, SETVAL, 1);
	for (int process = 0; process < 3; process++) {
		if (fork())
			continue;
		int id = set >= 0 ? set : open("ledger", O_RDWR | O_CREAT, 0600);
		for (int turn = 0; turn < 6; turn++, usleep(1000)) {
			take(kind, id, -1);
			burn(0.02);
			take(kind, id, 1);
		}
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
	semctl(set, 0, IPC_RMID);
}

/* The first reader is always the last to leave. */
static KEEP void *look_up(void *is_first)
{
	for (int turn = 0; turn < 5; turn++) {
		pthread_rwlock_rdlock(&table_rw);
		pthread_barrier_wait(&all_hold);
		usleep(is_first ? 100000 : 80000);
		pthread_rwlock_unlock(&table_rw);
		pthread_barrier_wait(&all_hold);
	}
	return NULL;
}

static void wait_for_readers(void)
{
	pthread_barrier_init(&all_hold, NULL, READERS + 1);
	for (int i = 0; i < READERS; i++)
		pthread_create(&(pthread_t){ 0 }, NULL, look_up, i ? NULL : &table_rw);
	for (int turn = 0; turn < 5; turn++) {
		pthread_barrier_wait(&all_hold);
		pthread_rwlock_wrlock(&table_rw);
		pthread_rwlock_unlock(&table_rw);
		pthread_barrier_wait(&all_hold);
	}
}

int main(int argc, char **argv)
{
	const char *kind = argv[argc - 1];
	if (strncmp(kind, "futex_waitv", strlen("futex_waitv")) == 0)
		wait_for_futexes(strchr(kind, '2') ? 2 : 1);
	else if (strcmp(kind, "io_uring") == 0)
		wait_for_ring();
	else if (strcmp(kind, "posix_spawn") == 0)
		wait_in_spawn();
	else if (strcmp(kind, "readers") == 0)
		wait_for_readers();
	else if (strcmp(kind, "vfork") != 0)
		update_ledger(kind);
	else if (vfork() == 0)          /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		_exit(usleep(WAIT_US)); /* NOLINT(clang-analyzer-unix.Vfork) */
	return 0;
}
