#include "common/kernel_text.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The kernel writes integers, and a locale must not decide how they are read. */
double text_number(const char *text)
{
	text += strspn(text, " \t");
	bool negative = *text == '-';
	size_t digits = strspn(text + negative, "0123456789");
	if (!digits || digits > 20 ||
	    (text[negative + digits] && !isspace((unsigned char)text[negative + digits]) &&
	     !strchr("%@.,M", text[negative + digits])))
		return NAN;
	return (double)strtoull(text + negative, NULL, 10) * (negative ? -1 : 1);
}

const char *text_next_line(const char *line)
{
	const char *end = strchr(line, '\n');
	return end ? end + 1 : NULL;
}

double text_value(const char *text, const char *key)
{
	for (const char *line = text; line; line = text_next_line(line))
		if (strncmp(line, key, strlen(key)) == 0)
			return text_number(line + strlen(key));
	return NAN;
}

const char *text_word(const char *line, int index)
{
	for (line += strspn(line, " \t"); index--; line += strspn(line, " \t"))
		line += strcspn(line, " \t\n");
	return line;
}

const char *path_name(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}
