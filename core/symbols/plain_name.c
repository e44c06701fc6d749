/* Finds the part of a demangled name that says which function it is. */
#include "symbols/plain_name.h"

#include "base/text.h"

#define ANONYMOUS "(anonymous namespace)"

void plain_name_of(const char *readable, struct plain_name *name)
{
	const char *start = readable + (*readable == '<');
	const char *at = start;
	while (*at && *at != '<') {
		if (*at == '(' && text_starts_with(at, ANONYMOUS))
			at += strlen(ANONYMOUS);
		/* A bracket after a dot is part of a Go method's name: package.(*Type).Name. */
		else if (*at == '(' && (at == start || at[-1] != '.'))
			break;
		else if (*at++ == ' ' && *readable != '<')
			start = at;
	}
	size_t size_bytes = at > start ? (size_t)(at - start) + 1 : SIZE_MAX;
	text_copy(name->text, MIN(size_bytes, sizeof(name->text)), at > start ? start : readable);
}
