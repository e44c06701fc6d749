/*
 * copied HOW SECONDS: copies or moves its own code, prints a line, and runs the copy. The code has
 * no frame pointers, so its stacks are whole only with its unwind table.
 */
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "work.h"

#define PAGE_BYTES 65536 /* the largest that any kernel has */
#define ALL (PROT_READ | PROT_WRITE | PROT_EXEC)
#define IN(name) KEEP __attribute__((section(#name), noclone))

typedef unsigned work(unsigned value, unsigned count);
extern const char __executable_start[], __start_large[], __stop_large[], __start_one[],
	__stop_one[], __start_two[], __stop_two[], __start_twins[];
static double seconds;

#define MIX(factor)                                          \
	for (unsigned i = 0; i < count; i++)                 \
		value = value * (factor) + (i ^ value >> 7); \
	return value

static IN(one) unsigned small_one(unsigned value, unsigned count)
{
	MIX(1021);
}

static IN(two) unsigned small_two(unsigned value, unsigned count)
{
	MIX(2039);
}

static IN(twins) unsigned twin_one(unsigned value, unsigned count)
{
	MIX(4093);
}

static IN(twins) unsigned twin_two(unsigned value, unsigned count)
{
	MIX(4093);
}

static IN(large) unsigned inner(unsigned value, unsigned count)
{
	MIX(8191);
}

static IN(large) unsigned outer(unsigned value, unsigned count)
{
	volatile unsigned values[40];
	values[count % 40] = inner(value, count);
	return values[count % 40];
}

/* This fills the section with 256K of bytes that do not repeat, and ends it on a page. */
__asm__(".pushsection large, \"ax\"\n.subsection 1\n.set word, 1\n.rept 65536\n"
	".set word, (word * 1103515245 + 12345) & 0xffffffff\n.long word\n.endr\n"
	".balign 65536\n.popsection");

static KEEP void run(const void *code)
{
	double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	dprintf(STDOUT_FILENO, "ready\n");
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until)
		sink = ((work *)code)(sink, 300000);
}

static char *map(const void *at, size_t size_bytes, int fd, off_t offset)
{
	int flags = (at ? MAP_FIXED : 0) | MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0);
	char *memory = mmap((void *)at, size_bytes, ALL, flags, fd, offset);
	if (memory == MAP_FAILED)
		exit(1);
	return memory;
}

static char *copy(char *to, const void *from, size_t size_bytes)
{
	memcpy(to, from, size_bytes);
	__builtin___clear_cache(to, to + size_bytes);
	return to;
}

static int file_with(const void *bytes, size_t size_bytes)
{
	int fd = memfd_create("huge", 0);
	if (write(fd, bytes, size_bytes) != (ssize_t)size_bytes)
		exit(1);
	return fd;
}

/* Returns where the section `large` can be run afterwards. */
static const char *move_large(const char *how)
{
	const char *start = __start_large;
	size_t size_bytes = (size_t)(__stop_large - start);
	size_t offset = (size_t)(start - __executable_start);
	char *spare = map(NULL, size_bytes + PAGE_BYTES, -1, 0);
	if (strcmp(how, "in-place") == 0) {
		copy(spare, start, size_bytes);
		return copy(map(start, size_bytes, -1, 0), spare, size_bytes);
	}
	if (strcmp(how, "memfd") == 0)
		return map(start, size_bytes, file_with(start, size_bytes), 0);
	if (strcmp(how, "memfd-with-header") == 0)
		return map(__executable_start, offset + size_bytes,
			   file_with(__executable_start, offset + size_bytes), 0) +
		       offset;
	if (strcmp(how, "mapped-twice") == 0)
		return map(NULL, size_bytes, open("/proc/self/exe", O_RDONLY), (off_t)offset);
	if (strcmp(how, "mremap") == 0)
		return mremap((void *)start, size_bytes, size_bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
			      (void *)0x20000000);
	if (strcmp(how, "mremap-over-memory") == 0)
		return mremap((void *)start, size_bytes, size_bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
			      spare);
	return copy(spare + (strcmp(how, "unaligned") == 0 ? 4 : 64), start, size_bytes);
}

int main(int argc, char **argv)
{
	const char *how = argv[1];
	size_t size_bytes = (size_t)(__stop_one - __start_one);
	seconds = argument(argc, argv, 2, 0.3);
	if (strcmp(how, "function") == 0) {
		run(copy(map(NULL, PAGE_BYTES, -1, 0), small_one, size_bytes));
	} else if (strcmp(how, "replaced") == 0) {
		char *memory = map(NULL, PAGE_BYTES, -1, 0);
		run(copy(memory, small_one, size_bytes));
		run(copy(memory, small_two, (size_t)(__stop_two - __start_two)));
	} else if (strcmp(how, "twin") == 0) {
		run(copy(map(NULL, PAGE_BYTES, -1, 0), __start_twins, size_bytes));
	} else if (strcmp(how, "patched") == 0) {
		char *memory = copy(map(NULL, PAGE_BYTES, -1, 0), small_one, size_bytes);
		/* The factor is a constant in an instruction. On x86-64 it is four plain bytes. */
		char *factor = memmem(memory, size_bytes, &(uint32_t){ 1021 }, sizeof(uint32_t));
		factor[0] ^= 2;
		run(memory);
	} else {
		run(move_large(how) + ((const char *)outer - __start_large));
	}
	return 0;
}
