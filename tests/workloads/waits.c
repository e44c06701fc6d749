/* waits MODE SECONDS: threads that wait for all sorts of things, or for each other for ever. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "work.h"

#define TASK(name) static KEEP void *name(void *argument)
#define NAMED pthread_setname_np(pthread_self(), __func__)

static pthread_mutex_t pool_mu, accounts_mu, journal_mu;
static pthread_cond_t pool_cv;
static pthread_barrier_t both;
static sem_t slots;
static double seconds, end;

static int goes_on(void)
{
	return seconds_on(CLOCK_MONOTONIC) < end;
}

static pthread_t start(void *(*run)(void *), intptr_t argument)
{
	pthread_t thread;
	pthread_create(&thread, NULL, run, (void *)argument);
	return thread;
}

TASK(idle_worker)
{
	NAMED;
	pthread_mutex_lock(&pool_mu);
	for (;;)
		pthread_cond_wait(&pool_cv, &pool_mu);
	return argument;
}

TASK(take_slot)
{
	NAMED;
	sem_wait(&slots);
	return argument;
}

TASK(read_stream)
{
	NAMED;
	for (char byte; read((int)(intptr_t)argument, &byte, 1) == 1;)
		;
	return argument;
}

TASK(poll_nothing)
{
	NAMED;
	poll(NULL, 0, -1);
	return argument;
}

TASK(join_idler)
{
	NAMED;
	pthread_join(start(idle_worker, 0), NULL);
	return argument;
}

static void print_inode(const char *what, int fd)
{
	struct stat file;
	fstat(fd, &file);
	printf("%s %lu\n", what, (unsigned long)file.st_ino);
}

static void wait_for_everything(void)
{
	int pipe_fds[2];
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	int client = socket(AF_INET, SOCK_STREAM, 0);
	if (pipe(pipe_fds) || bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, 1) ||
	    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) ||
	    connect(client, (struct sockaddr *)&address, sizeof(address)))
		exit(1);
	print_inode("pipe", pipe_fds[0]);
	print_inode("socket", client);
	printf("port %d\n", ntohs(address.sin_port));
	sem_init(&slots, 0, 0);
	for (int i = 0; i < 3; i++)
		start(idle_worker, 0);
	start(take_slot, 0);
	start(read_stream, pipe_fds[0]);
	start(read_stream, client);
	start(poll_nothing, 0);
	start(join_idler, 0);
	while (goes_on() && write(pipe_fds[1], "", 1) == 1)
		usleep(50000);
}

INLINE long voluntary_switches(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* If each turn opens a new file, it prints the file's name and how often it waited meanwhile. */
static KEEP void save_journal(const char *path, int reopens)
{
	static char block[1 << 19];
	/* A small block makes waits so short that polling misses most of them. */
	size_t size_bytes = reopens ? sizeof(block) / 8 : sizeof(block);
	for (int fd = -1, turn = 0; goes_on(); turn++) {
		char name[64];
		long before = voluntary_switches();
		snprintf(name, sizeof(name), reopens ? "%s-%d" : "%s", path, turn);
		fd = fd < 0 ? open(name, O_WRONLY | O_CREAT, 0600) : fd;
		if (pwrite(fd, block, size_bytes, 0) < 0 || fsync(fd) != 0)
			exit(1);
		if (reopens) {
			close(fd);
			printf("%s %ld\n", name, voluntary_switches() - before);
			unlink(name);
			fd = -1;
		}
	}
}

static KEEP void take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(second);
	sink++;
}

TASK(transfer)
{
	NAMED;
	take_both(&accounts_mu, &journal_mu);
	return argument;
}

TASK(audit)
{
	NAMED;
	take_both(&journal_mu, &accounts_mu);
	return argument;
}

static void interrupt(int signal)
{
	(void)signal;
}

static void deadlock(int interrupts)
{
	pthread_barrier_init(&both, NULL, 2);
	pthread_t thread = start(transfer, 0);
	start(audit, 0);
	signal(SIGUSR2, interrupt);
	for (; interrupts && goes_on(); usleep(200000))
		pthread_kill(thread, SIGUSR2);
	usleep(interrupts ? 0 : (useconds_t)(seconds * 1e6));
}

static int started = 1;

TASK(await_start)
{
	NAMED;
	syscall(SYS_futex, &started, FUTEX_WAIT_PRIVATE, 1, NULL);
	return argument;
}

TASK(try_patiently)
{
	NAMED;
	for (struct timespec until; clock_gettime(CLOCK_REALTIME, &until) == 0;) {
		until.tv_sec += (until.tv_nsec += 20000000) / 1000000000;
		until.tv_nsec %= 1000000000;
		pthread_mutex_timedlock(&accounts_mu, &until);
	}
	return argument;
}

/* While this thread works, others wait for a flag, for a named pipe, and with a time limit. */
static void wait_beside_work(void)
{
	mkfifo("control", 0600);
	pthread_mutex_lock(&accounts_mu);
	start(await_start, 0);
	start(read_stream, open("control", O_RDWR));
	start(try_patiently, 0);
	burn(seconds);
}

/* The second file gets the descriptor of the first. */
static void sync_and_move_on(void)
{
	usleep(300000);
	int fd = open("saved", O_WRONLY | O_CREAT, 0600);
	if (write(fd, "", 1) != 1 || fsync(fd) != 0 || close(fd) != 0 ||
	    open("innocent", O_WRONLY | O_CREAT, 0600) != fd)
		exit(1);
	usleep(300000);
}

static void leave_thread(int signal)
{
	(void)signal;
	syscall(SYS_exit, 0); // NOLINT(bugprone-signal-handler)
}

TASK(doomed)
{
	NAMED;
	pthread_mutex_lock(&accounts_mu);
	return argument;
}

/* One waiter dies halfway, and the other with the process. */
static void die_waiting(void)
{
	signal(SIGUSR1, leave_thread);
	pthread_mutex_lock(&accounts_mu);
	double from = seconds_on(CLOCK_MONOTONIC);
	pthread_t first = start(doomed, 0);
	start(doomed, 0);
	usleep((useconds_t)(seconds * 5e5));
	pthread_kill(first, SIGUSR1);
	double waited = seconds_on(CLOCK_MONOTONIC) - from;
	usleep((useconds_t)(seconds * 5e5));
	printf("truth %.0f\n", (waited + seconds_on(CLOCK_MONOTONIC) - from) * 1e9);
}

static pthread_mutex_t *_Atomic offered;
static double waited;
static long sleeps;

INLINE void wait_for_offered(void)
{
	long before = voluntary_switches();
	double from = seconds_on(CLOCK_MONOTONIC);
	pthread_mutex_lock(offered);
	waited += seconds_on(CLOCK_MONOTONIC) - from;
	sleeps += voluntary_switches() > before;
	pthread_mutex_unlock(offered);
	sem_post(&slots);
	pthread_barrier_wait(&both);
}

static KEEP void use_as_session(void)
{
	wait_for_offered();
	sink += 1;
}

static KEEP void use_as_cursor(void)
{
	wait_for_offered();
	sink += 2;
}

TASK(follower)
{
	NAMED;
	pthread_barrier_wait(&both);
	for (int turn = 0; offered; turn++)
		(turn % 2 ? use_as_cursor : use_as_session)();
	return argument;
}

/* Each turn has its own lock. With a step of 0, all the locks have the same address. */
static void hand_out_locks(int turns, int step, double hold)
{
	pthread_mutex_t *locks = calloc((size_t)turns, sizeof(pthread_mutex_t));
	sem_init(&slots, 0, 0);
	pthread_barrier_init(&both, NULL, 2);
	pthread_t thread = start(follower, 0);
	for (int turn = 0; turn < turns; turn++) {
		offered = locks + (size_t)turn * (size_t)step;
		pthread_mutex_init(offered, NULL);
		pthread_mutex_lock(offered);
		pthread_barrier_wait(&both);
		for (double until = seconds_on(CLOCK_MONOTONIC) + hold;
		     seconds_on(CLOCK_MONOTONIC) < until;)
			sched_yield();
		pthread_mutex_unlock(offered);
		sem_wait(&slots);
	}
	offered = NULL;
	pthread_barrier_wait(&both);
	pthread_join(thread, NULL);
	printf("truth %.0f %ld\n", waited * 1e9, sleeps);
	free(locks);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	seconds = argument(argc, argv, 2, 1);
	end = seconds_on(CLOCK_MONOTONIC) + seconds;
	if (strcmp(mode, "fsync") == 0 || strcmp(mode, "reopen") == 0)
		save_journal("journal", mode[0] == 'r');
	else if (strcmp(mode, "deadlock") == 0 || strcmp(mode, "interrupted") == 0)
		deadlock(mode[0] == 'i');
	else if (strcmp(mode, "beside") == 0)
		wait_beside_work();
	else if (strcmp(mode, "move-on") == 0)
		sync_and_move_on();
	else if (strcmp(mode, "die") == 0)
		die_waiting();
	else if (strcmp(mode, "many") == 0)
		hand_out_locks((int)seconds, 1, 150e-6);
	else if (strcmp(mode, "reuse") == 0 || strcmp(mode, "exec") == 0)
		hand_out_locks((int)(seconds * 200), 0, 0.005);
	else
		wait_for_everything();
	fflush(stdout);
	if (strcmp(mode, "exec") == 0)
		execl(argv[0], argv[0], "reuse", argv[2], NULL);
	return 0;
}
