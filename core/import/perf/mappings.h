/* Turns the mappings of a perf.data into modules, and finds the names of its kernel's functions. */
#pragma once

#include "import/common/importer.h"
#include "import/perf/perf_file.h"

struct mappings;

/* Returns NULL if memory ran out. */
struct mappings *mappings_new(struct importer *importer, struct perf_file *file);
void mappings_free(struct mappings *mappings);
/* Takes a PERF_RECORD_MMAP or a PERF_RECORD_MMAP2. */
void mappings_apply(struct mappings *mappings, const struct timed_record *timed);
/* Call before unwinding a stack with kernel frames. Only the first call does any work. */
void mappings_find_kernel(struct mappings *mappings);
