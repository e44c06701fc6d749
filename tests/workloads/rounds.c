/*
 * rounds MODE: works until it is ended, and counts its rounds. It first prints its pid. SIGUSR1
 * makes it print the count and the time. SIGUSR2 makes it stall once, for 200 ms.
 *
 *   ping-pong  two threads send one byte back and forth over pipes
 *   lock       three threads take turns with a mutex, and sleep for a moment while they hold it
 *   compute    one thread only computes
 */
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "work.h"

#ifdef MARKED
#include <lanetop/markers.h>
#endif

static atomic_long rounds;
static atomic_bool must_stall;
static int there[2], back[2];
static pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;

/* With MARKED, every other hundred of a ping-pong's rounds is inside a marker. */
static void mark(long round)
{
#ifdef MARKED
	if (round % 200 == 100)
		lanetop_begin("rounds");
	else if (round % 200 == 0)
		lanetop_end();
#else
	(void)round;
#endif
}

KEEP static void stall_once(void)
{
	must_stall = false;
	usleep(200000);
	sink++;
}

KEEP static void *answer(void *unused)
{
	pthread_setname_np(pthread_self(), "answerer");
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		if (must_stall)
			stall_once();
	return unused;
}

KEEP static void *ask(void *unused)
{
	pthread_setname_np(pthread_self(), "asker");
	for (char byte = 0; write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1;)
		mark(++rounds);
	return unused;
}

KEEP static void *take_turns(void *unused)
{
	pthread_setname_np(pthread_self(), "taker");
	for (;; rounds++) {
		pthread_mutex_lock(&turn_lock);
		usleep(1);
		pthread_mutex_unlock(&turn_lock);
		usleep(1);
	}
	return unused;
}

KEEP static void *compute(void *unused)
{
	for (;; rounds++)
		for (unsigned i = 0; i < 10000; i++)
			sink = sink * 31 + i;
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGUSR2);
	if (sigprocmask(SIG_BLOCK, &signals, NULL) != 0 || pipe(there) != 0 || pipe(back) != 0)
		return 1;
	if (strcmp(mode, "ping-pong") == 0) {
		pthread_create(&thread, NULL, answer, NULL);
		pthread_create(&thread, NULL, ask, NULL);
	} else if (strcmp(mode, "lock") == 0) {
		for (int i = 0; i < 3; i++)
			pthread_create(&thread, NULL, take_turns, NULL);
	} else {
		pthread_create(&thread, NULL, compute, NULL);
	}
	printf("%d\n", getpid());
	for (int signal; fflush(stdout) == 0 && sigwait(&signals, &signal) == 0;)
		if (signal == SIGUSR2)
			must_stall = true;
		else
			printf("%ld %.6f\n", (long)rounds, seconds_on(CLOCK_MONOTONIC));
	return 0;
}
