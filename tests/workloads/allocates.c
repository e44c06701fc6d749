/* allocates OWN_SECONDS MALLOC_SECONDS: first works in its own code, and then in the C library. */
#include "work.h"

int main(int argc, char **argv)
{
	static void *volatile blocks[64];
	burn(argument(argc, argv, 1, 0));
	double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + argument(argc, argv, 2, 0.3);
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until)
		for (size_t i = 0; i < 20000; i++) {
			free(blocks[i % 64]);
			blocks[i % 64] = malloc(16 + i % 900);
		}
	return 0;
}
