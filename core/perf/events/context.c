/* Formats the notes of core/perf. */
#include "perf/events/context.h"

#include "base/text.h"

void perf_note(const struct perf_context *context, const char *role, const char *format, ...)
{
	char text[512];
	FORMAT_ARGUMENTS(text, format);
	context->note(context->user, role, text);
}
