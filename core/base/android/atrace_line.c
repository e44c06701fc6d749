/* A line consists of a letter, the pid and further fields, separated by '|'. */
#include "base/android/atrace_line.h"

#include "base/map.h"
#include "base/text.h"

#define FEWEST_SERIAL_DIGITS 4
#define DIGITS "0123456789"
#define HITRACE_PREFIX "H:"

/* Any other letter gives 0, which is ATRACE_MALFORMED. */
static const enum atrace_kind kind_of_letter[UCHAR_MAX + 1] = {
	['B'] = ATRACE_BEGIN,   ['C'] = ATRACE_COUNTER, ['I'] = ATRACE_INSTANT,
	['N'] = ATRACE_INSTANT, ['S'] = ATRACE_START,   ['G'] = ATRACE_START,
	['F'] = ATRACE_FINISH,  ['H'] = ATRACE_FINISH
};

/* Removes the last field, and gives it if it is a number. The name may itself contain '|'. */
static bool take_last_number(char *fields, char separator, double *number)
{
	char *last = strrchr(fields, separator);
	char *end = NULL;
	*number = last ? strtod(last + 1, &end) : NAN;
	if (last)
		*last = '\0';
	return last && end > last + 1 && !*end && isfinite(*number);
}

/*
 * Removes a serial number from the end of a name, and returns it. Android's framework appends the
 * frame number to some names, which would otherwise make every one of those names unique.
 */
static double take_serial(char *name)
{
	if (text_starts_with(name, ATRACE_RESYNCED " to ")) {
		name[strlen(ATRACE_RESYNCED)] = '\0';
		return strtod(name + strlen(ATRACE_RESYNCED " to "), NULL);
	}
	char *blank = strrchr(name, ' ');
	size_t digits = blank ? strspn(blank + 1, DIGITS) : 0;
	if (!digits || blank[1 + digits] ||
	    (digits < FEWEST_SERIAL_DIGITS && !strstr(name, "Frame") &&
	     !strstr(name, "completion")))
		return NAN;
	*blank = '\0';
	return strtod(blank + 1, NULL);
}

/*
 * hitrace writes "H:[chain,span,parent]#name|value|I62|more", where the chain is optional and I62
 * is a level with tags. This leaves the name and the value.
 */
static char *strip_hitrace(char *name)
{
	name += strlen(HITRACE_PREFIX);
	size_t chain = *name == '[' ? 1 + strspn(name + 1, DIGITS "abcdef,") : 0;
	if (chain && text_starts_with(name + chain, "]#"))
		name += chain + strlen("]#");
	for (char *bar = name; (bar = strchr(bar, '|')); bar++)
		if (bar[1] && strchr("DICM", bar[1]) &&
		    strchr("|", bar[2 + strspn(bar + 2, DIGITS)])) {
			*bar = '\0';
			break;
		}
	for (size_t length = strlen(name); length && strchr(" |", name[length - 1]);)
		name[--length] = '\0';
	return name;
}

/* The letters G and N have a track name before the name. The letter H has only a track name. */
static enum atrace_kind take_fields(char letter, char **name, struct atrace_line *line)
{
	bool is_hitrace = text_starts_with(*name, HITRACE_PREFIX);
	if (is_hitrace)
		*name = strip_hitrace(*name);
	/* Older releases of hitrace put a blank before the number. */
	char separator = is_hitrace && !strchr(*name, '|') ? ' ' : '|';
	enum atrace_kind kind = kind_of_letter[(unsigned char)letter];
	bool is_async = kind == ATRACE_START || kind == ATRACE_FINISH;
	double cookie = 0;
	if (is_async && !take_last_number(*name, separator, &cookie))
		return ATRACE_MALFORMED;
	char *first = *name;
	if (strchr("GHN", letter))
		first = strsep(name, "|");
	*name = *name ? *name : first;
	if (is_async)
		line->key = hash_bytes(hash_text(0, first), &cookie, sizeof(cookie));
	if (kind == ATRACE_BEGIN)
		line->value = take_serial(*name);
	/* Chromium writes a category after a counter's value. */
	for (int tries = 0; kind == ATRACE_COUNTER && tries < 2; tries++)
		if (take_last_number(*name, separator, &line->value))
			return kind;
	return kind == ATRACE_COUNTER ? ATRACE_MALFORMED : kind;
}

void atrace_parse_line(const char *text, size_t most_bytes, struct atrace_line *line)
{
	char whole[4096];
	size_t length = strnlen(text, MIN(most_bytes, sizeof(whole) - 1));
	length -= length && text[length - 1] == '\n';
	memcpy(whole, text, length);
	whole[length] = '\0';
	char *name = whole;
	*line = (struct atrace_line){ ATRACE_INSTANT, .value = NAN };
	if (length > 2 && whole[1] == '|')
		line->pid = (int32_t)MIN(strtoul(whole + 2, NULL, 10), INT32_MAX);
	if (length && whole[0] == 'E' && (length == 1 || whole[1] == '|')) {
		line->kind = ATRACE_END;
	} else if (length > 1 && whole[1] == '|') {
		name += 2 + strspn(whole + 2, DIGITS);
		bool has_pid = *name == '|' && name > whole + 2;
		name += has_pid;
		line->kind = has_pid ? take_fields(whole[0], &name, line) : ATRACE_MALFORMED;
	}
	text_copy(line->name, sizeof(line->name), name);
	line->is_cut = strlen(name) >= sizeof(line->name);
}
