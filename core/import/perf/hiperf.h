/* Reads what hiperf, the profiler of HarmonyOS, adds to a perf.data: symbols, shared stacks and
 * ArkTS. */
#pragma once

#include "import/common/importer.h"
#include "import/perf/perf_file.h"

/* These two read a feature, and set the bytes' `overrun` if they find damage. */
void hiperf_read_files(struct perf_file *file, struct bytes *bytes);
void hiperf_read_shared_stacks(struct perf_file *file, struct bytes *bytes);

/* Fills `stack` from a sample that hiperf has unwound. Returns false if the sample has no such
 * chain. */
bool hiperf_stack(struct importer *importer, const struct perf_file *file,
		  const struct thread *thread, const struct sample *sample, struct stack *stack);
