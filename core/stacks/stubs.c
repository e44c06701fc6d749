/* Names code that is only a jump: PLT stubs, and the bodies that the vDSO's functions jump to. */
#include "stacks/instructions.h"
#include "stacks/symbols.h"

static const char *symbol_name(const struct image *image, size_t table, size_t index)
{
	Elf_Scn *section = elf_getscn(image->elf, table);
	Elf_Data *data = section && index ? elf_getdata(section, NULL) : NULL;
	GElf_Shdr header;
	GElf_Sym symbol;
	return data && gelf_getshdr(section, &header) && gelf_getsym(data, (int)index, &symbol)
		       ? elf_strptr(image->elf, header.sh_link, symbol.st_name)
		       : NULL;
}

/* The function that the loader puts into a slot. One chosen at run time is named by its chooser. */
static const char *name_of_slot(const struct image *image, const struct symbols *functions,
				uint64_t slot)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		GElf_Shdr header;
		GElf_Rela relocation;
		Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA
					 ? elf_getdata(section, NULL)
					 : NULL;
		for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
			if (relocation.r_offset != slot)
				continue;
			const struct symbol *chooser =
				GELF_R_SYM(relocation.r_info)
					? NULL
					: symbols_find(functions, (uint64_t)relocation.r_addend);
			return chooser ? symbols_name(functions, chooser)
				       : symbol_name(image, header.sh_link,
						     GELF_R_SYM(relocation.r_info));
		}
	}
	return NULL;
}

bool symbols_name_stub(const struct symbols *functions, const struct image *image, uint64_t address,
		       struct buffer *out)
{
	if (!image_is_stub(image, address))
		return false;
	/* A stub takes 8 or 16 bytes. */
	for (uint64_t size_bytes = 8; size_bytes <= 16; size_bytes *= 2) {
		uint8_t code[16];
		uint64_t start = address & -size_bytes;
		int64_t distance;
		if (!image_read(image, start, code, size_bytes) ||
		    !instructions_stub_slot(code, size_bytes, &distance))
			continue;
		const char *name = name_of_slot(image, functions, start + (uint64_t)distance);
		if (name && *name) {
			buffer_printf(out, "%s@plt", name);
			return true;
		}
	}
	return false;
}

const struct symbol *symbols_find_jump_to(const struct symbols *functions,
					  const struct image *image, uint64_t start)
{
	VEC_EACH(symbol, &functions->list) {
		uint8_t code[16];
		uint64_t size_bytes = symbol->end - symbol->start;
		int64_t distance;
		if (size_bytes <= sizeof(code) &&
		    image_read(image, symbol->start, code, size_bytes) &&
		    instructions_only_jump(code, size_bytes, &distance) &&
		    symbol->start + (uint64_t)distance == start)
			return symbol;
	}
	return NULL;
}
