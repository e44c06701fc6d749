/* Numbers as people type and read them. Parsers return false unless the whole text fits. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdbool.h>

#include "base/util.h"

bool parse_integer(const char *text, int64_t *value);
bool parse_decimal(const char *text, double *value);
bool parse_boolean(const char *text, bool *value);
/* "1.5s", "200ms", "40us", "900ns", "2m", "1h", or a bare number of `bare_ns`. */
bool parse_duration(const char *text, int64_t bare_ns, int64_t *ns);
/* "512", "64K", "256M", "2G", also with B or iB. */
bool parse_size(const char *text, int64_t *bytes);
/* A list such as "0,2-3": calls `add` for each range. */
bool parse_ranges(const char *text, bool (*add)(void *user, int64_t first, int64_t last),
		  void *user);

/* A short text returned by value: use `.text` within the same expression, or keep the struct. */
struct label {
	char text[48];
};

/* Three or four digits and a unit: "1.250s", "12.5ms". */
struct label format_duration(int64_t ns);
/* A moment, with as many decimals as tell it from one that is step_ns away: "14.70s". */
struct label format_moment(int64_t ns, int64_t step_ns);
/* Without trailing zeros, as parse_duration reads it back: "2.5ms". */
struct label format_exact_duration(int64_t ns);
/* "20,000,015" */
struct label format_count(double count);
struct label format_size(double bytes);
/* A counter's value in at most about five columns, then its unit. */
struct label format_quantity(double value, const char *unit);

#endif
