/* Names the code and data of modules, reading each module's symbols when first asked. */
#ifndef STACKS_NAMES_H
#define STACKS_NAMES_H

#include "base/buffer.h"
#include "stacks/module.h"

/* One thread's own tables, with its own handles on the files. A zeroed one is ready. */
struct names {
	struct map tables; /* by module id */
	int lookup_fd;     /* 0 until it has been tried */
	bool kernel_hidden;
};

/* Appends a function's name, else "module+0xSTART" from the unwind table, else "[unknown]". */
void names_of_code(struct names *names, const struct module *module, uint64_t offset,
		   struct buffer *out);
/* Appends "variable" or "variable+72" for a link-time address; false if none is there. */
bool names_of_data(struct names *names, const struct module *module, uint64_t address,
		   struct buffer *out);
void names_free(struct names *names);

#endif
