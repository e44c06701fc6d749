/* Searches an ELF file's symbol tables by name. */
#include "binary/exports.h"

#include <unistd.h>

#include "base/text.h"
#include "binary/pattern.h"

#define MOST_NAME_BYTES (32 * MIB)

static void load_table(const struct image *image, const char *section_name, const char *patterns,
		       struct symbols *found)
{
	GElf_Shdr header;
	Elf_Scn *section = image_find_section(image, section_name, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym entry;
	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(image->elf, header.sh_link, entry.st_name);
		if (name && entry.st_shndx != SHN_UNDEF && pattern_matches(name, patterns))
			symbols_add(found, entry.st_value, entry.st_value + entry.st_size, name,
				    strlen(name), false);
	}
}

void exports_load(const struct image *image, const char *patterns, bool also_private,
		  struct symbols *found)
{
	load_table(image, ".dynsym", patterns, found);
	char pattern[128];
	for (const char *rest = patterns;
	     also_private && text_split(&rest, " ", pattern, sizeof(pattern));)
		if (!exports_find(found, pattern))
			load_table(image, ".symtab", pattern, found);
}

const struct symbol *exports_find(const struct symbols *symbols, const char *patterns)
{
	VEC_EACH(symbol, &symbols->list)
		if (pattern_matches(symbols_name(symbols, symbol), patterns))
			return symbol;
	return NULL;
}

/* libelf is not used for this, because it would keep the section in memory. */
void exports_read_names(const struct image *image, struct buffer *names)
{
	GElf_Shdr header;
	if (!image_find_section(image, ".dynstr", &header) || header.sh_size > MOST_NAME_BYTES)
		return;
	size_t before = names->size;
	char *room = buffer_extend(names, header.sh_size);
	ssize_t got = room ? pread(image->fd, room, header.sh_size, (off_t)header.sh_offset) : 0;
	buffer_truncate(names, before + (size_t)MAX(got, 0));
}
