/*
 * The address space of one process: which code is mapped where, at the moment that the records have
 * reached. [collector]
 */
#pragma once

#include "unwind/copies.h"

/* Set the first four members, and zero the rest. */
struct space {
	struct modules *modules;
	int32_t pid, parent_pid;      /* 0 if the process is not on this machine */
	struct runtimes *runtimes;    /* NULL if managed runtimes are not to be read */
	VEC(struct mapping) mappings; /* sorted, with no overlaps */
	int64_t now_ns;               /* the time of the stack that is being unwound */
	struct module *jit;           /* made when a stack first reaches anonymous code */
	/* The jitdump files that have been mapped. The first few have been given to `jit`. */
	VEC(struct module *) jitdumps;
	size_t jitdumps_given;
	struct copies *copies; /* made when a stack first reaches code without an image */
	int64_t jit_sought_ns;
	bool has_own_jit;        /* short pieces of its code are not looked for in files */
	struct map outer_frames; /* by tid; see outer_frames.h */
	uint64_t changes;        /* how often the mappings have changed */
	/* See managed.h. */
	struct runtime_entry *runtime;
	struct module *runtime_module;
	uint64_t runtime_bias;
	bool has_searched_runtime; /* since a file was last mapped */
};

/* Makes an empty space into a copy of its parent's. Returns false if memory ran out. */
bool space_inherit(struct space *space, const struct space *parent);
/* Empties the space and frees its memory, when its program has ended or been replaced. */
void space_clear(struct space *space);
/* Calls module_mark_used for each of its modules. */
void space_mark_used(const struct space *space);

/* Says when the next stack was taken, and drops the copies that have been overwritten since. */
void space_set_time(struct space *space, int64_t now_ns);

/* Adds a mapping, which replaces whatever it overlaps. */
int space_map(struct space *space, struct mapping mapping);
/* Adds the executable mappings in the text of /proc/PID/maps, except where one is known. */
int space_parse_maps(struct space *space, char *text);
/* Reads and parses that file. With `replace`, the known mappings are dropped first. */
void space_read_maps(struct space *space, bool replace);

/*
 * Gives the open module whose code runs at an address, and the offset in it; or NULL if nothing is
 * mapped there. This may change the mappings.
 */
struct module *space_locate(struct space *space, uint64_t address, uint64_t *offset);
const struct mapping *space_find(const struct space *space, uint64_t address);
/*
 * Gives the image that is mapped at an address, and the link-time address of that place; or NULL.
 */
const struct image *space_find_image(const struct space *space, uint64_t address, uint64_t *linked);
/* Does the same for a module's data, including its variables, and gives the module. */
struct module *space_find_data(const struct space *space, uint64_t address, uint64_t *linked);
