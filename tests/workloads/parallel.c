/* parallel MODE SECONDS: programs that use their CPUs well, or in one of several ways badly. */
#include <sched.h>
#include <stdint.h>
#include <string.h>

#include "work.h"

#define MOST_THREADS 1024

static pthread_spinlock_t spin;
static double seconds;
static const char *mode;

static KEEP void parse_input(double length)
{
	burn(length);
}

static KEEP void render_rows(double length)
{
	burn(length);
}

static void *work(void *index)
{
	double end = seconds_on(CLOCK_MONOTONIC) + seconds;
	cpu_set_t cpus;
	/* Each thread moves to its own CPU, since the scheduler can be slow to spread them. */
	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (size_t cpu = 0, nth = (size_t)(intptr_t)index % (size_t)CPU_COUNT(&cpus);
	     cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && nth--)
			CPU_CLR(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);

	while (seconds_on(CLOCK_MONOTONIC) < end) {
		if (strcmp(mode, "spin") == 0)
			pthread_spin_lock(&spin);
		/* If the clock were read after each yield, most user-space samples would be there.
		 */
		while (strcmp(mode, "yield") == 0 && index && seconds_on(CLOCK_MONOTONIC) < end)
			for (int i = 0; i < 100; i++)
				sched_yield();
		render_rows(0.001);
		if (strcmp(mode, "spin") == 0)
			pthread_spin_unlock(&spin);
	}
	return NULL;
}

static void run_threads(int count)
{
	pthread_t threads[MOST_THREADS];
	count = count < MOST_THREADS ? count : MOST_THREADS;
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, (void *)(intptr_t)i);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	cpu_set_t cpus;
	sched_getaffinity(0, sizeof(cpus), &cpus);
	mode = argc > 1 ? argv[1] : "";
	seconds = argument(argc, argv, 2, 1);
	pthread_spin_init(&spin, 0);
	double start = seconds_on(CLOCK_MONOTONIC);
	if (strcmp(mode, "phases") == 0) {
		parse_input(3 * seconds);
		double serial = seconds_on(CLOCK_MONOTONIC) - start;
		run_threads(2);
		printf("truth %.1f\n", 100 * serial / (seconds_on(CLOCK_MONOTONIC) - start));
	} else {
		run_threads(strcmp(mode, "crowd") == 0 ? 4 * CPU_COUNT(&cpus) : 2);
	}
	return 0;
}
