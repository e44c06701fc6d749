/* The one line that tells the user what failed, why, and what to do about it. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <errno.h>

#include "base/util.h"

/* The user asked for something that makes no sense; the exit status is 2. */
#define EUSAGE EDOM

struct error {
	char text[768];
};

/* Sets the text, which may be among the arguments, and returns `code`. */
#define error_set(error, code, ...) (error_format(error, __VA_ARGS__), (code))
#define error_no_memory(error) error_set(error, -ENOMEM, "out of memory")

/* Leaves errno as it was. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* errno as a negative code, which is never 0. */
static inline int error_code(void)
{
	int code = -errno;
	return code < 0 ? code : -EIO;
}

#endif
