/* opaque SECONDS: spins in a function whose frame only its .debug_frame can describe. */
#include <signal.h>
#include <sys/time.h>

#include "work.h"

/* The frame's base is in a register that no analysis can follow, and the function never returns. */
void opaque(long bytes);
__asm__(".cfi_sections .debug_frame\n.text\n.type opaque, @function\nopaque: .cfi_startproc\n"
	"push %rbx\n.cfi_def_cfa_offset 16\n.cfi_offset rbx, -16\n"
	"mov %rsp, %rbx\nxor %rdi, %rbx\nxor %rdi, %rbx\n.cfi_def_cfa_register rbx\n"
	"sub %rdi, %rsp\nxor %ebp, %ebp\n1: jmp 1b\n.cfi_endproc\n.size opaque, . - opaque");

static KEEP void caller(long bytes)
{
	opaque(bytes);
	sink++;
}

static void finish(int number)
{
	_exit(number != SIGVTALRM);
}

int main(int argc, char **argv)
{
	signal(SIGVTALRM, finish);
	long microseconds = (long)(argument(argc, argv, 1, 0.2) * 1e6);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value = { 0, microseconds } }, NULL);
	caller(256L * argc);
	return sink > 1;
}
