/* The C half of main.go. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

void callBack(int side, int levels); /* main.go exports this. */

#define SEPARATE __attribute__((noipa))
/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("")

/* Optimised code uses the frame pointer, and the register of Go's goroutine, like any others. */
#ifdef __x86_64__
#define CLOBBER() __asm__ volatile("xor %%ebp, %%ebp; xor %%r14d, %%r14d" ::: "rbp", "r14")
#else
#define CLOBBER() __asm__ volatile("mov x28, xzr" ::: "x28")
#endif

#define SIDE(side, number)                     \
	SEPARATE void keep_##side(void)        \
	{                                      \
		for (int i = 0; i < 5000; i++) \
			STAY();                \
	}                                      \
	SEPARATE void clobber_##side(void)     \
	{                                      \
		for (int i = 0; i < 5000; i++) \
			CLOBBER();             \
		getppid();                     \
		STAY();                        \
	}                                      \
	SEPARATE void relay_##side(int levels) \
	{                                      \
		callBack(number, levels);      \
		STAY();                        \
	}

SIDE(left, 0)
SIDE(right, 1)

void work(int side, int clobbers)
{
	void (*const leaves[][2])(void) = { { keep_left, keep_right },
					    { clobber_left, clobber_right } };
	leaves[clobbers][side]();
	STAY();
}

/* Puts between 1K and 28K of stack between Go and the work, a different amount in each call. */
void work_deep(int side)
{
	static int calls;
	char filler[1024 + calls++ % 109 * 256];
	__asm__ volatile("" : : "r"(filler));
	work(side, 1);
	STAY();
}

void relay(int side, int levels)
{
	(side ? relay_right : relay_left)(levels);
	STAY();
}

static void *in_c_thread(void *seconds)
{
	while (clock() < *(double *)seconds * CLOCKS_PER_SEC)
		for (int i = 0; i < 200; i++)
			(i % 2 ? relay_right : relay_left)(1);
	return NULL;
}

void start_thread(double seconds)
{
	pthread_t thread;
	pthread_create(&thread, NULL, in_c_thread, &seconds);
	pthread_join(thread, NULL);
}
