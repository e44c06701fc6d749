/* lanetop doctor: tries each source of data, and says how to allow the ones that are refused. */
#pragma once

#include "cli/options/options.h"

int command_doctor(struct options *options, struct error *error);

typedef void check_printer(bool good, const char *what, const char *gives, const char *remedy);

/* Prints the lines about GPUs. They come from running the GPU plugin for a moment. */
void doctor_check_gpus(struct options *options, check_printer *print);
