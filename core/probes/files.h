/* The program files in which a probe's name is looked for. [collector] */
#pragma once

#include "symbols/functions.h"
#include "target/target.h"

struct probe_file {
	char *path;
	int32_t pid; /* a process that has the file mapped, or 0 */
	struct functions
		functions; /* Its image is open, and its symbols are loaded on first use. */
};

/* Set the finder's paths, and zero the rest. */
struct probe_files {
	VEC(struct probe_file) list;
	struct map
		seen; /* by device and inode: 1 + the index in the list, or 0 if it is no program */
	struct finder finder;
};

/*
 * Adds the files that the target has mapped. For a command that has not started yet, adds those
 * that it will start with. The list may move.
 */
void probe_files_add_target(struct probe_files *files, const struct target *target);
/* Returns NULL unless the file is a program or a library for this machine. The list may move. */
struct probe_file *probe_files_add_path(struct probe_files *files, const char *path);
void probe_files_free(struct probe_files *files);

const struct symbols *probe_file_symbols(struct probe_files *files, struct probe_file *file);
/* Calls `visit` for each of the file's functions, once under each of its names. */
typedef void symbol_visitor(void *user, struct probe_file *file, const struct symbol *symbol,
			    const char *name);
void probe_file_visit(struct probe_files *files, struct probe_file *file, symbol_visitor *visit,
		      void *user);
