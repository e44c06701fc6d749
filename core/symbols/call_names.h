/* Names system calls. [any thread] */
#pragma once

#include "base/util.h"

/* Writes "syscall_N" for a number that is not known. */
void call_name_of(int32_t number, bool is_32_bit, char *name, size_t name_bytes);
/* Whether a function of the C library is named after a system call, as __GI___libc_write is. */
bool call_has_wrapper_named(const char *function);
