/* Lists the signal trampolines, and the layout of the kernel's struct sigcontext. */
#include "unwind/rules/signal_return.h"

#define SIGINFO_BYTES 128
#define LONGEST_TRAMPOLINE_BYTES 9
#define CODE(text) text, sizeof(text) - 1

/* Each loads the number of the system call sigreturn or rt_sigreturn, and makes the call. */
static const struct {
	const struct arch *arch;
	const char *code;
	size_t size_bytes;
	int32_t context;
} trampolines[] = {
	{ &arch_x86_64, CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 40 },
	{ &arch_x86_64, CODE("\xb8\x0f\0\0\0\x0f\x05"), 40 },
	/* The first form is the rest of the second, after that has popped the signal's number. */
	{ &arch_x86, CODE("\xb8\x77\0\0\0\xcd\x80"), 16 },
	{ &arch_x86, CODE("\x58\xb8\x77\0\0\0\xcd\x80"), 20 },
	{ &arch_x86, CODE("\xb8\xad\0\0\0\xcd\x80"), 12 + SIGINFO_BYTES + 36 },
	{ &arch_arm64, CODE("\x68\x11\x80\xd2\x01\0\0\xd4"), SIGINFO_BYTES + 184 },
	{ &arch_arm, CODE("\x77\x70\xa0\xe3\0\0\0\xef"), 32 },
	{ &arch_arm, CODE("\xad\x70\xa0\xe3\0\0\0\xef"), SIGINFO_BYTES + 32 },
	{ &arch_arm, CODE("\x77\x27\0\xdf"), 32 },
	{ &arch_arm, CODE("\xad\x27\0\xdf"), SIGINFO_BYTES + 32 },
	{ &arch_arm, CODE("\x4f\xf0\x77\x07\0\xdf"), 32 },
	{ &arch_arm, CODE("\x4f\xf0\xad\x07\0\xdf"), SIGINFO_BYTES + 32 },
};

int32_t signal_return_context(const struct image *image, uint64_t address)
{
	uint8_t code[2 * LONGEST_TRAMPOLINE_BYTES];
	/* A trampoline that starts at the next byte would start here in `code`. */
	const size_t latest = LONGEST_TRAMPOLINE_BYTES;
	if (!image_read(image, address + 1 - latest, code, sizeof(code)))
		return -1;
	for (size_t i = 0; i < COUNT_OF(trampolines); i++) {
		size_t size_bytes = trampolines[i].size_bytes;
		if (trampolines[i].arch == image->arch &&
		    memmem(code + latest - size_bytes, 2 * size_bytes, trampolines[i].code,
			   size_bytes))
			return trampolines[i].context;
	}
	return -1;
}

const uint8_t *signal_return_order(const struct arch *arch)
{
	static const uint8_t x86_64[] = { 8, 9, 10, 11, 12, 13, 14, 15,      5,
					  4, 6, 3,  1,  0,  2,  7,  SAVED_PC };
	static const uint8_t x86[] = { 7, 6, 5, 4, 3, 2, 1, 0, NO_REGISTER, NO_REGISTER, SAVED_PC };
	static const uint8_t arm[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, SAVED_PC };
	static const uint8_t arm64[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, SAVED_PC };
	return arch == &arch_x86_64 ? x86_64
	       : arch == &arch_x86  ? x86
	       : arch == &arch_arm  ? arm
				    : arm64;
}
