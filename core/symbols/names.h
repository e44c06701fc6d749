/* Names the code and data of a running target's modules, reading each one's symbols when first
 * asked. */
#ifndef SYMBOLS_NAMES_H
#define SYMBOLS_NAMES_H

#include "binary/finder.h"
#include "unwind/unwind.h"

/* One thread's own tables, with its own handles on the files. Zero it, then set the finder's paths.
 */
struct names {
	struct finder finder;
	struct map tables; /* by module id */
	int lookup_fd;     /* 0 until it has been tried */
};

/* Appends a function's name, else "module+0xSTART" from the unwind table, else "[unknown]". False
 * for those. */
bool names_of_code(struct names *names, struct module *module, uint64_t offset, struct buffer *out);
/* Appends "variable" or "variable+72" for a link-time address; false if none is there. */
bool names_of_data(struct names *names, struct module *module, uint64_t address,
		   struct buffer *out);
/* Reads the JITs' maps again; true if any has changed. */
bool names_refresh(struct names *names);
void names_drop_retired(struct names *names);
void names_free(struct names *names);

struct stacks;
struct names *names_open(const struct symbol_paths *paths);
void names_close(struct names *names);
bool names_of_variable(struct names *names, struct stacks *stacks, uint32_t process,
		       uint64_t address, struct buffer *out);

#endif
