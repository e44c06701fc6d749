/* Builds and searches the index of .eh_frame. */
#include "binary/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define UNKNOWN_ENCODING DW_EH_PE_omit

/* Returns 0 for the encodings that no compiler uses for addresses. */
static size_t encoded_bytes(const struct eh_frame *table, uint8_t encoding)
{
	if ((encoding & 7) == DW_EH_PE_absptr)
		return gelf_getclass(table->elf) == ELFCLASS64 ? 8 : 4;
	return (encoding & 7) == DW_EH_PE_udata4 ? 4 : (encoding & 7) == DW_EH_PE_udata8 ? 8 : 0;
}

static uint64_t read_encoded(const uint8_t *at, size_t size_bytes, uint8_t encoding)
{
	uint64_t value = 0;
	memcpy(&value, at, size_bytes);
	return size_bytes == 4 && encoding & DW_EH_PE_signed ? (uint64_t)(int32_t)value : value;
}

static int read_entry(const struct eh_frame *table, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	const unsigned char *identity = (const unsigned char *)elf_getident(table->elf, NULL);
	return dwarf_next_cfi(identity, table->section.data, true, offset, next, entry);
}

/* A CIE (common information entry) says how the FDEs that refer to it encode their addresses. */
static uint8_t address_encoding(const struct eh_frame *table, const Dwarf_CIE *cie)
{
	size_t at = 0;
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (!strchr("RLP", *letter))
			continue;
		if (!cie->augmentation_data || at >= cie->augmentation_data_size)
			return UNKNOWN_ENCODING;
		uint8_t encoding = cie->augmentation_data[at++];
		if (*letter == 'R')
			return encoding;
		if (*letter == 'P')
			at += encoded_bytes(table, encoding);
	}
	return DW_EH_PE_absptr;
}

/* Returns false if the entry is not an FDE, or is damaged. */
static bool read_bounds(const struct eh_frame *table, const Dwarf_CFI_Entry *entry,
			struct fde *bounds)
{
	const Dwarf_FDE *fde = &entry->fde;
	Dwarf_CFI_Entry cie;
	if (dwarf_cfi_cie_p(entry) ||
	    read_entry(table, fde->CIE_pointer, &(Dwarf_Off){ 0 }, &cie) != 0 ||
	    !dwarf_cfi_cie_p(&cie))
		return false;
	uint8_t encoding = address_encoding(table, &cie.cie);
	size_t size_bytes = encoded_bytes(table, encoding);
	if (!size_bytes || fde->end - fde->start < (ptrdiff_t)(2 * size_bytes) ||
	    (encoding & 0xf0) > DW_EH_PE_pcrel)
		return false;
	bounds->start = read_encoded(fde->start, size_bytes, encoding);
	const uint8_t *contents = table->section.data->d_buf;
	if (encoding & DW_EH_PE_pcrel)
		bounds->start += table->section.address + (uint64_t)(fde->start - contents);
	bounds->end = bounds->start + read_encoded(fde->start + size_bytes, size_bytes, encoding);
	return true;
}

/* Every linker writes .eh_frame_hdr in the same form, so no other form is read. */
static bool copy_index(struct eh_frame *table, struct elf_section header)
{
	static const uint8_t form[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const size_t entries_at = 12;
	if (header.size_bytes < entries_at || memcmp(header.data->d_buf, form, sizeof(form)) != 0)
		return false;
	const uint8_t *bytes = header.data->d_buf;
	size_t count = read_encoded(bytes + 8, 4, DW_EH_PE_udata4);
	table->index_base = header.address;
	return count && count <= (header.size_bytes - entries_at) / sizeof(struct fde_entry) &&
	       VEC_APPEND(&table->index, bytes + entries_at, count);
}

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct fde_entry *)a)->start, ((const struct fde_entry *)b)->start);
}

int eh_frame_index(struct eh_frame *table, struct elf_section header)
{
	if (!table->section.size_bytes || copy_index(table, header))
		return 0;
	/* `gcc -static` writes no .eh_frame_hdr, so the index is made by reading every entry. */
	table->index_base = table->section.address;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	struct fde fde;
	for (Dwarf_Off offset = 0; read_entry(table, offset, &next, &entry) == 0 && next > offset;
	     offset = next)
		if (read_bounds(table, &entry, &fde) &&
		    !VEC_PUSH(&table->index,
			      (struct fde_entry){ (int32_t)(fde.start - table->index_base),
						  (int32_t)offset }))
			return -ENOMEM;
	VEC_SORT(&table->index, by_start);
	return 0;
}

size_t eh_frame_count_up_to(const struct eh_frame *table, uint64_t address)
{
	return BISECT(i, table->index.count,
		      table->index_base + (uint64_t)table->index.items[i].start <= address);
}

struct fde eh_frame_find(const struct eh_frame *table, uint64_t address)
{
	size_t count = eh_frame_count_up_to(table, address);
	if (!count)
		return (struct fde){ 0 };
	struct fde fde = { .entry = &table->index.items[count - 1] };
	Dwarf_Off offset = table->index_base + (uint64_t)fde.entry->fde - table->section.address;
	Dwarf_CFI_Entry entry;
	bool covers = offset < table->section.size_bytes &&
		      read_entry(table, offset, &(Dwarf_Off){ 0 }, &entry) == 0 &&
		      read_bounds(table, &entry, &fde) && address >= fde.start && address < fde.end;
	return covers ? fde : (struct fde){ 0 };
}
