/*
 * touch MEGABYTES: one function touches new memory, one makes system calls, and one only computes.
 */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "work.h"

static KEEP void fill_new_memory(size_t size_bytes)
{
	volatile char *memory =
		mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)memory, size_bytes, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size_bytes; at += (size_t)getpagesize())
		memory[at] = 1;
	munmap((void *)memory, size_bytes);
}

static KEEP void ask_for_parent(void)
{
	for (int i = 0; i < 50; i++)
		sink += (unsigned)syscall(SYS_getppid);
}

static KEEP void compute(void)
{
	burn(0.02);
}

int main(int argc, char **argv)
{
	for (int round = 0; round < 10; round++) {
		fill_new_memory((size_t)(argument(argc, argv, 1, 40) * (1 << 20) / 10));
		ask_for_parent();
		compute();
		for (int i = 0; i < 20; i++)
			usleep(100);
	}
	return 0;
}
