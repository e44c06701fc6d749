/*
 * generated SECONDS [WORD...]: a JIT that writes jit-PID.dump in the current folder. Its functions
 * `first`, `second` and `third` run one after the other at one address, and `second` runs again
 * after it has moved. Each of those four turns takes SECONDS of CPU time. The words are:
 *
 *   buffered  never flush the file
 *   counter   take the times from the processor's counter
 *   deleted   remove the file at once
 *   damaged   write rubbish before the record of `third`
 *   fork      let a child run `first`, after the parent has replaced it
 *   stay      print a line, and run `third` for a minute
 */
#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "work.h"

extern const char __start_copied[], __stop_copied[];
static char **words;
static FILE *dump;
static double seconds;

static KEEP __attribute__((section("copied"))) unsigned original(unsigned value, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		value = value * 31 + (i ^ value >> 7);
	return value;
}

static bool has_word(const char *word)
{
	for (char **each = words; *each; each++)
		if (strcmp(*each, word) == 0)
			return true;
	return false;
}

static uint64_t stamp(void)
{
	uint64_t ticks;
#ifdef __x86_64__
	ticks = __builtin_ia32_rdtsc();
#else
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
	return has_word("counter") ? ticks : (uint64_t)(seconds_on(CLOCK_MONOTONIC) * 1e9);
}

static void put(const void *bytes, size_t size_bytes)
{
	fwrite(bytes, 1, size_bytes, dump);
	if (!has_word("buffered"))
		fflush(dump);
}

static size_t place_code(char *at)
{
	size_t size_bytes = (size_t)(__stop_copied - __start_copied);
	memcpy(at, __start_copied, size_bytes);
	__builtin___clear_cache(at, at + size_bytes);
	return size_bytes;
}

static void load(char *at, const char *name)
{
	size_t size_bytes = place_code(at);
	uint64_t record[] = { (56 + strlen(name) + 1 + size_bytes) << 32,
			      stamp(),
			      0,
			      (uintptr_t)at,
			      (uintptr_t)at,
			      size_bytes,
			      0 };
	put(record, sizeof(record));
	put(name, strlen(name) + 1);
	put(at, size_bytes);
}

static void move(const char *from, char *to)
{
	uint64_t record[] = { 64ULL << 32 | 1, stamp(),        0, (uintptr_t)to, (uintptr_t)from,
			      (uintptr_t)to,   place_code(to), 0 };
	put(record, sizeof(record));
}

static KEEP void run(const char *code, double for_seconds)
{
	double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + for_seconds;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until)
		sink = ((__typeof__(&original))code)(sink, 300000);
}

static void open_dump(void)
{
	char path[64];
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (has_word("deleted"))
		unlink(path);
	if (!dump ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		exit(1);
	uint64_t header[] = { 1ULL << 32 | 0x4a695444, 40, (uint64_t)getpid() << 32, stamp(),
			      has_word("counter") };
	put(header, sizeof(header));
}

int main(int argc, char **argv)
{
	words = argv;
	seconds = argument(argc, argv, 1, 0.1);
	char *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	open_dump();
	load(memory, "first");
	if (has_word("fork")) {
		bool is_child = fork() == 0;
		usleep(50000);
		if (is_child)
			run(memory, seconds);
		else
			load(memory, "second");
		wait(NULL);
		return 0;
	}
	run(memory, seconds);
	load(memory, "second");
	run(memory, seconds);
	move(memory, memory + 1024);
	if (has_word("damaged"))
		put("this is not a record", 20);
	load(has_word("damaged") ? memory + 2048 : memory, "third");
	run(memory + 1024, seconds);
	if (has_word("stay"))
		dprintf(STDOUT_FILENO, "ready\n");
	run(has_word("damaged") ? memory + 2048 : memory, has_word("stay") ? 60 : seconds);
	return 0;
}
