/*
 * two_callers SHALLOW_SECONDS DEEP_SECONDS: first works near the root of its stack. Then two
 * callers take turns to call the same recursion, and each has its own function run at the bottom.
 */
#include "work.h"

#define DEPTH 300

static KEEP void for_left(void)
{
	burn(0.002);
}

static KEEP void for_right(void)
{
	burn(0.0021);
}

static KEEP void descend(int depth, void (*bottom)(void))
{
	volatile char frame[32] = { 0 };
	if (depth)
		descend(depth - 1, bottom);
	else
		bottom();
	sink += (unsigned)frame[0];
}

static KEEP void left(void)
{
	descend(DEPTH, for_left);
	sink++;
}

static KEEP void right(void)
{
	descend(DEPTH, for_right);
	sink += 2;
}

int main(int argc, char **argv)
{
	burn(argument(argc, argv, 1, 0));
	double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + argument(argc, argv, 2, 0.3);
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until) {
		left();
		right();
	}
	return 0;
}
