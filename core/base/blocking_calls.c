/* The table of the system calls that block, and their numbers in 32-bit programs. */
#include "base/blocking_calls.h"

#define EPOLL_PWAIT2 441 /* older kernel headers lack this call */

#define ON_FD(name) [SYS_##name] = { IO, true, #name }
#define CALL(kind, name) [SYS_##name] = { kind, false, #name }

static const struct known_call known_calls[] = {
	ON_FD(read),
	ON_FD(write),
	ON_FD(pread64),
	ON_FD(pwrite64),
	ON_FD(readv),
	ON_FD(writev),
	ON_FD(preadv),
	ON_FD(pwritev),
	ON_FD(preadv2),
	ON_FD(pwritev2),
	ON_FD(fsync),
	ON_FD(fdatasync),
	ON_FD(sync_file_range),
	ON_FD(syncfs),
	ON_FD(fallocate),
	ON_FD(ftruncate),
	[SYS_flock] = { FILE_LOCK, true, "flock" },
	ON_FD(fcntl),
	ON_FD(ioctl),
	ON_FD(getdents64),
	ON_FD(sendto),
	ON_FD(recvfrom),
	ON_FD(sendmsg),
	ON_FD(recvmsg),
	ON_FD(sendmmsg),
	ON_FD(recvmmsg),
	ON_FD(accept),
	ON_FD(accept4),
	ON_FD(connect),
	ON_FD(sendfile),
	ON_FD(splice),
	ON_FD(tee),
	ON_FD(copy_file_range),
	ON_FD(mq_timedsend),
	ON_FD(mq_timedreceive),
	CALL(IO, openat),
	CALL(IO, close),
	CALL(IO, newfstatat),
	CALL(IO, statx),
	CALL(IO, renameat),
	CALL(IO, renameat2),
	CALL(IO, mkdirat),
	CALL(IO, unlinkat),
	CALL(IO, sync),
	CALL(IO, msync),
	CALL(IO, io_getevents),
	CALL(IO, io_submit),
	CALL(IO, io_uring_enter),
	CALL(POLL, ppoll),
	CALL(POLL, pselect6),
	CALL(POLL, epoll_pwait),
	[EPOLL_PWAIT2] = { POLL, false, "epoll_pwait2" },
	[FUTEX_WAITV] = { POLL, false, "futex_waitv" },
	CALL(SLEEP, nanosleep),
	CALL(SLEEP, clock_nanosleep),
	CALL(SLEEP, rt_sigsuspend),
	CALL(SLEEP, rt_sigtimedwait),
	CALL(JOIN, wait4),
	CALL(JOIN, waitid),
	CALL(SEMAPHORE, semop),
	CALL(SEMAPHORE, semtimedop),
	CALL(OTHER, clone),
	/* Its flags lie in memory. Of its uses, only vfork waits for long. */
	CALL(JOIN, clone3),
	CALL(OTHER, execve),
	CALL(OTHER, mmap),
	CALL(OTHER, munmap),
	CALL(OTHER, mprotect),
	CALL(OTHER, madvise),
	CALL(OTHER, brk),
	CALL(OTHER, msgrcv),
	CALL(OTHER, msgsnd),
	CALL(OTHER, sched_setaffinity),
#ifdef SYS_open /* arm64 has only the newer replacements of these calls */
	CALL(IO, open),
	CALL(IO, stat),
	CALL(IO, rename),
	CALL(IO, unlink),
	CALL(IO, mkdir),
	CALL(POLL, poll),
	CALL(POLL, select),
	CALL(POLL, epoll_wait),
	CALL(SLEEP, pause),
	CALL(JOIN, vfork),
#endif
};

struct known_call blocking_call(int32_t number)
{
	return (size_t)number < COUNT_OF(known_calls) ? known_calls[number]
						      : (struct known_call){ 0 };
}

int32_t blocking_call_of_32_bits(int32_t number)
{
	static const struct {
		int32_t theirs, ours;
	} numbers[] = {
		/* The older calls and the newest have the same numbers on 32-bit x86 and ARM. */
		{ 3, SYS_read },
		{ 4, SYS_write },
		{ 54, SYS_ioctl },
		{ 114, SYS_wait4 },
		{ 118, SYS_fsync },
		{ 143, SYS_flock },
		{ 145, SYS_readv },
		{ 146, SYS_writev },
		{ 148, SYS_fdatasync },
		{ 162, SYS_nanosleep },
		{ 168, SYS_ppoll },
		{ 177, SYS_rt_sigtimedwait },
		{ 180, SYS_pread64 },
		{ 181, SYS_pwrite64 },
		{ 221, SYS_fcntl },
		{ 240, SYS_futex },
		{ 407, SYS_clock_nanosleep },
		{ 413, SYS_pselect6 },
		{ 414, SYS_ppoll },
		{ 422, SYS_futex },
		{ 426, SYS_io_uring_enter },
#ifdef __aarch64__
		{ 252, SYS_epoll_pwait },
		{ 265, SYS_clock_nanosleep },
		{ 283, SYS_connect },
		{ 290, SYS_sendto },
		{ 291, SYS_recvfrom },
		{ 292, SYS_recvfrom },
		{ 296, SYS_sendmsg },
		{ 297, SYS_recvmsg },
		{ 322, SYS_openat },
		{ 335, SYS_pselect6 },
		{ 336, SYS_ppoll },
		{ 346, SYS_epoll_pwait },
		{ 366, SYS_accept4 },
#else
		{ 256, SYS_epoll_pwait },
		{ 267, SYS_clock_nanosleep },
		{ 295, SYS_openat },
		{ 308, SYS_pselect6 },
		{ 309, SYS_ppoll },
		{ 319, SYS_epoll_pwait },
		{ 362, SYS_connect },
		{ 364, SYS_accept4 },
		{ 369, SYS_sendto },
		{ 370, SYS_sendmsg },
		{ 371, SYS_recvfrom },
		{ 372, SYS_recvmsg },
#endif
	};
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (numbers[i].theirs == number)
			return numbers[i].ours;
	return -1;
}
