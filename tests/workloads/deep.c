/* deep DEPTH SECONDS: works at the bottom of a recursion. */
#include "work.h"

static double seconds;

static KEEP void bottom(void)
{
	burn(seconds);
}

static KEEP void descend(int depth)
{
	volatile char frame[32] = { 0 };
	if (depth)
		descend(depth - 1);
	else
		bottom();
	sink += (unsigned)frame[0];
}

int main(int argc, char **argv)
{
	seconds = argument(argc, argv, 2, 0.3);
	descend((int)argument(argc, argv, 1, 100));
	return 0;
}
