/* Opens a recording of any tool, so that it can be read at any place. */
#ifndef RECORDING_INPUT_H
#define RECORDING_INPUT_H

#include "base/error.h"

/* "-" is standard input. Close *fd in every case. */
int input_open(const char *path, int *fd, struct error *error);

#endif
