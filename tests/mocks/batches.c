/*
 * Mocks KGSL's tracepoints with those of three system calls, which fail and do nothing: tee stands
 * for "queued", vmsplice for "submitted" and splice for "retired". The calls' arguments are the
 * tracepoints' fields. Context 5 runs batches of 2 ms, and after every fourth one, context 9 runs a
 * batch of 7 ms.
 */
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TICKS_A_MS 19200

static int64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void run_batch(int64_t context, int ms)
{
	int64_t start_ns = now_ns();
	int64_t ticks = start_ns / 10000 * 192 + 123456789;
	syscall(SYS_tee, context, -1, 0, -1);
	syscall(SYS_vmsplice, context, ticks, 0, -1);
	printf("batch %d %ld\n", ms, start_ns);
	usleep((useconds_t)(ms + 5) * 1000);
	syscall(SYS_splice, context, 0, ticks, ticks + (int64_t)ms * TICKS_A_MS, 0, 0);
}

int main(void)
{
	for (int i = 1; i <= 40; i++) {
		run_batch(5, 2);
		if (i % 4 == 0)
			run_batch(9, 7);
	}
	syscall(SYS_splice, 5, 0, 5000, 10, 0, 0);
	return 0;
}
