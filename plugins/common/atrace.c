/*
 * Parses atrace lines. A line consists of a letter, the pid and further fields, separated by '|'.
 */
#include "common/atrace.h"

#include "base/map.h"
#include "base/text.h"
#include "common/tracepoint.h"

#define FEWEST_SERIAL_DIGITS 4

/* Any other letter gives 0, which is ATRACE_MALFORMED. */
static const enum atrace_kind kind_of_letter[UCHAR_MAX + 1] = {
	['B'] = ATRACE_BEGIN,   ['C'] = ATRACE_COUNTER, ['I'] = ATRACE_INSTANT,
	['N'] = ATRACE_INSTANT, ['S'] = ATRACE_START,   ['G'] = ATRACE_START,
	['F'] = ATRACE_FINISH,  ['H'] = ATRACE_FINISH
};

int atrace_open(const struct lanetop_host *host,
		void (*callback)(void *user, const struct lanetop_perf_record *record), void *user,
		struct lanetop_perf_field *text, const char **refusal)
{
	struct lanetop_perf_request request = { .flags = LANETOP_PERF_WANT_RAW,
						.event = "ftrace:print",
						.callback = callback,
						.user = user };
	int64_t event = tracepoint_open(host, request,
					(struct wanted_field[]){ { "buf", text }, { 0 } }, refusal);
	return (int)MIN(event, 0);
}

/* Removes the last field and parses it as a number. The name before it may itself contain '|'. */
static bool take_last_number(char *fields, double *number)
{
	char *bar = strrchr(fields, '|');
	char *end = NULL;
	*number = bar ? strtod(bar + 1, &end) : NAN;
	if (bar)
		*bar = '\0';
	return bar && end > bar + 1 && !*end && isfinite(*number);
}

/*
 * Removes a serial number from the end of a name, and returns it. Android's framework appends the
 * frame number to some names, which would otherwise make every one of those names unique.
 */
static double take_serial(char *name)
{
	char *blank = strrchr(name, ' ');
	size_t digits = blank ? strspn(blank + 1, "0123456789") : 0;
	if (!digits || blank[1 + digits] ||
	    (digits < FEWEST_SERIAL_DIGITS && !strstr(name, "Frame") &&
	     !strstr(name, "completion")))
		return NAN;
	*blank = '\0';
	return strtod(blank + 1, NULL);
}

/* The letters G and N have a track name before the name. The letter H has only a track name. */
static enum atrace_kind take_fields(char letter, char **name, struct atrace_line *line)
{
	double cookie = 0;
	if (strchr("SFGH", letter) && !take_last_number(*name, &cookie))
		return ATRACE_MALFORMED;
	char *first = *name;
	if (strchr("GHN", letter))
		first = strsep(name, "|");
	*name = *name ? *name : first;
	memcpy(&line->key, &cookie, sizeof(cookie));
	line->key = hash_number(hash_text(0, first), line->key);
	if (letter == 'B')
		line->value = take_serial(*name);
	if (letter == 'C' && !take_last_number(*name, &line->value))
		return ATRACE_MALFORMED;
	return kind_of_letter[(unsigned char)letter];
}

void atrace_parse(const struct lanetop_perf_record *record, const struct lanetop_perf_field *text,
		  struct atrace_line *line)
{
	char whole[4096] = "";
	if (text->offset < record->raw_bytes)
		snprintf(whole, sizeof(whole), "%.*s", (int)(record->raw_bytes - text->offset),
			 (const char *)record->raw + text->offset);
	size_t length = strlen(whole);
	whole[length - (length && whole[length - 1] == '\n')] = '\0';
	char *name = whole;
	*line = (struct atrace_line){ ATRACE_INSTANT, .value = NAN };
	if (whole[0] == 'E' && (!whole[1] || whole[1] == '|')) {
		line->kind = ATRACE_END;
	} else if (whole[0] && whole[1] == '|') {
		name += 2 + strspn(whole + 2, "0123456789");
		bool has_pid = *name == '|' && name > whole + 2;
		name += has_pid;
		line->kind = has_pid ? take_fields(whole[0], &name, line) : ATRACE_MALFORMED;
	}
	line->is_cut =
		snprintf(line->name, sizeof(line->name), "%s", name) >= (int)sizeof(line->name);
}
