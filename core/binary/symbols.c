#include "binary/symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* kallsyms gives no sizes. No kernel function is this long, and JIT code lies further away. */
#define LONGEST_KERNEL_FUNCTION (128 * KIB)

/* Of aliases, users know the one with the fewest leading underscores, and then the global one. */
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
	size_t kept = 0;
	VEC_EACH(symbol, &symbols->list)
		if (!kept || symbols->list.items[kept - 1].start != symbol->start)
			symbols->list.items[kept++] = *symbol;
	symbols->list.count = kept;
}

/* Hand-written assembly often gives no size; its unwind entry may. */
static uint64_t end_of(const struct image *image, const GElf_Sym *symbol)
{
	uint64_t start;
	uint64_t end;
	if (!symbol->st_size && image_find_fde(image, symbol->st_value, &start, &end) &&
	    symbol->st_value - start <= 1)
		return end;
	return symbol->st_value + symbol->st_size;
}

static int load_section(struct symbols *symbols, const struct image *image,
			const struct image *code, Elf_Scn *section, size_t strings, bool functions)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;
	bool damaged = !data;
	int err = 0;
	for (int i = 1; !err && data && gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		bool wanted =
			functions ? type == STT_FUNC || type == STT_GNU_IFUNC : type == STT_OBJECT;
		symbol.st_value &= ~(functions && image->arch == &arch_arm ? 1ULL : 0); /* Thumb */
		const char *name = wanted && symbol.st_shndx != SHN_UNDEF
					   ? elf_strptr(image->elf, strings, symbol.st_name)
					   : NULL;
		uint64_t end = name ? end_of(code, &symbol) : 0;
		damaged |= wanted && symbol.st_shndx != SHN_UNDEF && !name;
		if (name && *name && end > symbol.st_value)
			err = symbols_add(symbols, symbol.st_value, end, name,
					  strcspn(name + 1, "@") + 1,
					  GELF_ST_BIND(symbol.st_info) == STB_LOCAL);
	}
	return err || !damaged ? err : -ENOEXEC;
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

/* "ffffffff81000000 T name\t[module]" */
static int parse_kernel_line(struct symbols *symbols, const char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);
	if (!address || rest[0] != ' ' || !rest[1] || !strchr("tTwW", rest[1]) || rest[2] != ' ' ||
	    strncmp(rest + 3, "__pfx_", 6) == 0)
		return 0;
	return symbols_add(symbols, address, address + LONGEST_KERNEL_FUNCTION, rest + 3,
			   strcspn(rest + 3, "\t\n"), rest[1] != 'T');
}

int symbols_load_kernel(struct symbols *symbols, const char *path)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return error_code();
	char line[1024];
	int err = 0;
	/* Hidden addresses read as 0, and so do a few hundred per-CPU ones at the start. */
	for (size_t lines = 0; !err && (symbols->list.count || lines < 4096) &&
			       fgets_unlocked(line, sizeof(line), file);
	     lines++)
		err = parse_kernel_line(symbols, line);
	fclose(file);
	symbols_sort(symbols);
	return err || symbols->list.count ? err : -EACCES;
}

int symbols_parse_kernel(struct symbols *symbols, char *text, uint64_t end)
{
	int err = 0;
	for (char *line; !err && (line = strsep(&text, "\n"));)
		err = strtoull(line, NULL, 16) < end ? parse_kernel_line(symbols, line) : 0;
	symbols_sort(symbols);
	return err || symbols->list.count ? err : -EACCES;
}

void symbols_free(struct symbols *symbols)
{
	VEC_FREE(&symbols->list);
	buffer_free(&symbols->names);
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0;
	for (size_t high = symbols->list.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (symbols->list.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < symbols->list.items[low - 1].end ? &symbols->list.items[low - 1]
								 : NULL;
}
