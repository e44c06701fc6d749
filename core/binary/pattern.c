/* A small matcher for lists of patterns. */
#include "binary/pattern.h"

#define HASH_DIGITS 16

/* The pattern ends at a space, or at the end of the list. */
static bool matches_one(const char *text, const char *pattern)
{
	for (; *pattern && *pattern != ' '; pattern++, text++) {
		if (*pattern == '*' || *pattern == '#') {
			size_t most = *pattern == '*' ? strlen(text) : strspn(text, "0123456789.");
			for (size_t length = most + 1; length-- > (*pattern == '#');)
				if (matches_one(text + length, pattern + 1))
					return true;
			return false;
		}
		if (*pattern == '%' && strspn(text, "0123456789abcdef") == HASH_DIGITS)
			text += HASH_DIGITS - 1;
		else if (*pattern == '?' ? !*text : *pattern != *text)
			return false;
	}
	return !*text;
}

bool pattern_matches(const char *text, const char *patterns)
{
	for (const char *at = patterns; at; at = strchr(at, ' '))
		if (matches_one(text, at += *at == ' '))
			return true;
	return false;
}
