/*
 * assembly SECONDS: calls routines in hand-written assembly through a pointer, as a codec does.
 * They have no unwind entry, or a wrong one. Each gets the same number of turns of a loop.
 */
#include "work.h"

#define BEGIN(name) ".text\n.p2align 4\n.type " #name ", %function\n" #name ":\n"
#define END(name) ".size " #name ", . - " #name "\n"
#define ROUTINE(name, code)    \
	void name(long turns); \
	__asm__(BEGIN(name) code "\n" END(name))

static KEEP void in_c(long turns)
{
	while (turns--)
		__asm__ volatile("");
}

#if defined(__x86_64__)
#define LOOP "1: dec %rdi; jnz 1b;"
ROUTINE(pushes, "push %rbx; push %rbp; sub $0x108, %rsp; mov %rdi, %rbp;" LOOP
		"add $0x108, %rsp; pop %rbp; pop %rbx; ret");
ROUTINE(realigns,
	"push %rbx; mov %rsp, %rax; and $-64, %rsp; sub $0x80, %rsp;"
	"mov %rax, 0x78(%rsp); xor %eax, %eax;" LOOP "mov 0x78(%rsp), %rsp; pop %rbx; ret");
ROUTINE(moves_sp, "mov %rsp, %r11; sub %rdi, %rsp; add %rdi, %rsp; sub $0x40, %rsp; and $-32, %rsp;"
		  "call inner; mov %r11, %rsp; ret");
ROUTINE(inner, LOOP "ret");
ROUTINE(frameless, "call inner; ret");
ROUTINE(calls_c, "push %rbp; push %r12; push %r13; xor %ebp, %ebp; call in_c;"
		 "pop %r13; pop %r12; pop %rbp; ret");
/* No path from the loop to the return can be seen, since both jumps are computed. */
ROUTINE(switches, "push %rbx; sub $0x20, %rsp; lea 1f(%rip), %rax; lea 2f(%rip), %rbx; jmp *%rax;"
		  "1: dec %rdi; cmovz %rbx, %rax; jmp *%rax; 2: add $0x20, %rsp; pop %rbx; ret");
/* The entry says that the routine makes no frame, as in OpenBLAS. */
ROUTINE(wrong_table, ".cfi_startproc; push %rbx; sub $0x30, %rsp;" LOOP
		     "add $0x30, %rsp; pop %rbx; ret; .cfi_endproc");
/* The entry points below the stack pointer, which no copy has, as in OpenSSL's SHA-2. */
ROUTINE(slides, ".cfi_startproc; mov %rsp, %rax; sub $0x400, %rsp; and $-64, %rsp;"
		"mov %rax, (%rsp); mov %rdi, %rsi; shr $2, %rsi; mov $4, %ecx;"
		".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8;"
		"2: mov %rsi, %rdi; push $0; push $0;" LOOP
		"dec %ecx; jnz 2b; mov 0x40(%rsp), %rsp; ret; .cfi_endproc");
#define MORE_ROUTINES frameless, slides,
#elif defined(__aarch64__)
#define LOOP "1: subs x0, x0, 1; b.ne 1b;"
ROUTINE(pushes, "stp x19, x30, [sp, -16]!; mov x12, 5000 + 8; sub sp, sp, x12; mov x30, x0;" LOOP
		"mov x12, 5000 + 8; add sp, sp, x12; ldp x19, x30, [sp], 16; ret");
ROUTINE(realigns, "str x30, [sp, -16]!; mov x9, sp; sub x10, x9, 256; and sp, x10, -64;"
		  "str x9, [sp, 8]; mov x9, 0; mov x30, 0;" LOOP
		  "ldr x9, [sp, 8]; mov sp, x9; ldr x30, [sp], 16; ret");
/* The return address waits in another register, as in dav1d. */
ROUTINE(moves_sp, "mov x15, x30; mov x14, sp; sub x10, x14, 64; and sp, x10, -32; bl inner;"
		  "mov sp, x14; ret x15");
ROUTINE(inner, LOOP "ret");
ROUTINE(calls_c, "stp x19, x30, [sp, -32]!; str x29, [sp, 16]; mov x29, 0; bl in_c;"
		 "ldr x29, [sp, 16]; ldp x19, x30, [sp], 32; ret");
ROUTINE(switches, "str x30, [sp, -32]!; adr x1, 1f; adr x30, 2f; br x1;"
		  "1: subs x0, x0, 1; csel x1, x30, x1, eq; br x1; 2: ldr x30, [sp], 32; ret");
ROUTINE(wrong_table, ".cfi_startproc; str x30, [sp, -48]!; mov x30, 0;" LOOP
		     "ldr x30, [sp], 48; ret; .cfi_endproc");
#define MORE_ROUTINES
#endif

void (*volatile routines[])(long) = { pushes,   realigns,    moves_sp,     calls_c,
				      switches, wrong_table, MORE_ROUTINES };

/* Leaves return addresses where the next routine's frame will be, to mislead an unwinder. */
static KEEP void litter(int depth)
{
	if (depth)
		litter(depth - 1);
	sink++;
}

static KEEP void encode(void)
{
	for (size_t i = 0; i < sizeof(routines) / sizeof(routines[0]); i++) {
		litter(80);
		routines[i](400000);
	}
}

/* The kernel's copy of a stack ends at a page that was never touched, as in the frame of `pushes`.
 */
static KEEP void touch_stack(void)
{
	volatile char room[16384];
	for (size_t i = 0; i < sizeof(room); i += 512)
		room[i] = 0;
}

int main(int argc, char **argv)
{
	touch_stack();
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < argument(argc, argv, 1, 0.5))
		encode();
	return 0;
}
