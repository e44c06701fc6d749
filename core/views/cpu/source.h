/* The view source: the source code of one function, with each line's share of the samples. */
#pragma once

#include "views/views.h"

struct source_row {
	const char *file, *file_path;
	int64_t line, samples;
	double self_pct, total_pct;
	const char *text; /* NULL if the file was not found, or has no such line */
};
