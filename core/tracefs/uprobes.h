/*
 * Defines tracepoints at places in program files. A small child process removes the definitions as
 * soon as lanetop lets go of them or dies. [one thread]
 */
#pragma once

#include <sys/types.h>

#include "base/units.h"

/* A zeroed one has defined nothing. */
struct uprobes {
	pid_t remover;
	int file_fd, pipe_fd;
	size_t count;
};

struct uprobe {
	int fd;             /* of the program file */
	uint64_t offset;    /* in that file */
	uint64_t semaphore; /* the offset of a USDT probe's semaphore, or 0 */
	unsigned site;      /* the value of the tracepoint's field "site" */
};

/* Gets ready to define tracepoints, unless it is ready. Returns -ENOENT if the kernel has none. */
int uprobes_open(struct uprobes *uprobes);
/* Defines one tracepoint that fires at all these places, and gives its name as "system:name". */
int uprobes_define(struct uprobes *uprobes, const struct uprobe *places, size_t count,
		   struct label *name);
/* Removes all definitions. No perf event may have any of them open. */
void uprobes_close(struct uprobes *uprobes);
