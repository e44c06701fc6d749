/*
 * small_calls SECONDS: calls functions so short that most samples fall in their prologues and
 * epilogues.
 */
#include "work.h"

static KEEP unsigned leaf(unsigned value)
{
	return value * 31 + sink;
}

static unsigned (*volatile to_leaf)(unsigned) = leaf;

static KEEP unsigned direct(unsigned value)
{
	volatile unsigned kept[4];
	kept[1] = to_leaf(value);
	return kept[1] + value;
}

static KEEP unsigned by_pointer(unsigned value)
{
	volatile unsigned kept[6];
	kept[2] = direct(value);
	for (int i = 0; i < 3; i++)
		kept[2] += value;
	return kept[2];
}

static unsigned (*volatile pointer)(unsigned) = by_pointer;

static KEEP void outer(void)
{
	for (unsigned i = 0; i < 50000; i++)
		sink += pointer(i);
}

int main(int argc, char **argv)
{
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < argument(argc, argv, 1, 1))
		outer();
	return 0;
}
