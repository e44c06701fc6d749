/* fibers MODE SECONDS: works on a stack that the program has made for itself. */
#include <string.h>
#include <ucontext.h>

#include "work.h"

static double seconds;
static _Alignas(16) void *stack[8192];
#define STACK_TOP (stack + sizeof(stack) / sizeof(stack[0]) - 64)

static KEEP void work(void)
{
	burn(seconds);
}

static KEEP void fiber_main(void)
{
	work();
	sink++;
}

static KEEP void fiber_that_exits(void)
{
	fiber_main();
	exit(0);
}

static void by_makecontext(void)
{
	ucontext_t home;
	ucontext_t fiber;
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	fiber.uc_link = &home;
	makecontext(&fiber, fiber_main, 0);
	swapcontext(&home, &fiber);
}

/*
 * These are the three ways in which libraries start a fiber: from a trampoline that calls it, or by
 * a jump with a return address that is either 0 or that of code which ends the program.
 */
void start_by_trampoline(void **top, void (*function)(void));
void start_by_jump(void **top, void (*function)(void), void (*return_address)(void));
void finish(void);
#define FUNCTION(name, code)                                                                \
	".text\n.p2align 4\n.globl " #name "\n.type " #name ", %function\n" #name ": " code \
	"\n.size " #name ", . - " #name "\n"
#if defined(__x86_64__)
__asm__(FUNCTION(start_by_trampoline, "mov %rdi, %rsp; jmp trampoline")
		FUNCTION(trampoline, "call *%rsi; ud2")
			FUNCTION(start_by_jump, "mov %rdi, %rsp; push %rdx; jmp *%rsi")
				FUNCTION(finish, "xor %edi, %edi; call _exit@PLT; hlt"));
#elif defined(__aarch64__)
__asm__(FUNCTION(start_by_trampoline, "mov sp, x0; b trampoline")
		FUNCTION(trampoline, "blr x1; brk 0")
			FUNCTION(start_by_jump, "mov sp, x0; mov x30, x2; mov x16, x1; br x16")
				FUNCTION(finish, "mov x0, 0; bl _exit; brk 0"));
#endif

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	seconds = argument(argc, argv, 2, 0.2);
	if (strcmp(mode, "makecontext") == 0)
		by_makecontext();
#if defined(__x86_64__) || defined(__aarch64__)
	else if (strcmp(mode, "trampoline") == 0)
		start_by_trampoline(STACK_TOP, fiber_that_exits);
	else if (strcmp(mode, "planted") == 0)
		start_by_jump(STACK_TOP, fiber_main, finish);
	else if (strcmp(mode, "zero") == 0)
		start_by_jump(STACK_TOP, fiber_that_exits, NULL);
	else if (strcmp(mode, "rubbish") == 0)
		start_by_jump(STACK_TOP, fiber_that_exits, (void (*)(void))0x1234);
#endif
	return 0;
}
