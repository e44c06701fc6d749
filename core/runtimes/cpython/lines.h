/* Decodes the three forms in which CPython maps bytecode to lines. */
#pragma once

#include "base/vec.h"
#include "binary/bytes.h"

/* A run of bytecode that belongs to one line. It starts where the previous run ends. */
struct python_line {
	uint32_t end_offset, line;
};

typedef VEC(struct python_line) python_lines;

/* Appends the runs of a code object's table, for Python 3.`minor`. */
void python_lines_decode(int minor, struct bytes table, uint32_t first_line, python_lines *lines);
/* Returns 0 for an offset beyond the table. */
uint32_t python_lines_find(const python_lines *lines, int64_t offset);
