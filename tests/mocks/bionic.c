/*
 * A mock of Android's C library, built as libc.so. Its functions have bionic's names and make
 * bionic's futex calls. Each waits once, until its futex word changes and it is woken.
 */
#include <linux/futex.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#define KEEP __attribute__((noinline, noipa))
#define FUNCTION(name, symbol, body)                \
	int name(uint32_t *object) __asm__(symbol); \
	KEEP int name(uint32_t *object)             \
	{                                           \
		return (body) != 0;                 \
	}

#ifdef __aarch64__
#define ENTER                                                                                      \
	"mov x8, x0; mov x0, x1; mov x1, x2; mov x2, x3; mov x3, x4; mov x4, x5; mov x5, x6; svc " \
	"0"
#else
#define ENTER                                                                             \
	"mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx; mov %r8, %r10; " \
	"mov %r9, %r8; mov 8(%rsp), %r9; syscall"
#endif
long syscall(long number, ...);
__asm__(".text; .globl syscall; .type syscall, %function; syscall: .cfi_startproc; " ENTER
	"; ret; .cfi_endproc; .size syscall, . - syscall");

FUNCTION(wait_ex, "_Z15__futex_wait_exPVvbibPK8timespec",
	 syscall(SYS_futex, object, FUTEX_WAIT_BITSET_PRIVATE, *object, NULL, NULL,
		 FUTEX_BITSET_MATCH_ANY))
FUNCTION(mutex_slowly, "_ZN5NonPIL20MutexLockWithTimeoutEP24pthread_mutex_internal_tbPK8timespec",
	 wait_ex(object))
FUNCTION(condition, "pthread_cond_wait", wait_ex(object))
FUNCTION(semaphore, "sem_wait", wait_ex(object))
FUNCTION(reader, "_ZL28__pthread_rwlock_timedrdlockP25pthread_rwlock_internal_tbPK8timespec",
	 wait_ex(object + 7))
FUNCTION(writer, "_ZL28__pthread_rwlock_timedwrlockP25pthread_rwlock_internal_tbPK8timespec",
	 wait_ex(object + 8))
FUNCTION(join, "pthread_join", syscall(SYS_futex, object, FUTEX_WAIT, *object, NULL, NULL, 0))
