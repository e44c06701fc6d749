/* A file of code that some process has mapped, or the kernel, or memory with no file. */
#ifndef STACKS_MODULE_H
#define STACKS_MODULE_H

#include <sys/stat.h>

#include "base/map.h"
#include "stacks/image.h"
#include "stacks/rule.h"

enum module_kind {
	MODULE_FILE,
	MODULE_VDSO,
	MODULE_KERNEL,
	MODULE_ANONYMOUS,
	MODULE_UNKNOWN
};

/* Modules live until the end of the run. */
struct module {
	/* Fixed once `opened`; other threads may read these. */
	uint32_t id;
	enum module_kind kind;
	char *path;
	uint64_t inode;
	bool opened;
	int error; /* why there is no image */
	int fd;

	/* The collector's alone. */
	bool announced;
	struct stat file;
	struct image *image;
	Dwarf_CFI *cfi;
	struct map rule_index; /* file offset -> 1 + index */
	VEC(struct rule) rules;
};

struct modules {
	VEC(struct module *) all;
	struct map by_file;
	struct module *kernel, *anonymous, *unknown;
};

int modules_init(struct modules *modules);
void modules_free(struct modules *modules);
/* The module for a mapping as the kernel names it. NULL if memory ran out. */
struct module *modules_find(struct modules *modules, const char *path, uint64_t device,
			    uint64_t inode);

/* Opens the file that `pid` has mapped at [start, end), and not one that has replaced it. */
void module_open(struct module *module, int32_t pid, uint64_t start, uint64_t end);

#endif
