/* A file of code that some process has mapped, or the kernel, or memory with no file. */
#ifndef UNWIND_MODULE_H
#define UNWIND_MODULE_H

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/map.h"
#include "binary/image.h"
#include "binary/symbols.h"
#include "binary/zip.h"
#include "unwind/recorded.h"
#include "unwind/rule.h"

enum module_kind {
	MODULE_FILE,
	MODULE_VDSO,
	MODULE_KERNEL,
	MODULE_ANONYMOUS,
	MODULE_JIT,
	MODULE_UNKNOWN
};

struct module_info {
	uint32_t id;
	enum module_kind kind;
	const char *path;
	const char *build_id;
	uint64_t bias;
	atomic_uint generation;
	int error;
	bool is_recorded, is_archive, is_go, is_retired;
};

struct jit_source {
	int tmp_fd;
	int32_t inner_pid;
	uid_t owner;
	time_t born;
};

/* Modules live until the end of the run, though a retired one holds nothing. */
struct module {
	/* Fixed once `opened`; other threads may read these. */
	uint32_t id;
	enum module_kind kind;
	char *path;
	int32_t pid; /* of a process that has it */
	bool opened;
	int error; /* why there is no image */
	int fd;    /* for a JIT, of its /tmp */
	struct stat file;
	bool is_archive;
	struct zip_part part; /* of the archive that it is in; else zero */
	struct {
		int32_t inner_pid;
		uid_t owner;
		time_t born;
		char description[32]; /* its runtime and its pid */
	} jit;
	struct recorded recorded;
	atomic_uint generation; /* rises when a JIT has put other code at the same addresses */

	/* The collector's alone. */
	struct module_info info;
	bool announced;
	bool in_use, retired; /* since the last sweep; for good */
	struct image *image;
	Dwarf_CFI *cfi;
	Dwarf *dwarf;             /* opened only for its .debug_frame */
	struct image *mini_debug; /* which may be in here */
	bool dwarf_tried;
	struct symbols functions; /* loaded only for code that has no unwind entry */
	bool has_functions;
	struct map calls;        /* what comes before a return address */
	struct map system_calls; /* file offset -> 2 + the number of the call that ends there */
	struct map rule_index;   /* file offset -> 1 + index */
	VEC(struct rule) rules;
};

struct modules {
	VEC(struct module *) all;
	struct map by_file;
	size_t retired_count;
	struct module *kernel, *anonymous, *unknown;
};

const struct module_info *module_info(struct module *module);
struct module *modules_add_recorded(struct modules *modules, enum module_kind kind,
				    const char *path, const struct recorded *recorded);
struct module *modules_add_jit(struct modules *modules, const char *runtime, int32_t pid,
			       struct jit_source source);
void modules_set_kernel_symbols(struct modules *modules, const struct symbols *symbols,
				uint64_t bias);

int modules_init(struct modules *modules);
void modules_free(struct modules *modules);

/* A mapping as the kernel describes it. */
struct mapped {
	const char *path;
	uint64_t device, inode;
	uint64_t start, end;
	int32_t pid, parent_pid;
	int64_t time_ns; /* 0 if it is known to be there now */
};

/*
 * Takes hold of the file that was mapped, and not of one that has replaced it. The mapping's offset
 * in that file becomes its offset in the module. NULL if memory ran out.
 */
struct module *modules_find(struct modules *modules, const struct mapped *mapped, uint64_t *offset);
struct module *modules_add(struct modules *modules, enum module_kind kind, const char *path);

/* Lets go of its file and tables. If the file is mapped again, that is a new module. */
void modules_retire(struct modules *modules, struct module *module);

/* A new descriptor of our own vDSO, for a process whose mapping of it has this size and end. */
int module_open_vdso(uint64_t size_bytes, uint64_t end);
/* Reads the file's tables, once. */
void module_open(struct module *module);
bool module_was_rewritten(const struct module *module);

#endif
