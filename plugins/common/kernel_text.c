/* Finds numbers, words and lines in text. */
#include "common/kernel_text.h"

#include "base/text.h"

/* The kernel writes only integers. strtod is not used, because its result depends on the locale. */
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
		if (text_starts_with(line, key))
			return text_number(line + strlen(key));
	return NAN;
}

const char *text_word(const char *line, int index)
{
	for (line += strspn(line, " \t"); index--; line += strspn(line, " \t"))
		line += strcspn(line, " \t\n");
	return line;
}

double text_field(const char *line, int index)
{
	return text_number(text_word(line, index));
}
