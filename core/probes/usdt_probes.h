/* Finds the USDT probes that a name stands for, and defines them. [collector] */
#pragma once

#include "probes/request.h"

#define USDT_PREFIX "usdt:"

/* The name follows the prefix. It is [PATH:]PROVIDER:NAME, which may be a glob, or a pair. */
int usdt_probes_define(struct probe_request *request, const char *name);
