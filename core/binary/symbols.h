/* A table of the functions or the variables of one module, sorted by address. */
#pragma once

#include "base/buffer.h"
#include "binary/image.h"

struct symbol {
	uint64_t start, end;
	uint32_t name; /* an offset into the table's names */
	uint32_t rank; /* of several symbols at one address, the one with the lowest rank is kept */
};

/* A zeroed table is empty. */
struct symbols {
	VEC(struct symbol) list;
	struct buffer names;
};

/*
 * Adds the functions, or else the variables, from an image's .symtab and .dynsym. `code` is the
 * module itself, which differs from `image` if that is a debug file.
 */
int symbols_load_elf(struct symbols *symbols, const struct image *image, const struct image *code,
		     bool functions);
/*
 * Adds the functions from a file such as /proc/kallsyms. Gives -EACCES if it hides the addresses.
 */
int symbols_load_kernel(struct symbols *symbols, const char *path);
/* Does the same for text in memory. Addresses from `end` on are left out. */
int symbols_parse_kernel(struct symbols *symbols, char *text, uint64_t end);
/* To build a table from any other source, add each symbol, and then sort the table. */
int symbols_add(struct symbols *symbols, uint64_t start, uint64_t end, const char *name,
		size_t length, bool local);
void symbols_sort(struct symbols *symbols);
void symbols_free(struct symbols *symbols);

/* Returns the symbol that covers an address, or NULL. A symbol that is only near does not count. */
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);

static inline const char *symbols_name(const struct symbols *symbols, const struct symbol *symbol)
{
	return symbols->names.data + symbol->name;
}
