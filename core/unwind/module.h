/*
 * A module is something that holds code: a file that some process has mapped, the kernel, or memory
 * that has no file. A module stays allocated until the end of the run, but once it is retired it
 * holds no file and no tables. [collector, unless a comment says otherwise]
 */
#pragma once

#include <stdatomic.h>

#include "base/module_role.h"
#include "binary/jitdump/jitdump.h"
#include "runtimes/runtimes.h"
#include "unwind/files/mapped_file.h"
#include "unwind/files/recorded.h"
#include "unwind/rules/rule.h"

struct analysis;
struct module;
struct modules; /* all the modules of a run */

enum module_kind {
	/* A run has exactly one module of each of the first three kinds. */
	MODULE_KERNEL,
	MODULE_ANONYMOUS, /* stands for every mapping without a file, until a stack reaches one */
	MODULE_UNKNOWN,
	MODULE_FILE,
	MODULE_VDSO,
	MODULE_JIT,     /* the code that one process has generated */
	MODULE_JITDUMP, /* a jitdump file, which is mapped only so that profilers notice it */
	MODULE_MANAGED, /* its functions are known by name: managed code, stubs, or imported frames
			 */
};

/* Where a process's perf map may appear, and what tells it from a stale or forged one. */
struct jit_source {
	int tmp_fd;        /* the process's /tmp folder, or -1 */
	int32_t inner_pid; /* the pid that the process itself sees */
	uid_t owner;
	time_t born;
};

/*
 * Describes a module. From the time when the module is opened until it is retired, any thread may
 * read the description, and only `generation` changes.
 */
struct module_info {
	uint32_t id;
	enum module_kind kind;
	atomic_uint generation; /* rises when a JIT has put other code at the same addresses */
	int error;              /* a negative errno if the file could not be read */
	const char *path, *source_file;
	char build_id[IMAGE_ID_BYTES]; /* for a JIT, its runtime and its pid, as in "java 4711" */
	uint64_t bias;                 /* as image_bias gives it */
	int32_t pid;                   /* a live process that has mapped the module, or 0 */
	bool is_recorded, is_archive, is_go, is_c_library, is_retired;
	struct recorded recorded; /* zero in a live run */
	enum module_role role;
	const struct runtime_type *runtime;  /* set if the file is a managed runtime */
	struct managed_functions *functions; /* they name the offsets of a MODULE_MANAGED */
	struct jit_source jit;
	struct jitdump *jitdump; /* only a JIT has one, which is empty until it is given a file */
};

/*
 * For a caller, the offset is that of the last byte of its call instruction. The return address
 * itself might already belong to the next line or function.
 */
struct stack_frame {
	struct module *module;
	uint64_t offset;
};

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* the offset in the module that corresponds to `start` */
	struct module *module;
};

/* Turns an address inside a mapping into an offset in its module. */
static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

struct modules *modules_new(void);
void modules_free(struct modules *modules);
/* Says where to look for debug files that have unwind tables. The strings are not copied. */
void modules_set_symbol_paths(struct modules *modules, const struct symbol_paths *paths);
/* Gives the one module of the kernel, of anonymous memory, or of unknown code. */
struct module *modules_special(const struct modules *modules, enum module_kind kind);

/*
 * Finds or adds the module of a live mapping. *offset is the mapping's offset in its file, and
 * becomes its offset in the module; the two differ for a library inside an APK. Like the next two
 * functions, this returns NULL if memory ran out.
 */
struct module *modules_find(struct modules *modules, const struct mapped *mapped, uint64_t *offset);
struct module *modules_add_recorded(struct modules *modules, enum module_kind kind,
				    const char *path, const struct recorded *recorded);
/* Finds or adds a MODULE_MANAGED. `source_file` is NULL unless the role is MODULE_ROLE_NAMED. */
struct module *modules_find_managed(struct modules *modules, enum module_role role,
				    const char *path, const char *source_file);
struct managed_functions *modules_managed_functions(const struct modules *modules);
/* Takes over source.tmp_fd. */
struct module *modules_add_jit(struct modules *modules, const char *runtime, int32_t pid,
			       struct jit_source source);
/* Names the kernel's code from a recording's symbols, instead of from the running kernel. */
void modules_set_kernel_symbols(struct modules *modules, const struct symbols *symbols,
				uint64_t bias);

/* A reading of the processor's counter from the start of the run. */
struct jit_clock modules_first_counter(const struct modules *modules);

/* Counts the modules that are not retired. */
size_t modules_count(const struct modules *modules);
/*
 * Retires each file that was not marked since the last call. If it is mapped again, it gets a new
 * module.
 */
void modules_retire_unmarked(struct modules *modules);
void module_mark_used(struct module *module);

/*
 * This is inline because it is called for every stack frame. It relies on the description being the
 * first member of struct module.
 */
static inline const struct module_info *module_info(const struct module *module)
{
	return (const struct module_info *)module;
}

/* Opens the module, if that has not been tried yet. Returns NULL if it has no readable file. */
const struct image *module_open(struct module *module);
/* Gives the image if the module has been opened, and otherwise NULL. */
const struct image *module_image(const struct module *module);
/*
 * Opens another image of an open module, for a thread that must not share the collector's. Leaves
 * *image unchanged if there is no file. Gives -ESTALE if the file was overwritten. [any thread]
 */
int module_open_copy(const struct module *module, struct image **image);
/* Adds a file to the jitdump of a JIT. If `mapped` is not NULL, it gives the path and the fd. */
void module_add_jitdump(struct module *module, struct jitdump_file file,
			const struct module *mapped);
/* Gives the symbols that the type of a runtime wants from its file. */
const struct symbols *module_runtime_symbols(const struct module *module);
/* Raises the generation. [any thread] */
void module_note_replaced_code(struct module *module);

/* The module must be open. The rule is valid until the next call. */
const struct rule *module_find_rule(struct module *module, const struct arch *arch,
				    uint64_t offset);

/* Gives the analysis of the module's instructions, or NULL if it has no image. */
struct analysis *module_analysis(struct module *module);

/* For the next three the module must have an image. They cache what they read from it. */
/* Applies arch.system_call_before to the code whose last byte is at an offset. */
int module_system_call_at(struct module *module, uint64_t offset);
/* Applies arch.call_before to the code that ends at a link-time address. */
enum call_kind module_call_before(struct module *module, uint64_t address, int32_t *distance);
/* Gives the symbol of the function at a link-time address, or NULL. */
const struct symbol *module_find_function(struct module *module, uint64_t address);
