/* Looks at each aligned address, going backwards. */
#include "binary/analysis/padding.h"

#include "binary/x86.h"

#define FARTHEST_BYTES (32 * KIB)
#define PIECE_BYTES KIB

#define INT3 0xcc
#define RET 0xc3
#define JMP 0xe9
#define SHORT_JMP 0xeb
#define UD2 "\x0f\x0b"
#define SETS_FRAME_POINTER "\x55\x48\x89\xe5"

/* One INT3 alone may be the last byte of another instruction, such as an offset of -0x34. */
static bool follows_padding(const uint8_t *code)
{
	return code[-1] == INT3 && code[0] != INT3 && memcmp(code, UD2, 2) != 0 &&
	       (code[-2] == INT3 || code[-2] == RET || code[-3] == SHORT_JMP || code[-6] == JMP ||
		code[-6] == X86_CALL || memcmp(code - 3, UD2, 2) == 0);
}

/* Compilers divide by multiplying with constants such as 0xcccccccd. */
static bool follows_constant(const uint8_t *code)
{
	return code[-2] == INT3 && code[-3] == INT3 &&
	       (code[-4] == INT3 + 1 || (code[-4] == INT3 && code[-8] == INT3 + 1));
}

struct padded_start padding_find_start(const struct image *image, uint64_t lowest, uint64_t address)
{
	uint8_t bytes[PIECE_BYTES + FUNCTION_ALIGNMENT];
	bool may_have_passed_start = false;
	lowest = MAX(lowest, address - MIN(address, FARTHEST_BYTES));
	uint64_t at = address - address % FUNCTION_ALIGNMENT;
	while (image->arch->link == NO_REGISTER && at >= lowest + FUNCTION_ALIGNMENT) {
		uint64_t from = at - MIN(PIECE_BYTES, at - lowest);
		if (!image_read(image, from, bytes, sizeof(bytes)))
			break;
		for (; at >= from + FUNCTION_ALIGNMENT; at -= FUNCTION_ALIGNMENT) {
			const uint8_t *code = bytes + (at - from);
			bool sets_fp = memcmp(code, SETS_FRAME_POINTER, 4) == 0;
			if (follows_padding(code) && !follows_constant(code))
				return (struct padded_start){ at,
							      sets_fp && !may_have_passed_start };
			may_have_passed_start |= sets_fp || code[-1] == RET;
		}
	}
	return (struct padded_start){ 0 };
}
