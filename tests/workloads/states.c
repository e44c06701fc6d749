/* states MODE SECONDS: threads that wake each other, block, or keep starting more threads. */
#include <string.h>
#include <sys/wait.h>

#include "work.h"

static double end;
static int there[2], back[2];

static void *answer(void *unused)
{
	pthread_setname_np(pthread_self(), "answerer");
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		;
	return unused;
}

static void ping_pong(useconds_t rest)
{
	pthread_t thread;
	long rounds = 0;
	if (pipe(there) != 0 || pipe(back) != 0)
		exit(1);
	pthread_create(&thread, NULL, answer, NULL);
	for (char byte = 0; seconds_on(CLOCK_MONOTONIC) < end; rounds++)
		if ((rest && usleep(rest) != 0) || write(there[1], &byte, 1) != 1 ||
		    read(back[0], &byte, 1) != 1)
			exit(1);
	close(there[1]);
	pthread_join(thread, NULL);
	printf("rounds %ld\n", rounds);
}

/* The parent of a vfork sleeps uninterruptibly. */
static void block(double seconds)
{
	struct timespec length = { 0, (long)(seconds * 1e9) };
	if (vfork() == 0) {               // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		nanosleep(&length, NULL); // NOLINT(clang-analyzer-unix.Vfork)
		_exit(0);
	}
	wait(NULL);
	nanosleep(&length, NULL);
}

/* Each thread starts the next, so there is always one being born. */
static void *relay(void *unused)
{
	pthread_t thread;
	pthread_detach(pthread_self());
	usleep(300);
	if (seconds_on(CLOCK_MONOTONIC) < end)
		pthread_create(&thread, NULL, relay, NULL);
	return unused;
}

static void *rest(void *unused)
{
	pause();
	return unused;
}

static void *work_later(void *unused)
{
	pthread_setname_np(pthread_self(), "latecomer");
	burn(0.3);
	return unused;
}

static void churn(void)
{
	pthread_t thread;
	for (int i = 0; i < 300; i++)
		pthread_create(&thread, NULL, rest, NULL);
	for (int i = 0; i < 4; i++)
		pthread_create(&thread, NULL, relay, NULL);
	while (seconds_on(CLOCK_MONOTONIC) < end) {
		pthread_create(&thread, NULL, work_later, NULL);
		pthread_join(thread, NULL);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	end = seconds_on(CLOCK_MONOTONIC) + argument(argc, argv, 2, 1);
	if (strcmp(mode, "block") == 0)
		block(argument(argc, argv, 2, 0.5));
	else if (strcmp(mode, "churn") == 0)
		churn();
	else
		ping_pong(strcmp(mode, "flood") == 0 ? 0 : 10000);
	return 0;
}
