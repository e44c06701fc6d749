/* Opens the recording that a command is about, and shows progress while it loads. */
#ifndef CLI_LOAD_H
#define CLI_LOAD_H

#include "cli/options/options.h"

/* Close *out even after a failure. */
int load_recording(const struct options *options, const char *path, struct session **out,
		   struct error *error);
/* The same, for the file that input_path names. */
int load_input(const struct options *options, struct session **out, struct error *error);
/* The file that -i or the operand names. Without either, it is lanetop.data, or else perf.data. */
const char *input_path(const struct options *options);

#endif
