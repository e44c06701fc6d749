/*
 * halves MODE CYCLE COUNT: repeats a cycle of two equal halves, which is CYCLE microseconds long.
 *
 *   spin    The halves are two functions, in the main thread, another thread and a child process.
 *           They go by CPU time, as a sampling clock does, so load does not move them against it.
 *   clock   The same two functions in one thread, by the wall clock
 *   faults  The same, but CYCLE counts page faults.
 *   sleep   The process is blocked for one half, and sleeps for the other.
 *   memory  It holds 16 MB more in one half than in the other.
 */
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "work.h"

#define HELD_BYTES (16 << 20)

static const char *mode;
static long cycle, count;
static clockid_t timer = CLOCK_MONOTONIC;

static char *map_and_fill(size_t size_bytes)
{
	char *memory =
		mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		exit(1);
	for (size_t at = 0; at < size_bytes; at += (size_t)getpagesize())
		memory[at] = 1;
	return memory;
}

INLINE void work_until(double end)
{
	size_t size_bytes = (size_t)(cycle / 2 * getpagesize());
	if (strcmp(mode, "faults") == 0) {
		munmap(map_and_fill(size_bytes), size_bytes);
		return;
	}
	while (seconds_on(timer) < end)
		for (unsigned i = 0; i < 2000; i++)
			sink = i;
}

static KEEP void first_half(double end)
{
	work_until(end);
	sink = 1;
}

static KEEP void second_half(double end)
{
	work_until(end);
	sink = 2;
}

static void sleep_until(double end)
{
	struct timespec time = { (time_t)end, (long)((end - (double)(time_t)end) * 1e9) };
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

/* The parent of a vfork sleeps uninterruptibly. */
static void block_until(double end)
{
	if (vfork() == 0) {       // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		sleep_until(end); // NOLINT(clang-analyzer-unix.Vfork)
		_exit(0);
	}
	wait(NULL);
}

/* The mapping comes and goes at once, since its pages stay in a file. */
static void hold_until(double end)
{
	static int fd;
	if (!fd && ftruncate(fd = memfd_create("held", 0), HELD_BYTES) != 0)
		exit(1);
	void *memory = mmap(NULL, HELD_BYTES, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
	sleep_until(end);
	munmap(memory, HELD_BYTES);
}

static void repeat(void (*first)(double), void (*second)(double))
{
	double start = seconds_on(timer);
	for (long i = 0; i < count; i++) {
		first(start + ((double)i + 0.5) * (double)cycle / 1e6);
		second(start + ((double)i + 1) * (double)cycle / 1e6);
	}
}

static void *spin(void *unused)
{
	repeat(first_half, second_half);
	return unused;
}

/* Each CPU has its own sampling clock, so moving between CPUs would hide a lock step. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void spin_in_three_tasks(void)
{
	pthread_t thread;
	timer = CLOCK_THREAD_CPUTIME_ID;
	if (fork() == 0) {
		spin(NULL);
		_exit(0);
	}
	pthread_create(&thread, NULL, spin, NULL);
	spin(NULL);
	pthread_join(thread, NULL);
	wait(NULL);
}

int main(int argc, char **argv)
{
	mode = argc > 1 ? argv[1] : "";
	cycle = (long)argument(argc, argv, 2, 1000);
	count = (long)argument(argc, argv, 3, 1000);
	stay_on_this_cpu();
	if (strcmp(mode, "spin") == 0)
		spin_in_three_tasks();
	else if (strcmp(mode, "sleep") == 0)
		repeat(block_until, sleep_until);
	else if (strcmp(mode, "memory") == 0)
		repeat(hold_until, sleep_until);
	else
		spin(NULL);
	return 0;
}
