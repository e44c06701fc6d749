/* The ptrace calls of one stop, and the layout of the registers on each architecture. */
#include "ptrace_stop.h"

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

int ptrace_stop_begin(int32_t tid)
{
	if (ptrace(PTRACE_SEIZE, tid, 0, 0) != 0)
		return -errno;
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	return 0;
}

#ifdef __aarch64__
/* For a 32-bit process, the kernel fills the buffer with fewer registers of 32 bits each. */
static void take_registers(const struct user_regs_struct *r, bool is_32_bit,
			   struct lanetop_unwind_input *input)
{
	enum {
		SP = 13,
		PC = 15
	};
	uint32_t narrow[PC + 1];
	memcpy(narrow, r, sizeof(narrow));
	for (int i = 0; i < (is_32_bit ? PC : 31); i++) {
		input->registers[i] = is_32_bit ? narrow[i] : r->regs[i];
		input->known |= (uint64_t)1 << i;
	}
	input->pc = is_32_bit ? narrow[PC] : r->pc;
	input->sp = is_32_bit ? narrow[SP] : r->sp;
}
#else
static void take_registers(const struct user_regs_struct *r, bool is_32_bit,
			   struct lanetop_unwind_input *input)
{
	enum {
		EBX,
		ECX,
		EDX,
		ESI,
		EDI,
		EBP,
		EAX,
		EIP = 12,
		ESP = 15
	};
	uint32_t narrow[ESP + 1];
	memcpy(narrow, r, sizeof(narrow));
	/* Both lists are in the order of DWARF's numbers. */
	const uint64_t of_64_bits[] = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
					r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
					r->r12, r->r13, r->r14, r->r15 };
	const uint64_t of_32_bits[COUNT_OF(of_64_bits)] = { narrow[EAX], narrow[ECX], narrow[EDX],
							    narrow[EBX], narrow[ESP], narrow[EBP],
							    narrow[ESI], narrow[EDI] };
	memcpy(input->registers, is_32_bit ? of_32_bits : of_64_bits, sizeof(of_64_bits));
	input->known = is_32_bit ? 0xff : 0xffff;
	input->pc = is_32_bit ? narrow[EIP] : r->rip;
	input->sp = is_32_bit ? narrow[ESP] : r->rsp;
}
#endif

static int copy_state(int32_t tid, struct lanetop_unwind_input *input, char *stack)
{
	struct user_regs_struct registers = { 0 };
	struct iovec set = { &registers, sizeof(registers) };
	if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &set) != 0)
		return -errno;
	input->known = 0;
	take_registers(&registers, set.iov_len < sizeof(registers), input);
	input->memory_bytes = inspect_copy_stack(tid, input->sp, stack, INSPECT_MOST_STACK_BYTES);
	return 0;
}

int ptrace_stop_finish(const struct lanetop_host *host, int32_t pid, int32_t tid, bool is_our_child,
		       struct lanetop_unwind_input *input, char *stack)
{
	siginfo_t info = { 0 };
	if (waitid(P_PID, (id_t)tid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
		return -ESRCH;
	if (!info.si_pid)
		return -EAGAIN;
	/*
	 * The real parent learns of an exit only after the tracer has waited for it. If we are the
	 * real parent, the exit is left for lanetop's own wait.
	 */
	if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED) {
		if (!is_our_child)
			waitid(P_PID, (id_t)tid, &info, WEXITED | WNOHANG | __WALL);
		return -ESRCH;
	}
	int err = copy_state(tid, input, stack);
	const struct lanetop_stacks *stacks = host->extension(host, LANETOP_EXTENSION_STACKS);
	input->memory = stack;
	input->observation = err ? NULL : stacks->observe(host, pid, tid, input);
	/* If a signal stopped the thread before our interrupt did, the signal must be passed on. */
	long signal = info.si_status >> 8 ? 0 : info.si_status;
	/* A detach fails only if the thread is being killed. Its exit must then be waited for. */
	return ptrace(PTRACE_DETACH, tid, 0, signal) == 0 ? err : -EAGAIN;
}
