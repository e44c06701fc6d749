/*
 * crowd SECONDS: six threads on at most two CPUs. Each prints its tid, its CPU time, and how long
 * it waited for a CPU according to schedstat.
 */
#include <sched.h>
#include <stdint.h>

#include "work.h"

#define THREADS 6

static double end;

static void *run(void *sleeps)
{
	pthread_setname_np(pthread_self(), sleeps ? "napper" : "grinder");
	while (seconds_on(CLOCK_MONOTONIC) < end) {
		burn(0.003);
		if (sleeps)
			usleep(3000);
	}
	char text[128] = "";
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	if (!file || !fgets(text, sizeof(text), file))
		exit(1);
	fclose(file);
	char *rest;
	strtoll(text, &rest, 10);
	printf("truth %d %.0f %lld\n", gettid(), seconds_on(CLOCK_THREAD_CPUTIME_ID) * 1e9,
	       strtoll(rest, NULL, 10));
	return NULL;
}

int main(int argc, char **argv)
{
	cpu_set_t cpus;
	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (size_t cpu = CPU_SETSIZE; cpu-- && CPU_COUNT(&cpus) > 2;)
		CPU_CLR(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);

	pthread_t threads[THREADS];
	end = seconds_on(CLOCK_MONOTONIC) + argument(argc, argv, 1, 1);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, run, i % 2 ? &end : NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
