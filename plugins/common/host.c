/* Formats the notes that plugins give to the host. */
#include "common/host.h"

#include <stdarg.h>
#include <stdio.h>

void host_note(const struct lanetop_host *host, const char *role, const char *format, ...)
{
	char text[2048];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	host->note(host, role, text);
}
