/*
 * burst AT LENGTH: a thread that works lightly for LENGTH seconds. At the time AT it has one burst
 * of 100 ms, and prints when that began and ended.
 */
#include "work.h"

static KEEP void light_work(void)
{
	for (unsigned i = 0; i < 20000; i++)
		sink += i;
}

static KEEP void the_burst(void)
{
	burn(0.1);
}

int main(int argc, char **argv)
{
	double start = seconds_on(CLOCK_MONOTONIC);
	double at = start + argument(argc, argv, 1, 1);
	double end = start + argument(argc, argv, 2, 5);
	for (double now; (now = seconds_on(CLOCK_MONOTONIC)) < end;) {
		light_work();
		if (now >= at) {
			the_burst();
			printf("burst %.0f %.0f\n", now * 1e9, seconds_on(CLOCK_MONOTONIC) * 1e9);
			fflush(stdout);
			at = end;
		}
		usleep(10000);
	}
	return 0;
}
