/* A table of the functions or the variables of one module, sorted by address. */
#pragma once

#include "base/buffer.h"
#include "binary/image.h"

/* Where a symbol's end comes from. Assembly often gives no sizes. The surest source is first. */
enum symbol_end {
	END_FROM_SIZE,
	END_FROM_UNWIND_ENTRY,
	/* The next symbol, the next unwind entry, or the end of the section. */
	END_GUESSED,
	/* The same, in a table of exported names. Unnamed functions may lie before this end. */
	END_GUESSED_FROM_EXPORTS,
};

struct symbol {
	uint64_t start, end;
	uint32_t name; /* an offset into the table's names */
	/* Of several symbols at one address, the one with the lowest rank is kept. */
	uint32_t rank : 24;
	uint32_t end_source : 2; /* an enum symbol_end */
	bool is_label : 1;       /* The symbol has no type, and is known only to lie in code. */
	bool is_local : 1;
	/* The symbol is weak, has a version or is chosen at run time, as most aliases in C are. */
	bool may_be_alias : 1;
	bool is_resolver : 1; /* The code only chooses the real function (an IFUNC). */
};

/* A zeroed table is empty. */
struct symbols {
	VEC(struct symbol) list;
	struct buffer names;
	/* If this is set, all the functions that have a size and share their address are kept. */
	bool keeps_aliases;
	VEC(struct symbol) aliases;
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
/* Returns the first of the aliases at a symbol's address, itself included, and their count, or 0.
 */
const struct symbol *symbols_find_aliases(const struct symbols *symbols,
					  const struct symbol *symbol, size_t *count);
/* As far as the table tells, the function at an address does not start before the result. */
uint64_t symbols_lowest_start(const struct symbols *symbols, uint64_t address);

static inline const char *symbols_name(const struct symbols *symbols, const struct symbol *symbol)
{
	return symbols->names.data + symbol->name;
}

static inline bool symbol_end_is_guess(const struct symbol *symbol)
{
	return symbol->end_source >= END_GUESSED;
}
