/* Two threads share each round's work, ten parts to one. The faster spins at the barrier. */
#include <omp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "work.h"

static atomic_int arrivals;

static KEEP void solve(int part)
{
	burn(part ? 0.001 : 0.01);
}

/* Nothing in this name says that it spins. */
static KEEP void meet(int round)
{
	for (arrivals++; arrivals < 2 * round;)
#ifdef __x86_64__
		__builtin_ia32_pause();
#else
		__asm__ volatile("isb");
#endif
}

int main(int argc, char **argv)
{
	bool has_own_barrier = strcmp(argv[argc - 1], "own") == 0;
#pragma omp parallel num_threads(2)
	for (int round = 1; round <= 80; round++) {
		solve(omp_get_thread_num());
		if (has_own_barrier) {
			meet(round);
		} else {
#pragma omp barrier
		}
	}
	return 0;
}
