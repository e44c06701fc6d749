/*
 * Finds the scopes in a readable function name of C++, Rust, Go or Java. It works on the text,
 * since recordings and JITs give many names that are not mangled.
 */
#pragma once

#include "base/buffer.h"

#define MOST_SCOPES 16

/*
 * Code that several functions share is named "first [shared with second]", or "first [shared with
 * second and 3 more]". A function that was inlined into such code is named "name [shared]".
 */
#define NAME_SHARED " [shared"

struct name_parts {
	/* The scopes and the function's own name, without any arguments: "std::vector::at". */
	struct buffer path;
	/*
	 * Where the innermost scopes start in the path. The last one is the function's own name. A
	 * closure has no name, so it counts as a part of the function that it is written in.
	 */
	size_t starts[MOST_SCOPES], count;
	/* What sets this code apart from the function itself, such as ".cold" or "@plt". */
	struct buffer marks;
	/* Where the name starts and ends, without a prefix, the parameters and the marks. */
	size_t start, end;
};

/*
 * Fills zeroed parts, which the caller always frees. Returns false if the text is not such a name.
 * Takes time proportional to the length of the text.
 */
bool name_parts_read(const char *name, struct name_parts *parts);
void name_parts_free(struct name_parts *parts);
