/* rebuilt: fixed work in three functions. SLOWER multiplies that of the middle one. */
#include "work.h"

#ifndef SLOWER
#define SLOWER 1
#endif

static KEEP void parse(void)
{
	burn(0.050);
}

static KEEP void solve(void)
{
	burn(0.020 * SLOWER);
}

static KEEP void print(void)
{
	burn(0.010);
}

int main(void)
{
	for (int round = 0; round < 10; round++) {
		parse();
		solve();
		print();
	}
	return 0;
}
