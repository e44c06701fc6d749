/* Finds the entry of .eh_frame for an address. Its rules are left to libdw and libunwind. */
#include <dwarf.h>
#include <errno.h>
#include <string.h>

#include "binary/image.h"

#define UNKNOWN_ENCODING DW_EH_PE_omit

static size_t encoded_bytes(const struct image *image, uint8_t encoding)
{
	switch (encoding & 7) {
	case DW_EH_PE_absptr:
		return gelf_getclass(image->elf) == ELFCLASS64 ? 8 : 4;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static uint64_t read_encoded(const uint8_t *at, size_t size_bytes, uint8_t encoding)
{
	uint64_t value = 0;
	memcpy(&value, at, size_bytes);
	return size_bytes == 4 && encoding & DW_EH_PE_signed ? (uint64_t)(int32_t)value : value;
}

static int read_entry(const struct image *image, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	const unsigned char *identity = (const unsigned char *)elf_getident(image->elf, NULL);
	return dwarf_next_cfi(identity, image->eh_frame, true, offset, next, entry);
}

/* How the entries of a CIE write their addresses. */
static uint8_t address_encoding(const struct image *image, const Dwarf_CIE *cie)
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
			at += encoded_bytes(image, encoding);
	}
	return DW_EH_PE_absptr;
}

static bool read_bounds(const struct image *image, const Dwarf_FDE *fde, uint64_t *start,
			uint64_t *end)
{
	Dwarf_CFI_Entry cie;
	Dwarf_Off next;
	if (read_entry(image, fde->CIE_pointer, &next, &cie) != 0 || !dwarf_cfi_cie_p(&cie))
		return false;
	uint8_t encoding = address_encoding(image, &cie.cie);
	size_t size_bytes = encoded_bytes(image, encoding);
	if (!size_bytes || fde->end - fde->start < (ptrdiff_t)(2 * size_bytes) ||
	    (encoding & 0xf0) > DW_EH_PE_pcrel)
		return false;
	*start = read_encoded(fde->start, size_bytes, encoding);
	if (encoding & DW_EH_PE_pcrel)
		*start += image->eh_frame_address +
			  (uint64_t)(fde->start - (const uint8_t *)image->eh_frame->d_buf);
	*end = *start + read_encoded(fde->start + size_bytes, size_bytes, encoding);
	return true;
}

/* Every linker writes the table in this one form. */
static bool copy_table(struct image *image)
{
	static const uint8_t form[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const size_t table_at = 12;
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".eh_frame_hdr", &header);
	const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	if (!data || !data->d_buf || data->d_size < table_at ||
	    memcmp(data->d_buf, form, sizeof(form)) != 0)
		return false;
	const uint8_t *bytes = data->d_buf;
	size_t count = read_encoded(bytes + 8, 4, DW_EH_PE_udata4);
	if (!count || count > (data->d_size - table_at) / sizeof(struct fde_entry) ||
	    !VEC_RESERVE(&image->index, count))
		return false;
	memcpy(image->index.items, bytes + table_at, count * sizeof(struct fde_entry));
	image->index.count = count;
	image->index_base = header.sh_addr;
	return true;
}

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct fde_entry *)a)->start, ((const struct fde_entry *)b)->start);
}

/* `gcc -static` writes no table. */
static int build_table(struct image *image)
{
	image->index_base = image->eh_frame_address;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	for (Dwarf_Off offset = 0; read_entry(image, offset, &next, &entry) == 0 && next > offset;
	     offset = next) {
		uint64_t start;
		uint64_t end;
		if (!dwarf_cfi_cie_p(&entry) && read_bounds(image, &entry.fde, &start, &end) &&
		    !VEC_PUSH(&image->index,
			      (struct fde_entry){ (int32_t)(start - image->index_base),
						  (int32_t)offset }))
			return -ENOMEM;
	}
	VEC_SORT(&image->index, by_start);
	return 0;
}

int image_index_frames(struct image *image)
{
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".eh_frame", &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	if (!data || !data->d_buf)
		return 0;
	image->eh_frame = data;
	image->eh_frame_address = header.sh_addr;
	return copy_table(image) ? 0 : build_table(image);
}

static size_t entries_up_to(const struct image *image, uint64_t address)
{
	size_t low = 0;
	for (size_t high = image->index.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (image->index_base + (uint64_t)image->index.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool image_has_fde_between(const struct image *image, uint64_t after, uint64_t address)
{
	return entries_up_to(image, after) != entries_up_to(image, address);
}

const struct fde_entry *image_find_fde(const struct image *image, uint64_t address, uint64_t *start,
				       uint64_t *end)
{
	size_t low = entries_up_to(image, address);
	if (!low)
		return NULL;

	const struct fde_entry *found = &image->index.items[low - 1];
	Dwarf_Off offset = image->index_base + (uint64_t)found->fde - image->eh_frame_address;
	Dwarf_Off next;
	Dwarf_CFI_Entry entry;
	if (offset >= image->eh_frame->d_size || read_entry(image, offset, &next, &entry) != 0 ||
	    dwarf_cfi_cie_p(&entry) || !read_bounds(image, &entry.fde, start, end))
		return NULL;
	return address >= *start && address < *end ? found : NULL;
}
