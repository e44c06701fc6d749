/* Searches .ARM.exidx, and follows its entries into .ARM.extab. */
#include "binary/exidx.h"

#define CANNOT_UNWIND 1
#define IS_COMPACT 0x80000000
#define ENTRY_BYTES 8 /* a word for the start of the function, and one for its program */

/* The tables give an address as a distance of 31 bits from the word that holds it. */
static uint32_t relative_address(uint64_t place, uint32_t word)
{
	return (uint32_t)place + (uint32_t)SIGN_EXTEND(word, 31);
}

static uint32_t index_word(const struct elf_section *index, size_t at)
{
	return code_word((const uint8_t *)index->data->d_buf + at);
}

static uint32_t function_start(const struct elf_section *index, size_t at)
{
	return relative_address(index->address + at, index_word(index, at)) & ~1U;
}

/*
 * A program that does not fit into the index lies in .ARM.extab, where the address of an exception
 * handling routine may come before it.
 */
static bool read_table(const struct image *image, uint32_t address, struct exidx_program *program)
{
	if (!image_read(image, address, program->words, sizeof(program->words)))
		return false;
	bool is_compact = program->words[0] & IS_COMPACT;
	bool is_short = program->words[0] >> 24 == IS_COMPACT >> 24;
	size_t more = is_short     ? 0
		      : is_compact ? program->words[0] >> 16 & 0xff
				   : 1 + (program->words[1] >> 24);
	program->at = is_short ? 1 : is_compact ? 2 : 5;
	program->end = 4 * (1 + more);
	return more <= EXIDX_MOST_WORDS;
}

bool exidx_find(const struct image *image, uint64_t address, struct exidx_program *program)
{
	const struct elf_section *index = &image->arm_index;
	size_t count = BISECT(i, index->size_bytes / ENTRY_BYTES,
			      function_start(index, i * ENTRY_BYTES) <= address);
	if (!count)
		return false;
	size_t at = (count - 1) * ENTRY_BYTES;
	uint32_t word = index_word(index, at + 4);
	*program = (struct exidx_program){ function_start(index, at), { word }, 1, 4 };
	return word != CANNOT_UNWIND &&
	       (word & IS_COMPACT ||
		read_table(image, relative_address(index->address + at + 4, word), program));
}
