/*
 * Names the files and sockets that system calls are made on.
 *
 * Records arrive late, and by then a descriptor's number may belong to another file. So a name is
 * read from /proc, and is believed only once the records have passed that moment without a `close`.
 * A descriptor that is open for less than about a tenth of a second gets no name.
 */
#pragma once

#include "base/vec.h"
#include "common/host.h"
#include "common/sockets.h"

/* One process's descriptors, by their number. Free it with VEC_FREE. */
typedef VEC(struct descriptor) descriptor_table;

/* Set the host, and zero the rest. */
struct descriptor_names {
	const struct lanetop_host *host;
	struct map labels;
	struct socket_lookups lookups;
};

struct descriptor {
	uint32_t track;
	enum {
		UNUSED,
		IN_USE,
		READ,
		NAMED
	} state;
	uint32_t label;
	int64_t first_ns, read_ns; /* when it was first used, and when its name was read */
};

/* The process that a table belongs to. */
struct descriptor_owner {
	struct descriptor_names *names;
	descriptor_table *table;
	uint32_t task;
	int32_t pid;
};

/* Returns whether the descriptor has to be named. */
bool descriptors_use(descriptor_table *table, int32_t fd, int64_t time_ns);
/* The descriptors from `first` to `last` refer to no file from now on, or to an unknown one. */
void descriptors_close(struct descriptor_owner owner, uint32_t first, uint32_t last,
		       int64_t time_ns);
/*
 * Call when all records before a time have been taken. Returns whether some name is still pending.
 */
bool descriptors_catch_up(struct descriptor_owner owner, int64_t time_ns);
