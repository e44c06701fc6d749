/* A line is a letter, the pid, and further fields, with '|' between. */
#include "common/atrace.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/table.h"

#define FEWEST_SERIAL_DIGITS 4

int atrace_open(const struct lanetop_host *host,
		void (*callback)(void *user, const struct lanetop_perf_record *record), void *user,
		struct lanetop_perf_field *text, const char **refusal)
{
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	const struct lanetop_perf_request request = { sizeof(request), LANETOP_PERF_WANT_RAW,
						      "ftrace:print", .callback = callback,
						      .user = user };
	struct lanetop_perf_result result = { .size = sizeof(result) };
	int err = perf->open(host, &request, &result);
	*refusal = result.message;
	text->size = sizeof(*text);
	return err ? err : perf->field(host, result.event, "buf", text);
}

/* A name can hold '|', so its number is taken from the end. */
static bool take_last_number(char *fields, double *number)
{
	char *bar = strrchr(fields, '|');
	char *end = NULL;
	*number = bar ? strtod(bar + 1, &end) : NAN;
	if (bar)
		*bar = '\0';
	return bar && end > bar + 1 && !*end && isfinite(*number);
}

/* The framework ends names with a frame's number, which would make each one a name of its own. */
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

/* G and N have a track before the name; H has only the track. */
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
	line->key = mix(mix_text(first), line->key);
	switch (letter) {
	case 'B':
		line->value = take_serial(*name);
		return ATRACE_BEGIN;
	case 'C':
		return take_last_number(*name, &line->value) ? ATRACE_COUNTER : ATRACE_MALFORMED;
	case 'I':
	case 'N':
		return ATRACE_INSTANT;
	case 'S':
	case 'G':
		return ATRACE_START;
	case 'F':
	case 'H':
		return ATRACE_FINISH;
	default:
		return ATRACE_MALFORMED;
	}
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
