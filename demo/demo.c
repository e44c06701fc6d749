/*
 * A small renderer with a performance problem to find. Two workers shade tiles at a steady pace,
 * and about every three seconds the main thread stalls both of them. Select a stall to see why.
 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 2
#define ENTRIES 4096
#define KEEP __attribute__((noinline))

static pthread_rwlock_t cache_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static int cache[ENTRIES];
static _Thread_local volatile double sink;

static double seconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static KEEP void shade_tile(int tile)
{
	double light = cache[tile % ENTRIES];
	for (int pixel = 1; pixel < 60000; pixel++)
		light = sqrt(light + pixel);
	sink = light;
}

static KEEP void blend_tile(int tile)
{
	unsigned colour = (unsigned)tile;
	for (unsigned pixel = 0; pixel < 90000; pixel++)
		colour = colour * 31 + (pixel ^ colour >> 7);
	sink = colour;
}

static void *run_worker(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (unsigned frame = 0;; frame++) {
		pthread_rwlock_rdlock(&cache_lock);
		for (int tile = 0; tile < 8 + (int)(4 * sin(frame / 20.0)); tile++) {
			shade_tile(tile);
			blend_tile(tile);
		}
		pthread_rwlock_unlock(&cache_lock);
		usleep(9000);
	}
	return NULL;
}

/* This is the problem: the sort takes quadratic time, and the caller holds the lock meanwhile. */
static KEEP void sort_cache_by_insertion(void)
{
	for (int i = 0; i < ENTRIES; i++)
		cache[i] = i * 7919 % ENTRIES;
	for (int i = 1; i < ENTRIES; i++)
		for (int j = i; j > 0 && cache[j - 1] > cache[j]; j--) {
			int larger = cache[j - 1];
			cache[j - 1] = cache[j];
			cache[j] = larger;
		}
}

static KEEP void rebuild_cache(void)
{
	pthread_rwlock_wrlock(&cache_lock);
	double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.5;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until)
		sort_cache_by_insertion();
	pthread_rwlock_unlock(&cache_lock);
	sink = until;
}

int main(int argc, char **argv)
{
	static char *const names[WORKERS] = { "worker-1", "worker-2" };
	double start = seconds_on(CLOCK_MONOTONIC);
	double length = argc > 1 ? strtod(argv[1], NULL) : 120;
	pthread_t thread;
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&thread, NULL, run_worker, names[i]);
	puts("Rendering. Something stalls the workers now and then: select a stall with v, and see "
	     "what ran.");

	for (int tick = 1; seconds_on(CLOCK_MONOTONIC) - start < length; tick++) {
		fflush(stdout);
		usleep(100000);
		if (tick % 25 != 15)
			continue;
		rebuild_cache();
		printf("%.1f s: the frames were late\n", seconds_on(CLOCK_MONOTONIC) - start);
	}
	return 0;
}
