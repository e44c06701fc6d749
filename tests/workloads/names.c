/* names SECONDS NAME...: a busy thread with each name. The tests rename `renamed` in the binary. */
#include "work.h"

static double seconds;

static KEEP void renamed(void)
{
	burn(seconds);
}

static void *run(void *name)
{
	pthread_setname_np(pthread_self(), name);
	renamed();
	sink++;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[16];
	seconds = argument(argc, argv, 1, 1);
	for (int i = 2; i < argc && i < 16; i++)
		pthread_create(&threads[i], NULL, run, argv[i]);
	for (int i = 2; i < argc && i < 16; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
