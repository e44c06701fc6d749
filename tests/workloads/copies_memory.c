/* copies_memory SECONDS: calls memcpy in the main thread, in another thread and in a signal
 * handler. */
#include <signal.h>
#include <string.h>

#include "work.h"

static double seconds;
static char from[1 << 18], to[1 << 18];
static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

static KEEP void copy_blocks(void)
{
	double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until)
		copy(to, from, sizeof(to));
}

static KEEP void *in_thread(void *unused)
{
	copy_blocks();
	return unused;
}

static KEEP void on_signal(int signal)
{
	copy_blocks();
	sink += (unsigned)signal;
}

static KEEP void in_main(void)
{
	copy_blocks();
	sink++;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	seconds = argument(argc, argv, 1, 0.1);
	in_main();
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	return 0;
}
