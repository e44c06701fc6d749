/*
 * gaps SECONDS: reads the clock in a loop, and prints the percentage of the time for which it did
 * not have its CPU.
 */
#include "work.h"

/* A longer step means that another task or the hypervisor had the CPU. */
#define SHORTEST_GAP 0.5e-6
#define LONGEST_GAP 200e-6

int main(int argc, char **argv)
{
	double seconds = argument(argc, argv, 1, 1);
	double last = seconds_on(CLOCK_MONOTONIC);
	double taken = 0;
	for (double end = last + seconds; last < end;) {
		double now = seconds_on(CLOCK_MONOTONIC);
		taken += now - last > SHORTEST_GAP && now - last < LONGEST_GAP ? now - last : 0;
		last = now;
	}
	printf("gaps %.4f\n", 100 * taken / seconds);
	return 0;
}
