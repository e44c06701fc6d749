/* Turns V8's SharedFunctionInfo objects into functions and lines, and remembers them. */
#pragma once

#include "runtimes/v8/heap.h"

struct v8_script {
	struct buffer file;
	int32_t line_offset;
	VEC(uint32_t) line_ends; /* empty if the source could not be read */
};

/* A plain value. Its script is valid until v8_scripts_free. */
struct v8_function {
	struct managed_function *function; /* NULL if the object was no function */
	const struct v8_script *script;    /* NULL for a built-in function */
	uint32_t first_line;
};

/* A zeroed cache is empty. */
struct v8_scripts {
	struct map scripts;   /* by their ids, names and lengths */
	struct map functions; /* by the address of the SharedFunctionInfo */
	size_t bytes;
};

struct v8_function v8_function_of(struct runtime *runtime, const struct v8_heap *heap,
				  struct v8_scripts *scripts, uint64_t shared);
/* Gives the line of a position in the source, or 0 if that is not known. */
uint32_t v8_script_line(const struct v8_script *script, int64_t position);
void v8_scripts_free(struct v8_scripts *scripts);
