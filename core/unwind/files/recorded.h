/* Finds the file of a module that another tool has recorded. The file may be anywhere, or gone. */
#pragma once

#include "binary/finder.h"
#include "binary/symbols.h"

/* What the recording says about a module. Whatever this points to must outlive the module. */
struct recorded {
	char id[IMAGE_ID_BYTES];       /* the build id, or empty */
	const struct symbols *symbols; /* if the recording brings symbols, the file is not read */
	uint64_t bias;                 /* added to an offset, this gives an address in `symbols` */

	struct finder *finder;
	/*
	 * Without a build id, these three tell whether the file at the recorded path is the same.
	 */
	bool is_from_here; /* the recording was made on this machine */
	uint64_t inode;
	time_t written; /* when the recording was written */
	uint64_t mapped_bytes, mapped_end;
};

/* These return a descriptor, or a negative number. */
int recorded_open(const struct recorded *recorded, const char *path, bool is_vdso);
/* Opens a file in perf's build id cache. The name is "elf", "vdso" or "kallsyms". */
int recorded_open_cached(const char *id, const char *name);
