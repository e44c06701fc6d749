/* Builds symbol tables from ELF files and from kallsyms. */
#include "binary/symbols.h"

#include "base/error.h"
#include "base/text.h"

/*
 * kallsyms gives no sizes. No kernel function is longer than this, and the code that the kernel
 * generates lies further away from any symbol.
 */
#define LONGEST_KERNEL_FUNCTION (128 * KIB)

/*
 * Among the aliases of a function, users know the one with the fewest leading underscores. After
 * that a global name is preferred, and then a short one.
 */
int symbols_add(struct symbols *symbols, uint64_t start, uint64_t end, const char *name,
		size_t length, bool local)
{
	uint32_t underscores = (uint32_t)strspn(name, "_");
	struct symbol symbol = { start, end, (uint32_t)symbols->names.size,
				 .rank = MIN(underscores, 15U) << 24 | (uint32_t)local << 20 |
					 (uint32_t)MIN(length, 0xffffU) };
	buffer_add(&symbols->names, name, length);
	buffer_add(&symbols->names, "", 1);
	return !symbols->names.failed && VEC_PUSH(&symbols->list, symbol) ? 0 : -ENOMEM;
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left;
	const struct symbol *b = right;
	if (a->start != b->start)
		return ORDER(a->start, b->start);
	return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->name, b->name);
}

void symbols_sort(struct symbols *symbols)
{
	VEC_SORT(&symbols->list, by_address);
	const struct symbol *first = symbols->list.items;
	VEC_KEEP_IF(symbol, &symbols->list, symbol == first || symbol[-1].start != symbol->start);
}

/* Hand-written assembly often gives a symbol no size, but its unwind entry may have one. */
static uint64_t end_of(const struct image *image, const GElf_Sym *symbol)
{
	struct fde fde = symbol->st_size ? (struct fde){ 0 }
					 : eh_frame_find(&image->eh_frame, symbol->st_value);
	return fde.entry && symbol->st_value - fde.start <= 1 ? fde.end
							      : symbol->st_value + symbol->st_size;
}

static int load_section(struct symbols *symbols, const struct image *image,
			const struct image *code, Elf_Scn *section, size_t strings, bool functions)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;
	bool is_whole = data != NULL;
	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
		if (symbol.st_shndx == SHN_UNDEF || (functions ? !is_function : type != STT_OBJECT))
			continue;
		if (functions && image->arch)
			symbol.st_value &= ~(uint64_t)image->arch->thumb_bit;
		const char *name = elf_strptr(image->elf, strings, symbol.st_name);
		uint64_t end = end_of(code, &symbol);
		is_whole &= name != NULL;
		if (name && *name && end > symbol.st_value &&
		    symbols_add(symbols, symbol.st_value, end, name, strcspn(name + 1, "@") + 1,
				GELF_ST_BIND(symbol.st_info) == STB_LOCAL) != 0)
			return -ENOMEM;
	}
	return is_whole ? 0 : -ENOEXEC;
}

int symbols_load_elf(struct symbols *symbols, const struct image *image, const struct image *code,
		     bool functions)
{
	int err = 0;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			err |= load_section(symbols, image, code, section, header.sh_link,
					    functions);
	}
	symbols_sort(symbols);
	return err ? -ENOEXEC : 0;
}

/* A line has the form "ffffffff81000000 T name\t[module]". Closes the file. */
static int read_kallsyms(struct symbols *symbols, FILE *file, uint64_t end, size_t most_hidden)
{
	if (!file)
		return error_code();
	char line[1024];
	int err = 0;
	for (size_t lines = 0; !err && fgets_unlocked(line, sizeof(line), file); lines++) {
		if (!symbols->list.count && lines >= most_hidden)
			break;
		char *rest;
		uint64_t address = strtoull(line, &rest, 16);
		if (address && address < end && rest[0] == ' ' && rest[1] &&
		    strchr("tTwW", rest[1]) && rest[2] == ' ' &&
		    !text_starts_with(rest + 3, "__pfx_"))
			err = symbols_add(symbols, address, address + LONGEST_KERNEL_FUNCTION,
					  rest + 3, strcspn(rest + 3, "\t\n"), rest[1] != 'T');
	}
	fclose(file);
	symbols_sort(symbols);
	return err || symbols->list.count ? err : -EACCES;
}

/*
 * Hidden addresses read as 0, but so do a few hundred per-CPU symbols at the start. If there are
 * many more, the rest of the file is not worth reading.
 */
int symbols_load_kernel(struct symbols *symbols, const char *path)
{
	return read_kallsyms(symbols, fopen(path, "re"), UINT64_MAX, 4096);
}

int symbols_parse_kernel(struct symbols *symbols, char *text, uint64_t end)
{
	return text ? read_kallsyms(symbols, fmemopen(text, strlen(text), "r"), end, SIZE_MAX)
		    : -EACCES;
}

void symbols_free(struct symbols *symbols)
{
	VEC_FREE(&symbols->list);
	buffer_free(&symbols->names);
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *items = symbols->list.items;
	size_t count = BISECT(i, symbols->list.count, items[i].start <= address);
	return count && address < items[count - 1].end ? &items[count - 1] : NULL;
}
