/* The lines of `lanetop doctor` about GPUs. They come from running the GPU plugin for a moment. */
#pragma once

#include "cli/options/options.h"

typedef void check_printer(bool good, const char *what, const char *gives, const char *remedy);

void doctor_check_gpus(struct options *options, check_printer *print);
