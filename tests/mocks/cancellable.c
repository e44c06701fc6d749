/* A mock of the way in which glibc 2.41 makes a system call. It is built as "libc.so.6". */
#include <sys/syscall.h>
#include <time.h>

/* `alone` is the path of a program with one thread, and `among` that of any other. */
__asm__(".intel_syntax noprefix\n"
	"alone: push rbx; mov rax, [rsp + 16]; syscall; pop rbx; ret\n"
	"inner: mov [rsp + 8], rsp; mov rax, r8; syscall; ret\n"
	"among: push rbx; push 7; push 7; mov r8, [rsp + 32]; call inner; add rsp, 24; ret\n"
	".att_syntax");

typedef long maker(long, long, long, long, long, long, long number);
__attribute__((visibility("hidden"))) maker alone, among;
int nap(int has_threads);

int nap(int has_threads)
{
	struct timespec length = { .tv_nsec = 2000000 };
	return (int)(has_threads ? among((long)&length, 0, 0, 0, 0, 0, SYS_nanosleep)
				 : alone((long)&length, 0, 0, 0, 0, 0, SYS_nanosleep));
}
