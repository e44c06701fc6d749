/*
 * contend KIND HOLD_US SECONDS [THREADS]: threads take turns at a lock. The thread "long" holds it
 * for HOLD_US, and the threads "short" for a tenth of that. Each logs its waits and holds. The
 * program prints the total wait, and the percentage of it during which "long" held the lock.
 */
#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>

#include "work.h"

#define MOST_THREADS 5
#define MOST_TURNS 100000

static pthread_mutex_t queue_mu = PTHREAD_MUTEX_INITIALIZER, *mutex = &queue_mu;
static pthread_rwlock_t table_rw = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int raw_word;
static char kind;
static double end, hold;

static struct log {
	int count;
	struct turn {
		double asked, got, left;
	} turns[MOST_TURNS];
} logs[MOST_THREADS];

INLINE double now(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}

INLINE void take_turn(struct log *log, double length)
{
	struct turn *turn = &log->turns[log->count++];
	turn->asked = now();
	if (kind == 'r')
		(log == logs ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&table_rw);
	else if (kind != 'f')
		pthread_mutex_lock(mutex);
	else if (!atomic_compare_exchange_strong(&raw_word, &(int){ 0 }, 1))
		while (atomic_exchange(&raw_word, 2))
			syscall(SYS_futex, &raw_word, FUTEX_WAIT_PRIVATE, 2, NULL, NULL, 0);
	turn->got = now();
	while (now() < turn->got + length)
		;
	turn->left = now();
	if (kind == 'r')
		pthread_rwlock_unlock(&table_rw);
	else if (kind != 'f')
		pthread_mutex_unlock(mutex);
	else if (atomic_exchange(&raw_word, 0) == 2)
		syscall(SYS_futex, &raw_word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
	usleep((useconds_t)(hold * 1e6 / 4));
}

static KEEP void *rebalance(void *log)
{
	pthread_setname_np(pthread_self(), "long");
	while (now() < end && ((struct log *)log)->count < MOST_TURNS)
		take_turn(log, hold);
	return NULL;
}

static KEEP void *pop_job(void *log)
{
	pthread_setname_np(pthread_self(), "short");
	while (now() < end && ((struct log *)log)->count < MOST_TURNS)
		take_turn(log, hold / 10);
	return NULL;
}

static double blame(const struct log *holder, const struct log *waiter)
{
	double sum = 0;
	for (int h = 0, w = 0; holder != waiter && h < holder->count && w < waiter->count;) {
		const struct turn *held = &holder->turns[h];
		const struct turn *waited = &waiter->turns[w];
		double from = held->got > waited->asked ? held->got : waited->asked;
		double to = held->left < waited->got ? held->left : waited->got;
		sum += to > from ? to - from : 0;
		++*(held->left < waited->got ? &h : &w);
	}
	return sum;
}

int main(int argc, char **argv)
{
	pthread_t threads[MOST_THREADS];
	int count = (int)argument(argc, argv, 4, 3);
	count = count < MOST_THREADS ? count : MOST_THREADS;
	kind = (char)(argc > 1 ? argv[1][0] : 'm');
	hold = argument(argc, argv, 2, 2000) / 1e6;
	if (kind == 'h')
		mutex = calloc(1, sizeof(queue_mu));
	memset(logs, 0, sizeof(logs)); /* Page faults must not count as waiting. */
	end = now() + argument(argc, argv, 3, 1);
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, i ? pop_job : rebalance, &logs[i]);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);

	double waited = 0;
	double blamed[2] = { 0 };
	for (int i = 0; i < count; i++) {
		for (int turn = 0; turn < logs[i].count; turn++)
			waited += logs[i].turns[turn].got - logs[i].turns[turn].asked;
		for (int other = 0; other < count; other++)
			blamed[i > 0] += blame(&logs[i], &logs[other]);
	}
	printf("truth %.0f %.1f\n", waited * 1e9, 100 * blamed[0] / (blamed[0] + blamed[1]));
	return 0;
}
