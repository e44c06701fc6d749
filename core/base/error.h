/* An error message: one line that tells the user what failed, why, and what to do about it. */
#pragma once

#include "base/util.h"

/* The error code for a mistake in the user's request. lanetop then exits with status 2. */
#define EUSAGE EDOM

struct error {
	char text[768];
};

/* Sets the message and returns `code`. The old message may be one of the arguments. */
#define error_set(error, code, ...) (error_format(error, __VA_ARGS__), (code))
#define error_no_memory(error) error_set(error, -ENOMEM, "out of memory")

/* Sets the message, and does not change errno. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Returns errno as a negative code. The result is never 0. */
static inline int error_code(void)
{
	int code = -errno;
	return code < 0 ? code : -EIO;
}
