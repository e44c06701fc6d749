/*
 * libdw decodes a table, but does so in one call that cannot be interrupted, and ends the process
 * if memory runs out. So the table's header is read first, to work out how much it will need.
 */
#include "binary/dwarf/line_table.h"

#include <dwarf.h>

#include "binary/bytes.h"

/* A row takes about three bytes in the file, and about a hundred in libdw. */
#define MEMORY_PER_BYTE 40
/* libdw keeps each file's name joined to its folder. An entry for a file can be this short. */
#define SHORTEST_DEFINE_FILE_BYTES 7

struct header {
	const struct dwarf_sections *sections;
	struct bytes bytes;
	size_t offset_width;
	uint64_t entries, longest_path_bytes;
};

static void count_path(struct header *header, const char *path)
{
	size_t length = path ? strnlen(path, PATH_MAX) : 0;
	header->bytes.overrun |= length == PATH_MAX;
	header->longest_path_bytes = MAX(header->longest_path_bytes, length);
}

static void count_path_in(struct header *header, enum dwarf_section strings)
{
	uint64_t offset = bytes_number(&header->bytes, header->offset_width);
	count_path(header, dwarf_contents_from(header->sections->of[strings], offset).data);
}

/* These are the forms that DWARF 5 lists for the fields of a folder or a file. */
static void read_field(struct header *header, uint64_t form, bool is_path)
{
	static const uint8_t widths[] = { [DW_FORM_data1] = 1,
					  [DW_FORM_data2] = 2,
					  [DW_FORM_data4] = 4,
					  [DW_FORM_data8] = 8,
					  [DW_FORM_data16] = 16 };
	struct bytes *bytes = &header->bytes;
	bool is_offset = form == DW_FORM_line_strp || form == DW_FORM_strp;
	if (is_offset && is_path)
		count_path_in(header, form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR);
	else if (is_offset)
		bytes_take(bytes, header->offset_width);
	else if (form == DW_FORM_string && is_path)
		count_path(header, bytes_text(bytes));
	else if (form == DW_FORM_string)
		bytes_text(bytes);
	else if (form == DW_FORM_udata)
		bytes_leb128(bytes);
	else if (form == DW_FORM_block)
		bytes_take(bytes, bytes_leb128(bytes));
	else if (form < COUNT_OF(widths) && widths[form])
		bytes_take(bytes, widths[form]);
	else
		bytes->overrun = true;
}

/* From DWARF 5 on, the lists of folders and of files each start with the format of an entry. */
static void read_formatted_list(struct header *header)
{
	struct bytes *bytes = &header->bytes;
	uint16_t kinds[UINT8_MAX];
	uint16_t forms[UINT8_MAX];
	size_t fields = bytes_number(bytes, 1);
	for (size_t i = 0; i < fields; i++) {
		kinds[i] = (uint16_t)bytes_leb128(bytes);
		forms[i] = (uint16_t)bytes_leb128(bytes);
	}
	for (uint64_t left = bytes_leb128(bytes); left && fields && !bytes->overrun; left--) {
		header->entries++;
		for (size_t i = 0; i < fields; i++)
			read_field(header, forms[i], kinds[i] == DW_LNCT_path);
	}
}

static void read_plain_list(struct header *header, int numbers_in_entry)
{
	for (const char *path; *(path = bytes_text(&header->bytes)); header->entries++) {
		count_path(header, path);
		for (int i = 0; i < numbers_in_entry; i++)
			bytes_leb128(&header->bytes);
	}
}

/* Returns 0 if the header is damaged. */
static uint64_t memory_needed(const struct dwarf_sections *sections, uint64_t offset,
			      const char *unit_folder)
{
	struct dwarf_contents contents = dwarf_contents_from(sections->of[DEBUG_LINE], offset);
	struct bytes rest = { contents.data, contents.size_bytes, false };
	uint64_t length = bytes_number(&rest, sizeof(uint32_t));
	bool is_wide = length == DWARF3_LENGTH_64_BIT;
	length = is_wide ? bytes_number(&rest, sizeof(uint64_t)) : length;
	struct header header = { sections, bytes_take(&rest, length),
				 .offset_width = is_wide ? 8 : 4 };
	uint64_t version = bytes_number(&header.bytes, sizeof(uint16_t));
	/* These fields lie between the version and the number of standard opcodes. */
	bytes_take(&header.bytes,
		   (version >= 5 ? 2 : 0) + header.offset_width + (version >= 4) + 4);
	bytes_take(&header.bytes, bytes_number(&header.bytes, 1) - 1);
	count_path(&header, unit_folder);
	if (version >= 5) {
		read_formatted_list(&header);
		read_formatted_list(&header);
	} else {
		read_plain_list(&header, 0);
		read_plain_list(&header, 3);
	}
	uint64_t per_byte =
		MAX(MEMORY_PER_BYTE, header.longest_path_bytes / SHORTEST_DEFINE_FILE_BYTES);
	return header.bytes.overrun
		       ? 0
		       : length * per_byte + header.entries * 2 * header.longest_path_bytes;
}

/*
 * The table is asked for by its offset. If asked by its unit, libdw 0.188 finds none for a skeleton
 * of DWARF 4 that has entries of its own.
 */
bool line_table_read(const struct dwarf_file *file, Dwarf_Die *unit, Dwarf_CU *previous,
		     struct budget *budget, struct line_table *table)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute))
		return true;
	if (dwarf_formudata(&attribute, &offset) != 0)
		return false;
	uint64_t needed = memory_needed(&file->sections, offset, folder);
	struct line_table found;
	if (!needed || !budget_take_memory(budget, needed) ||
	    dwarf_next_lines(file->dwarf, offset, &(Dwarf_Off){ 0 }, &previous, &found.files, NULL,
			     &found.rows, &found.row_count) != 0)
		return false;
	*table = found;
	return true;
}

static uint64_t address_of(const struct line_table *table, size_t row)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(table->rows, row), &address);
	return address;
}

void line_table_find(const struct line_table *table, uint64_t address, const char **file, int *line)
{
	size_t count = BISECT(i, table->row_count, address_of(table, i) <= address);
	Dwarf_Line *row = count ? dwarf_onesrcline(table->rows, count - 1) : NULL;
	bool is_past_code;
	if (dwarf_lineendsequence(row, &is_past_code) == 0 && !is_past_code &&
	    dwarf_lineno(row, line) == 0)
		*file = dwarf_linesrc(row, NULL, NULL);
}

void line_table_find_call(const struct line_table *table, Dwarf_Die *call, const char **file,
			  int *line)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Word number;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &index) == 0 &&
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0) {
		*file = dwarf_filesrc(table->files, index, NULL, NULL);
		*line = (int)MIN(number, INT32_MAX);
	}
}
