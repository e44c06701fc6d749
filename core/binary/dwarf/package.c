/* Reads .debug_cu_index, both as DWARF 5 defines it, and as GNU's version 2 has it for DWARF 4. */
#include "binary/dwarf/package.h"

#include <dwarf.h>

#include "binary/bytes.h"

#define ID_BYTES sizeof(uint64_t)
#define CELL_BYTES sizeof(uint32_t)
#define MOST_COLUMNS 16

struct unit_index {
	uint64_t version, columns, units, slots;
	struct bytes ids, rows; /* a hash table from a unit's id to its row, which counts from 1 */
	struct bytes offsets;   /* Its row 0 says which section each column is for. */
	struct bytes sizes;     /* It starts with row 1. */
};

static uint64_t cell(struct bytes table, uint64_t index, size_t width)
{
	bytes_take(&table, index * width);
	return bytes_number(&table, width);
}

static bool read_index(struct dwarf_contents contents, struct unit_index *index)
{
	struct bytes bytes = { contents.data, contents.size_bytes, false };
	index->version = bytes_number(&bytes, CELL_BYTES);
	index->columns = bytes_number(&bytes, CELL_BYTES);
	index->units = bytes_number(&bytes, CELL_BYTES);
	index->slots = bytes_number(&bytes, CELL_BYTES);
	if ((index->version != 2 && index->version != 5) || index->columns > MOST_COLUMNS)
		return false;
	index->ids = bytes_take(&bytes, index->slots * ID_BYTES);
	index->rows = bytes_take(&bytes, index->slots * CELL_BYTES);
	index->offsets = bytes_take(&bytes, (index->units + 1) * index->columns * CELL_BYTES);
	index->sizes = bytes_take(&bytes, index->units * index->columns * CELL_BYTES);
	return !bytes.overrun;
}

/* Returns 0 if the unit is not there. */
static uint64_t find_row(const struct unit_index *index, uint64_t id)
{
	uint64_t mask = index->slots - 1;
	for (uint64_t tries = 0, slot = id; tries < index->slots; tries++, slot += id >> 32 | 1) {
		uint64_t row = cell(index->rows, slot & mask, CELL_BYTES);
		if (!row || cell(index->ids, slot & mask, ID_BYTES) == id)
			return row;
	}
	return 0;
}

/* In version 2, the number that DWARF 5 uses for range lists stands for macros. */
static enum dwarf_section section_of(const struct unit_index *index, uint64_t column)
{
	uint64_t kind = cell(index->offsets, column, CELL_BYTES);
	return kind == DW_SECT_INFO                              ? DEBUG_INFO
	       : kind == DW_SECT_ABBREV                          ? DEBUG_ABBREV
	       : kind == DW_SECT_STR_OFFSETS                     ? DEBUG_STR_OFFSETS
	       : kind == DW_SECT_RNGLISTS && index->version == 5 ? DEBUG_RNGLISTS
								 : DEBUG_SECTIONS;
}

int package_narrow_to_unit(struct dwarf_sections *sections, uint64_t id)
{
	struct unit_index index;
	if (!read_index(sections->of[DEBUG_CU_INDEX], &index))
		return -EBADMSG;
	uint64_t row = find_row(&index, id);
	if (!row || row > index.units)
		return row ? -EBADMSG : -ESTALE;
	for (uint64_t column = 0; column < index.columns; column++) {
		enum dwarf_section section = section_of(&index, column);
		if (section == DEBUG_SECTIONS)
			continue;
		struct dwarf_contents *part = &sections->of[section];
		uint64_t offset = cell(index.offsets, row * index.columns + column, CELL_BYTES);
		uint64_t size = cell(index.sizes, (row - 1) * index.columns + column, CELL_BYTES);
		*part = dwarf_contents_from(*part, offset);
		if (size > part->size_bytes)
			return -EBADMSG;
		part->size_bytes = size;
	}
	return 0;
}
