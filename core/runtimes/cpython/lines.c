/*
 * An instruction that has no line of its own, such as a jump that the compiler has added, gets the
 * line of the instruction before it.
 */
#include "runtimes/cpython/lines.h"

#define INSTRUCTION_BYTES 2
#define NO_LINE_IN_3_10 (-128)
#define STARTS_ENTRY 0x80

/* The forms of an entry of the location table, from 3.11 on. Lower ones stay on the same line. */
enum {
	SAME_LINE = 10,
	TWO_LINES_ON = 12,
	WITHOUT_COLUMNS,
	LONG_FORM
};

static void add(python_lines *lines, uint32_t end_offset, uint32_t line)
{
	if (lines->count && VEC_LAST(lines)->line == line)
		VEC_LAST(lines)->end_offset = end_offset;
	else
		(void)VEC_PUSH(lines, (struct python_line){ end_offset, line });
}

/* Each pair has a length and a change of line. Up to 3.9 the change applies after that length. */
static void decode_pairs(struct bytes table, bool changes_first, uint32_t line, python_lines *lines)
{
	for (uint32_t offset = 0; table.left >= 2;) {
		offset += (uint32_t)bytes_number(&table, 1);
		int32_t change = (int32_t)(bytes_number(&table, 1) ^ 0x80) - 0x80;
		if (changes_first && change != NO_LINE_IN_3_10)
			line += (uint32_t)change;
		add(lines, offset, line);
		if (!changes_first)
			line += (uint32_t)change;
	}
	if (!changes_first)
		add(lines, UINT32_MAX, line);
}

/* The number has six bits in each byte, and its sign in the lowest bit. */
static uint32_t take_signed(struct bytes *table)
{
	uint32_t number = 0;
	for (uint32_t shift = 0, byte = 0x40; byte & 0x40 && shift < 32; shift += 6) {
		byte = (uint32_t)bytes_number(table, 1);
		number |= (byte & 0x3f) << shift;
	}
	return number & 1 ? -(number >> 1) : number >> 1;
}

static void decode_locations(struct bytes table, uint32_t line, python_lines *lines)
{
	for (uint32_t offset = 0; table.left;) {
		uint32_t head = (uint32_t)bytes_number(&table, 1);
		uint32_t form = head >> 3 & 0xf;
		if (!(head & STARTS_ENTRY))
			continue;
		if (form == WITHOUT_COLUMNS || form == LONG_FORM)
			line += take_signed(&table);
		else if (form >= SAME_LINE && form <= TWO_LINES_ON)
			line += form - SAME_LINE;
		offset += ((head & 7) + 1) * INSTRUCTION_BYTES;
		add(lines, offset, line);
	}
}

void python_lines_decode(int minor, struct bytes table, uint32_t first_line, python_lines *lines)
{
	if (minor >= 11)
		decode_locations(table, first_line, lines);
	else
		decode_pairs(table, minor == 10, first_line, lines);
}

uint32_t python_lines_find(const python_lines *lines, int64_t offset)
{
	size_t at = BISECT(i, lines->count, lines->items[i].end_offset <= offset);
	return at < lines->count ? lines->items[at].line : 0;
}
