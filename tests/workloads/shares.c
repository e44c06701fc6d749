/* shares SECONDS: spends 60, 30 and 10% of its CPU time in three functions. */
#include "work.h"

static KEEP void sixty(void)
{
	burn(0.060);
}

static KEEP void thirty(void)
{
	burn(0.030);
}

static KEEP void ten(void)
{
	burn(0.010);
}

static KEEP void round_of_work(void)
{
	sixty();
	thirty();
	ten();
	sink++;
}

int main(int argc, char **argv)
{
	for (int round = 0; round < (int)(argument(argc, argv, 1, 1) * 10 + 0.5); round++)
		round_of_work();
	return 0;
}
