/* Opens a recording, whether ours or another tool's, as a descriptor that can seek. */
#pragma once

#include "base/error.h"

/* The path "-" means standard input. Close *fd even after a failure. */
int input_open(const char *path, int *fd, struct error *error);
