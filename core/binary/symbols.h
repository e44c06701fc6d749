/* A sorted table of the functions or variables of one module. */
#ifndef BINARY_SYMBOLS_H
#define BINARY_SYMBOLS_H

#include "base/buffer.h"
#include "binary/image.h"

struct symbol {
	uint64_t start, end;
	uint32_t name; /* into the table's names */
	uint32_t rank; /* of several at one address, the lowest is used */
};

struct symbols {
	VEC(struct symbol) list;
	struct buffer names;
};

/* Adds the functions, or else the variables, of .symtab and .dynsym. `code` is the module itself.
 */
int symbols_load_elf(struct symbols *symbols, const struct image *image, const struct image *code,
		     bool functions);
/* From the text of /proc/kallsyms. -EACCES if it hides the addresses. */
int symbols_load_kernel(struct symbols *symbols, const char *path);
/* The same from a copy, which is changed. Its addresses from `end` on are left out. */
int symbols_parse_kernel(struct symbols *symbols, char *text, uint64_t end);
/* For a table from elsewhere: add each symbol, and then sort. */
int symbols_add(struct symbols *symbols, uint64_t start, uint64_t end, const char *name,
		size_t length, bool local);
void symbols_sort(struct symbols *symbols);
void symbols_free(struct symbols *symbols);

/* The symbol that covers an address, never merely the nearest one; or NULL. */
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);

/* stubs.c: appends "function@plt"; and finds the function that is only a jump to `start`. */
bool symbols_name_stub(const struct symbols *functions, const struct image *image, uint64_t address,
		       struct buffer *out);
const struct symbol *symbols_find_jump_to(const struct symbols *functions,
					  const struct image *image, uint64_t start);

static inline const char *symbols_name(const struct symbols *symbols, const struct symbol *symbol)
{
	return symbols->names.data + symbol->name;
}

#endif
