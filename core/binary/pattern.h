/*
 * Matches the names of files and functions against built-in lists of patterns. fnmatch() would
 * convert each name to wide characters for each pattern, which is too slow for every stack frame.
 */
#pragma once

#include "base/util.h"

/* The file names of the C library. Both the unwinder and frame_classify must recognise it. */
#define C_LIBRARY_FILES                                                               \
	"libc.so libc.so.# libc-#.so libpthread.so.# libpthread-#.so ld-musl-*.so.# " \
	"libc.musl-*.so.#"

/*
 * Whether the whole text matches one of the patterns, which are separated by single spaces. In a
 * pattern, '*' stands for any text, '?' for one character, '#' for a version number such as
 * "6.0.30", and '%' for a hash of 16 hexadecimal digits. [any thread]
 */
bool pattern_matches(const char *text, const char *patterns);
