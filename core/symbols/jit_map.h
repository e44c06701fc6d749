/* The names that a JIT writes to /tmp/perf-PID.map. The file grows, and can appear late. */
#ifndef SYMBOLS_JIT_MAP_H
#define SYMBOLS_JIT_MAP_H

#include "binary/finder.h"
#include "unwind/module.h"

struct jit_entry {
	uint64_t start, end;
	size_t name;
};

/* A zeroed one is empty. */
struct jit_map {
	VEC(struct jit_entry) entries; /* sorted, with no overlaps */
	struct buffer names;
	struct stat file; /* as last read */
	off_t parsed_bytes;
	uint64_t end_hash; /* of the last bytes parsed, to tell a file that was written anew */
};

/* Reads what is new, and returns whether there was any. Where code has been replaced, the module's
 * generation rises. */
bool jit_map_refresh(struct jit_map *map, struct module *module, struct finder *finder);
const char *jit_map_find(const struct jit_map *map, uint64_t address);
void jit_map_free(struct jit_map *map);

#endif
