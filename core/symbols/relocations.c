/* Searches the relocations for one address at a time, since few addresses are ever asked about. */
#include "symbols/relocations.h"

/* On every architecture, the relocation of a direct call applies to the call's last bytes. */
#define CALL_OPERAND_BYTES 4

static const char *symbol_name(const struct image *image, size_t table, size_t index)
{
	Elf_Scn *section = elf_getscn(image->elf, table);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Shdr header;
	GElf_Sym symbol;
	return data && gelf_getshdr(section, &header) && gelf_getsym(data, (int)index, &symbol)
		       ? elf_strptr(image->elf, header.sh_link, symbol.st_name)
		       : NULL;
}

static bool has_relocations(Elf_Scn *section, GElf_Shdr *header)
{
	return gelf_getshdr(section, header) &&
	       (header->sh_type == SHT_RELA || header->sh_type == SHT_REL);
}

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;
	if (data->d_type != ELF_T_REL)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

const char *relocations_name_slot(const struct image *image, const struct symbols *functions,
				  uint64_t slot)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		GElf_Shdr header;
		GElf_Rela relocation;
		if (!has_relocations(section, &header))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		for (int i = 0; data && read_relocation(data, i, &relocation); i++) {
			if (relocation.r_offset != slot)
				continue;
			if (GELF_R_SYM(relocation.r_info))
				return symbol_name(image, header.sh_link,
						   GELF_R_SYM(relocation.r_info));
			const struct symbol *resolver =
				symbols_find(functions, (uint64_t)relocation.r_addend);
			return resolver ? symbols_name(functions, resolver) : NULL;
		}
	}
	return NULL;
}

const char *relocations_name_stub(const struct image *image, const struct symbols *functions,
				  uint64_t address)
{
	const struct arch *arch = image->arch;
	if (!arch || !image_is_stub(image, address))
		return NULL;
	/*
	 * The address may be anywhere in its stub, so this searches backwards for the stub's start.
	 */
	uint64_t slot = 0;
	for (uint64_t back = 0; !slot && back < arch->longest_stub_bytes;
	     back += arch->stub_alignment) {
		uint64_t start = address - address % arch->stub_alignment - back;
		uint8_t code[STUB_BYTES];
		if (image_is_stub(image, start) && image_read(image, start, code, sizeof(code)))
			slot = arch->stub_slot(code, start, image->got);
	}
	const char *name = slot ? relocations_name_slot(image, functions, slot) : NULL;
	return name && *name ? name : NULL;
}

/* Linkers write the relocations of a section of code in the order of their addresses. */
static const char *name_in_code(const struct image *image, uint64_t address)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		GElf_Shdr header;
		GElf_Shdr code;
		if (!has_relocations(section, &header) ||
		    !gelf_getshdr(elf_getscn(image->elf, header.sh_info), &code) ||
		    !(code.sh_flags & SHF_EXECINSTR) || address - code.sh_addr >= code.sh_size)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		size_t count = data && header.sh_entsize ? data->d_size / header.sh_entsize : 0;
		GElf_Rela found;
		size_t index =
			BISECT(i, count,
			       read_relocation(data, (int)i, &found) && found.r_offset < address);
		if (index < count && read_relocation(data, (int)index, &found) &&
		    found.r_offset == address)
			return symbol_name(image, header.sh_link, GELF_R_SYM(found.r_info));
	}
	return NULL;
}

const char *relocations_name_callee(const struct image *image, const struct symbols *functions,
				    uint64_t return_address)
{
	uint8_t code[CALL_BYTES];
	int32_t distance;
	if (!image->arch || !image_read(image, return_address - sizeof(code), code, sizeof(code)) ||
	    image->arch->call_before(code, return_address, &distance) != CALL_DIRECT)
		return NULL;
	uint64_t target = return_address + (uint64_t)(int64_t)distance;
	const char *name = relocations_name_stub(image, functions, target);
	name = name ? name : name_in_code(image, return_address - CALL_OPERAND_BYTES);
	return name && *name ? name : NULL;
}
