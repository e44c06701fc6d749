/*
 * Has a function table like Go's for its one busy function. A real Go program would take too long
 * to build in every layout, and is too large to be a fuzzer's seed. SECTION is where the table
 * lies. With MODULE_DATA, the start of the code is where Go 1.26 has it.
 */
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#ifndef SECTION
#define SECTION ".gopclntab"
#endif
#define CODE_BYTES 128
#define IN_SECTION(name) __attribute__((used, section(name)))

__attribute__((noipa, aligned(CODE_BYTES))) static void spin(void)
{
	for (int i = 0; i < 1000000; i++)
		__asm__ volatile("");
}

struct table {
	uint32_t magic;
	uint8_t zero[2], instruction_bytes, pointer_bytes;
	uint64_t functions, files;
	void (*text)(void);
	uint64_t names_at, units_at, files_at, values_at, functions_at;
	char names[16];
	uint8_t values[8];
	uint32_t index[4];
	uint32_t entry, name, arguments, defer_return, frame_sizes, rest[6];
};

IN_SECTION(".go.buildinfo") static char build_information[] = "go";

IN_SECTION(SECTION)
static struct table table = {
	.magic = 0xfffffff1,
	.instruction_bytes = 1,
	.pointer_bytes = 8,
	.functions = 1,
#ifndef MODULE_DATA
	.text = spin,
#endif
	.names_at = offsetof(struct table, names),
	.values_at = offsetof(struct table, values),
	.functions_at = offsetof(struct table, index),
	.names = "main.spin",
	/* The frame's size goes from -1 to 0, and stays so for 127 bytes of code. */
	.values = { 0, 2, CODE_BYTES - 1 },
	.index = { 0, sizeof(table.index), CODE_BYTES },
	.frame_sizes = 1,
};

#ifdef MODULE_DATA
IN_SECTION(".go.module") static void *module_data[] = { &table, [22] = spin };
#endif

/* The alignment keeps this function out of the code that the table covers. */
__attribute__((aligned(CODE_BYTES))) int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		spin();
}
