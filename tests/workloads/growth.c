/*
 * growth MODE COUNT: creates COUNT things of one kind that a profiler must keep track of, such as
 * threads or libraries.
 */
#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>

#include "work.h"

#define STACK_DEPTH 16

static pthread_mutex_t baton = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all_there;

static void check(int holds)
{
	if (!holds)
		exit(1);
}

static void run_threads(long count, void *(*run)(void *))
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536);
	pthread_barrier_init(&all_there, NULL, (unsigned)count);
	pthread_t *threads = calloc((size_t)count, sizeof(*threads));
	check(threads != NULL);
	for (long i = 0; i < count; i++)
		check(pthread_create(&threads[i], &small, run, NULL) == 0);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void *stay_busy(void *unused)
{
	if (pthread_barrier_wait(&all_there))
		check(write(1, "ready\n", 6) == 6);
	burn(1e9);
	return unused;
}

static void *work_once(void *unused)
{
	pthread_barrier_wait(&all_there);
	burn(0.002);
	return unused;
}

static void *hand_over(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&baton);
		sched_yield();
		pthread_mutex_unlock(&baton);
		sched_yield();
	}
	return unused;
}

static KEEP void go_left(long path, int depth);
static KEEP void go_right(long path, int depth);

INLINE void go_on(long path, int depth)
{
	if (depth)
		(path & 1 ? go_left : go_right)(path >> 1, depth - 1);
	else
		burn(0.001);
}

static KEEP void go_left(long path, int depth)
{
	go_on(path, depth);
	sink++;
}

static KEEP void go_right(long path, int depth)
{
	go_on(path, depth);
	sink--;
}

/* They are copies of library.c, named 0.so and so on. */
static void use_module(long number)
{
	char path[32];
	snprintf(path, sizeof(path), "./%ld.so", number);
	void *module = dlopen(path, RTLD_NOW);
	check(module != NULL);
	((void (*)(double))dlsym(module, "enter"))(0.01);
}

static void come_and_go(void)
{
	if (fork() == 0) {
		execl("/proc/self/exe", "growth", "threads", "4", NULL);
		_exit(1);
	}
	run_threads(4, work_once);
	wait(NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long count = (long)argument(argc, argv, 2, 1);
	double end = seconds_on(CLOCK_MONOTONIC) + (double)count;
	if (strcmp(mode, "busy") == 0 || strcmp(mode, "threads") == 0)
		run_threads(count, *mode == 'b' ? stay_busy : work_once);
	if (strcmp(mode, "handover") == 0 && !alarm((unsigned)count))
		run_threads(4, hand_over);
	if (strcmp(mode, "seconds") == 0)
		burn((double)count);
	for (long i = 0; i < count && strcmp(mode, "stacks") == 0; i++)
		go_on(i, STACK_DEPTH);
	for (long i = 0; i < count && strcmp(mode, "modules") == 0; i++)
		use_module(i);
	while (strcmp(mode, "turnover") == 0 && seconds_on(CLOCK_MONOTONIC) < end)
		come_and_go();
	return 0;
}
