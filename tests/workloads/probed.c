/*
 * Has functions of many shapes for probes to time. The first argument chooses what it does.
 *
 *   timed N    calls `handle` N times, for about 1 ms each, and prints each call's nanoseconds
 *              as the function sees them and as its caller does
 *   shapes     calls a recursive function, one that jumps to another, and one that a longjmp leaves
 *   tiny N     calls a very short function N times, or for ever if N is 0
 */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <time.h>
#include <unistd.h>

#define PROBED __attribute__((noinline, noipa))

static jmp_buf way_out;
static volatile long sink, inside_ns;

static inline __attribute__((always_inline)) long now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static PROBED void compute(long ns)
{
	for (long end = now_ns() + ns; now_ns() < end;)
		sink++;
}

static PROBED void reload_settings(void)
{
	usleep(100000); /* This is longer than a busy machine keeps a thread from its CPU. */
	sink++;
}

static PROBED void handle(long request)
{
	long start_ns = now_ns();
	compute(1000000);
	if (request % 200 == 150)
		reload_settings();
	inside_ns = now_ns() - start_ns;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static PROBED long descend(long depth)
{
	compute(100000);
	if (depth)
		sink = descend(depth - 1);
	return sink;
}

static PROBED void forward(long ns)
{
	compute(2 * ns);
}

static PROBED void leave(long jumps)
{
	if (jumps)
		longjmp(way_out, 1);
	sink++;
}

static PROBED void tiny(void)
{
	sink++;
}

static void time_calls(long count)
{
	for (long request = 0; request < count; request++) {
		STAP_PROBE(shop, request__start);
		long start_ns = now_ns();
		handle(request);
		long ns = now_ns() - start_ns;
		STAP_PROBE(shop, request__done);
		dprintf(STDERR_FILENO, "took %ld to %ld\n", inside_ns, ns);
	}
}

static void call_shapes(void)
{
	for (volatile long round = 0; round < 10; round++) {
		descend(4);
		forward(500000);
		if (!setjmp(way_out))
			leave(round % 2);
	}
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	if (strcmp(argv[1], "timed") == 0)
		time_calls(count);
	else if (strcmp(argv[1], "shapes") == 0)
		call_shapes();
	else
		for (long call = 0; !count || call < count; call++)
			tiny();
	return 0;
}
