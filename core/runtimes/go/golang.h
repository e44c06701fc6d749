/* Go's own table of functions, which even a stripped program keeps. Go 1.18 and later. */
#ifndef RUNTIMES_GO_GOLANG_H
#define RUNTIMES_GO_GOLANG_H

#include "binary/image.h"

struct go_function {
	const char *name;
	int32_t frame_bytes; /* between SP and the return address, at this address; -1 if not known
			      */
	bool is_root;
	bool switches_stack; /* so its caller cannot be found */
};

/* Looks for the table, and keeps it in the image. */
void golang_find_table(struct image *image);
bool golang_lookup(const struct image *image, uint64_t address, struct go_function *function);

#endif
