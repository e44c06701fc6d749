/* Names system calls. [any thread] */
#pragma once

#include "base/util.h"

/* Writes "syscall_N" for a number that is not known. */
void call_name_of(int32_t number, bool is_32_bit, char *name, size_t name_bytes);
