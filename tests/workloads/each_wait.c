/* each_wait SECONDS: threads that wait again and again, each named after its kind of wait. */
#include <poll.h>

#include "work.h"

#define PERIOD_MS 50

static pthread_mutex_t held_mu = PTHREAD_MUTEX_INITIALIZER;
static int ends[2], silent[2];

static KEEP void *wait_as(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (char kind = *(char *)name, byte;; usleep(100))
		if (kind == 'm' && !pthread_mutex_lock(&held_mu))
			pthread_mutex_unlock(&held_mu);
		else if (kind == 'i')
			sink += read(ends[0], &byte, 1);
		else if (kind == 'p')
			poll(&(struct pollfd){ silent[0], POLLIN, 0 }, 1, PERIOD_MS);
		else
			usleep(PERIOD_MS * 1000);
	return NULL;
}

int main(int argc, char **argv)
{
	char *names[] = { "mutex", "io", "poll", "sleep" };
	if (pipe(ends) || pipe(silent))
		return 1;
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++)
		pthread_create(&(pthread_t){ 0 }, NULL, wait_as, names[i]);
	for (int turn = 0; turn < argument(argc, argv, 1, 1) * 1000 / PERIOD_MS; turn++) {
		pthread_mutex_lock(&held_mu);
		usleep(PERIOD_MS * 1000);
		pthread_mutex_unlock(&held_mu);
		sink += write(ends[1], "x", 1);
		usleep(2000);
	}
	return 0;
}
