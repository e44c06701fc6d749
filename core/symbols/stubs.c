/* Names code that is only a jump: PLT stubs, and the bodies that the vDSO's functions jump to. */
#include "binary/arm.h"
#include "binary/symbols.h"
#include "binary/x86_64.h"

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

/* The function that the loader puts into a slot. One chosen at run time is named by its chooser. */
static const char *name_of_slot(const struct image *image, const struct symbols *functions,
				uint64_t slot)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		GElf_Shdr header;
		GElf_Rela relocation;
		Elf_Data *data = gelf_getshdr(section, &header) && (header.sh_type == SHT_RELA ||
								    header.sh_type == SHT_REL)
					 ? elf_getdata(section, NULL)
					 : NULL;
		for (int i = 0; data && read_relocation(data, i, &relocation); i++) {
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

/* Where the stub that may start here reads its target; or 0. */
static uint64_t slot_of(const struct image *image, uint64_t start, size_t size_bytes)
{
	uint8_t code[ARM_STUB_BYTES];
	int64_t distance;
	if (!image_is_stub(image, start) || !image_read(image, start, code, sizeof(code)))
		return 0;
	if (image->arch == &arch_x86_64)
		return x86_stub_slot(code, size_bytes, &distance) ? start + (uint64_t)distance : 0;
	return image->arch == &arch_arm64 ? arm64_stub_slot(code, start)
					  : arm_stub_slot(code, start);
}

bool symbols_name_stub(const struct symbols *functions, const struct image *image, uint64_t address,
		       struct buffer *out)
{
	/* On x86-64 a stub takes 8 or 16 bytes and is aligned to that; on ARM up to six
	 * instructions. */
	bool aligned = image->arch == &arch_x86_64;
	for (uint64_t i = 0; image->arch && image_is_stub(image, address) && i < (aligned ? 2 : 6);
	     i++) {
		uint64_t slot = aligned ? slot_of(image, address & -(8ULL << i), 8U << i)
					: slot_of(image, (address & ~3ULL) - 4 * i, 0);
		const char *name = slot ? name_of_slot(image, functions, slot) : NULL;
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
		if (image->arch == &arch_x86_64 && size_bytes <= sizeof(code) &&
		    image_read(image, symbol->start, code, size_bytes) &&
		    x86_only_jump(code, size_bytes, &distance) &&
		    symbol->start + (uint64_t)distance == start)
			return symbol;
	}
	return NULL;
}
