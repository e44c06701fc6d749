/* Formats error messages. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *error, const char *format, ...)
{
	int saved = errno;
	struct error formatted;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(formatted.text, sizeof(formatted.text), format, arguments);
	va_end(arguments);
	*error = formatted;
	errno = saved;
}
