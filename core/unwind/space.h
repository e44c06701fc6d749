/* Which code is mapped where in one process, at the moment that the records have reached. */
#ifndef UNWIND_SPACE_H
#define UNWIND_SPACE_H

#include "unwind/module.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* in the file, of `start` */
	struct module *module;
};

struct space {
	struct modules *modules;
	int32_t pid, parent_pid;
	struct module *jit;
	bool unread;                  /* /proc has more, and is read when a stack needs it */
	bool in_exec;                 /* the new program has not run yet */
	VEC(struct mapping) mappings; /* sorted, with no overlaps */
	int64_t reread_ns;            /* when /proc was last read for it */
	int64_t touched_ns;
};

/* Replaces whatever the mapping overlaps. */
int space_map(struct space *space, struct mapping mapping);
int space_copy(struct space *to, const struct space *from);
/* Adds those executable mappings from the text of /proc/PID/maps that overlap no known one. */
int space_parse_maps(struct space *space, char *text);
/* jit.c: the module for its code that has no file. */
struct module *space_jit(struct space *space);
const struct mapping *space_find(const struct space *space, uint64_t address);

#endif
