/* What another tool's recording says about a module, whose file may be anywhere or nowhere. */
#ifndef UNWIND_RECORDED_H
#define UNWIND_RECORDED_H

#include "binary/finder.h"
#include "binary/symbols.h"

/* Zero for a module of a live run. What it points to must outlive the module. */
struct recorded {
	char id[IMAGE_ID_BYTES];       /* its build id, or empty */
	const struct symbols *symbols; /* if the recording brings them; the file is then not read */
	uint64_t bias;                 /* from an offset to an address among those */

	struct finder *finder;
	/* Without a build id, these tell whether the file at its path is the one. */
	bool is_from_here;
	uint64_t inode;
	time_t written; /* the recording */
	uint64_t mapped_bytes, mapped_end;
};

struct module;

/* Finds the module's file, and keeps it open. */
int recorded_open(struct module *module);
/* As names_of_code. */
bool recorded_name(const struct recorded *recorded, uint64_t offset, struct buffer *out);
/* Opens a file of perf's build id cache: "elf", "vdso" or "kallsyms". */
int recorded_open_cached(const char *id, const char *name);

#endif
