/* Follows a stub to the slot from which it loads its target, and the slot to its relocation. */
#include "symbols/stubs.h"

#include "binary/x86_64.h"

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

/*
 * Names the function that the loader puts into a slot. A function that is chosen at run time (an
 * IFUNC) gets the name of the resolver that chooses it.
 */
static const char *name_of_slot(const struct image *image, const struct symbols *functions,
				uint64_t slot)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		GElf_Shdr header;
		GElf_Rela relocation;
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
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

bool stubs_name(const struct symbols *functions, const struct image *image, uint64_t address,
		struct buffer *out)
{
	const struct arch *arch = image->arch;
	if (!arch || !image_is_stub(image, address))
		return false;
	/*
	 * The address may be anywhere in its stub, so this searches backwards for the stub's start.
	 */
	uint64_t slot = 0;
	for (uint64_t back = 0; !slot && back < arch->longest_stub_bytes;
	     back += arch->stub_alignment) {
		uint64_t start = address - address % arch->stub_alignment - back;
		uint8_t code[STUB_BYTES];
		if (image_is_stub(image, start) && image_read(image, start, code, sizeof(code)))
			slot = arch->stub_slot(code, start);
	}
	const char *name = slot ? name_of_slot(image, functions, slot) : NULL;
	if (name && *name)
		buffer_printf(out, "%s@plt", name);
	return name && *name;
}

const struct symbol *stubs_find_jump_to(const struct symbols *functions, const struct image *image,
					uint64_t start)
{
	VEC_EACH(symbol, &functions->list) {
		uint8_t code[16];
		uint64_t size_bytes = symbol->end - symbol->start;
		if (image->arch == &arch_x86_64 && size_bytes <= sizeof(code) &&
		    image_read(image, symbol->start, code, size_bytes) &&
		    x86_only_jumps_by(code, size_bytes, (int64_t)(start - symbol->start)))
			return symbol;
	}
	return NULL;
}
