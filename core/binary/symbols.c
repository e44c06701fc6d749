/* Builds symbol tables from ELF files and from kallsyms. */
#include "binary/symbols.h"

#include "base/error.h"
#include "base/text.h"

/*
 * kallsyms gives no sizes. No kernel function is longer than this, and the code that the kernel
 * generates lies further away from any symbol.
 */
#define LONGEST_KERNEL_FUNCTION (128 * KIB)
#define MOST_ALIASES_COMPARED 8

/*
 * Among the aliases of a function, users know the one with the fewest leading underscores. After
 * that a global name is preferred, and then a short one.
 */
static int add(struct symbols *symbols, struct symbol symbol, const char *name, size_t length)
{
	uint32_t underscores = (uint32_t)strspn(name, "_");
	symbol.name = (uint32_t)symbols->names.size;
	symbol.rank = MIN(underscores, 15U) << 17 | (uint32_t)symbol.is_local << 16 |
		      (uint32_t)MIN(length, 0xffffU);
	buffer_add(&symbols->names, name, length);
	buffer_add(&symbols->names, "", 1);
	return !symbols->names.failed && VEC_PUSH(&symbols->list, symbol) ? 0 : -ENOMEM;
}

int symbols_add(struct symbols *symbols, uint64_t start, uint64_t end, const char *name,
		size_t length, bool local)
{
	return add(symbols, (struct symbol){ start, .end = end, .is_local = local }, name, length);
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left;
	const struct symbol *b = right;
	if (a->start != b->start)
		return ORDER(a->start, b->start);
	if (a->end_source != b->end_source)
		return ORDER(a->end_source, b->end_source);
	if (a->is_label != b->is_label)
		return ORDER(a->is_label, b->is_label);
	return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->name, b->name);
}

/* nasm names a local label after the label before it, as in "filter.loop". */
static bool is_local_label_of(const struct symbols *symbols, const struct symbol *label,
			      const struct symbol *function)
{
	const char *name = symbols_name(symbols, label);
	for (size_t i = 0; i < MOST_ALIASES_COMPARED && function[i].start == function->start; i++) {
		const char *alias = symbols_name(symbols, &function[i]);
		if (text_starts_with(name, alias) && name[strlen(alias)] == '.')
			return true;
	}
	return false;
}

static bool is_alias_of(const struct symbol *a, const struct symbol *b)
{
	return a->start == b->start && a->end_source == END_FROM_SIZE &&
	       b->end_source == END_FROM_SIZE && !a->is_label && !b->is_label;
}

static void keep_aliases(struct symbols *symbols)
{
	const struct symbol *items = symbols->list.items;
	for (size_t i = 0; i < symbols->list.count; i++)
		if ((i && is_alias_of(&items[i - 1], &items[i])) ||
		    (i + 1 < symbols->list.count && is_alias_of(&items[i], &items[i + 1])))
			(void)VEC_PUSH(&symbols->aliases, items[i]);
	VEC_SORT(&symbols->aliases, by_address);
}

/* Keeps one symbol for each function, and ends each symbol without a size at the next one. */
void symbols_sort(struct symbols *symbols)
{
	VEC_SORT(&symbols->list, by_address);
	if (symbols->keeps_aliases)
		keep_aliases(symbols);
	struct symbol *function = NULL;
	uint64_t sized_end = 0;
	VEC_EACH(symbol, &symbols->list) {
		bool has_size = symbol->end_source == END_FROM_SIZE;
		bool is_inside = symbol->start < sized_end && (symbol->is_label || !has_size);
		if (function && (symbol->start == function->start || is_inside ||
				 (symbol->is_label && symbol_end_is_guess(symbol) &&
				  is_local_label_of(symbols, symbol, function)))) {
			symbol->end = symbol->start;
			continue;
		}
		if (function && function->end_source != END_FROM_SIZE)
			function->end = MIN(function->end, symbol->start);
		function = symbol;
		sized_end = MAX(sized_end, has_size ? symbol->end : 0);
	}
	VEC_KEEP_IF(symbol, &symbols->list, symbol->end != symbol->start);
}

/* Returns the end of a symbol's section, or 0 unless the symbol lies in a section of code. */
static uint64_t end_of_code_section(const struct image *image, const GElf_Sym *entry)
{
	GElf_Shdr header;
	bool is_code = entry->st_shndx < SHN_LORESERVE &&
		       gelf_getshdr(elf_getscn(image->elf, entry->st_shndx), &header) &&
		       header.sh_flags & SHF_EXECINSTR &&
		       entry->st_value - header.sh_addr < header.sh_size;
	return is_code ? header.sh_addr + header.sh_size : 0;
}

/* The first address after this one at which the file says that a function starts. */
static uint64_t next_known_start(const struct image *code, uint64_t address)
{
	const struct eh_frame *table = &code->eh_frame;
	size_t next = eh_frame_count_up_to(table, address);
	uint64_t start = next < table->index.count
				 ? table->index_base + (uint64_t)table->index.items[next].start
				 : UINT64_MAX;
	return code->entry > address ? MIN(start, code->entry) : start;
}

/* One of a file's two symbol tables. */
struct elf_table {
	const struct image *image, *code;
	Elf_Scn *section;
	GElf_Shdr header;
	bool has_only_exports;
};

/* This holds for .dynsym, and for a .symtab after `strip --discard-all`. */
static bool has_only_exports(const struct elf_table *table)
{
	Elf_Data *data = elf_getdata(table->section, NULL);
	GElf_Sym entry;
	for (int i = 1; data && gelf_getsym(data, i, &entry); i++)
		if (GELF_ST_BIND(entry.st_info) == STB_LOCAL &&
		    GELF_ST_TYPE(entry.st_info) != STT_SECTION &&
		    end_of_code_section(table->image, &entry))
			return false;
	return true;
}

/*
 * Sets the end of a symbol that has no size. A label in the middle of an unwind entry belongs to
 * that entry's function, and stays empty.
 */
static void find_end(const struct elf_table *table, const GElf_Sym *entry, struct symbol *symbol)
{
	struct fde fde = eh_frame_find(&table->code->eh_frame, symbol->start);
	if (fde.entry) {
		symbol->end_source = END_FROM_UNWIND_ENTRY;
		if (!symbol->is_label || symbol->start == fde.start)
			symbol->end = fde.end;
		return;
	}
	symbol->end_source = table->has_only_exports ? END_GUESSED_FROM_EXPORTS : END_GUESSED;
	symbol->end = MIN(end_of_code_section(table->image, entry),
			  next_known_start(table->code, symbol->start));
}

/* The result is empty unless the entry is a function, or a label that may be one. */
static struct symbol read_function(const struct elf_table *table, const GElf_Sym *entry)
{
	int type = GELF_ST_TYPE(entry->st_info);
	bool is_label = type == STT_NOTYPE && end_of_code_section(table->image, entry);
	if (type != STT_FUNC && type != STT_GNU_IFUNC && !is_label)
		return (struct symbol){ 0 };
	const struct arch *arch = table->image->arch;
	uint64_t start = entry->st_value & ~(uint64_t)(arch ? arch->thumb_bit : 0);
	struct symbol symbol = { start, start + entry->st_size, .is_label = is_label };
	if (!entry->st_size)
		find_end(table, entry, &symbol);
	return symbol;
}

static struct symbol read_variable(const GElf_Sym *entry)
{
	uint64_t size_bytes = GELF_ST_TYPE(entry->st_info) == STT_OBJECT ? entry->st_size : 0;
	return (struct symbol){ entry->st_value, .end = entry->st_value + size_bytes };
}

/* ARM's mapping symbols ("$x", "$d.1") and the assemblers' own labels (".L5", "..@7.loop"). */
static bool is_internal_label(const char *name)
{
	return name[0] == '$' || name[0] == '.';
}

static int load_table(struct symbols *symbols, struct elf_table *table, bool functions)
{
	table->has_only_exports = has_only_exports(table);
	Elf_Data *data = elf_getdata(table->section, NULL);
	GElf_Sym entry;
	bool is_whole = data != NULL;
	for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
		if (entry.st_shndx == SHN_UNDEF)
			continue;
		struct symbol symbol =
			functions ? read_function(table, &entry) : read_variable(&entry);
		if (symbol.end <= symbol.start)
			continue;
		const char *name =
			elf_strptr(table->image->elf, table->header.sh_link, entry.st_name);
		is_whole &= name != NULL;
		if (!name || !*name || (symbol.is_label && is_internal_label(name)))
			continue;
		size_t length = strcspn(name + 1, "@") + 1;
		symbol.is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
		symbol.is_resolver = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC;
		/* .dynsym keeps its versions elsewhere, so any of its names may have one. */
		symbol.may_be_alias = GELF_ST_BIND(entry.st_info) == STB_WEAK || name[length] ||
				      table->header.sh_type == SHT_DYNSYM || symbol.is_resolver;
		if (add(symbols, symbol, name, length) != 0)
			return -ENOMEM;
	}
	return is_whole ? 0 : -ENOEXEC;
}

int symbols_load_elf(struct symbols *symbols, const struct image *image, const struct image *code,
		     bool functions)
{
	int err = 0;
	struct elf_table table = { image, .code = code };
	while ((table.section = elf_nextscn(image->elf, table.section)))
		if (gelf_getshdr(table.section, &table.header) &&
		    (table.header.sh_type == SHT_SYMTAB || table.header.sh_type == SHT_DYNSYM))
			err |= load_table(symbols, &table, functions);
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
	VEC_FREE(&symbols->aliases);
	buffer_free(&symbols->names);
}

static const struct symbol *last_up_to(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *items = symbols->list.items;
	size_t count = BISECT(i, symbols->list.count, items[i].start <= address);
	return count ? &items[count - 1] : NULL;
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *symbol = last_up_to(symbols, address);
	return symbol && address < symbol->end ? symbol : NULL;
}

const struct symbol *symbols_find_aliases(const struct symbols *symbols,
					  const struct symbol *symbol, size_t *count)
{
	const struct symbol *items = symbols->aliases.items;
	size_t first = BISECT(i, symbols->aliases.count, items[i].start < symbol->start);
	*count = BISECT(i, symbols->aliases.count, items[i].start <= symbol->start) - first;
	return *count ? &items[first] : NULL;
}

uint64_t symbols_lowest_start(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *symbol = last_up_to(symbols, address);
	return !symbol ? 0 : address < symbol->end ? symbol->start : symbol->end;
}
