/* Formats error messages. */
#include "base/error.h"

#include "base/text.h"

void error_format(struct error *error, const char *format, ...)
{
	int saved = errno;
	struct error formatted;
	FORMAT_ARGUMENTS(formatted.text, format);
	*error = formatted;
	errno = saved;
}
