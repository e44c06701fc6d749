/* Finds the functions that a name stands for, and defines their probes. [collector] */
#pragma once

#include "probes/request.h"

/* The name is FUNCTION, LIBRARY:FUNCTION or LIBRARY+0xADDRESS, and the first two may be globs. */
int function_probes_define(struct probe_request *request, const char *name);
