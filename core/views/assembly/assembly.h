/* The view assembly: the instructions of one function, with each one's share of the samples. */
#pragma once

#include "views/views.h"

struct assembly_row {
	const char *address; /* in hexadecimal, as objdump shows it */
	const char *text;
	int64_t samples;
	double self_pct, total_pct;
	double loop_pct;    /* the total of the loop that is entered here; otherwise NaN */
	int64_t loop_depth; /* how many loops lie around the instruction */
	const char *jumps;  /* see arrows.h */
	/* These are of the innermost inlined function, and NULL or UNKNOWN without lines. */
	const char *file, *file_path;
	int64_t line;
	const char *source;  /* the line's text, unless the instruction before has the same line */
	const char *inlined; /* "inner < outer", without the real function; or NULL */
	const char *target;  /* the address that a jump within the function leads to; or NULL */
	const char *callee;  /* the function that the instruction leads to; or NULL */
	const char *symbol, *dso; /* the real function, which the chosen one may be inlined into */
};
