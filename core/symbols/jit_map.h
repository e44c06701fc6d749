/*
 * Names generated code, from the process's jitdump or else from its perf map. That is the file
 * /tmp/perf-PID.map, in which a JIT lists the names of the code that it generates. The file may
 * appear late, and grows while the program runs.
 */
#pragma once

#include "unwind/module.h"

/* A zeroed map is empty. */
struct jit_map {
	void *entries;    /* a tree for tsearch(); no two entries overlap */
	struct stat file; /* as it was when it was last read */
	off_t parsed_bytes;
	/* a hash of the last bytes parsed, to notice a file that was rewritten */
	uint64_t end_hash;
	struct jitdump *dump; /* the module's */
	unsigned late_names;  /* as jitdump_report last gave it */
};

/*
 * Reads the new lines, and returns whether there may be new names. If new code has replaced old
 * code, this raises the module's generation.
 */
bool jit_map_refresh(struct jit_map *map, struct module *module, struct finder *finder);
/* The name is valid until the next refresh. */
const char *jit_map_find(const struct jit_map *map, uint64_t offset);
void jit_map_free(struct jit_map *map);
