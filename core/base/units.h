/*
 * Parses numbers as people type them, and formats numbers for people to read. A parser returns
 * false unless the whole text is valid.
 */
#pragma once

#include "base/util.h"

bool parse_integer(const char *text, int64_t *value);
bool parse_decimal(const char *text, double *value);
bool parse_boolean(const char *text, bool *value);
/*
 * Accepts "1.5s", "200ms", "40us", "900ns", "2m" or "1h". A plain number is in units of `bare_ns`.
 */
bool parse_duration(const char *text, int64_t bare_ns, int64_t *ns);
/* Accepts "512", "64K", "256M" or "2G". The unit may also end in B or iB. */
bool parse_size(const char *text, int64_t *bytes);
/* Parses a list such as "0,2-3", and calls `add` for each range. */
bool parse_ranges(const char *text, bool (*add)(void *user, int64_t first, int64_t last),
		  void *user);

/*
 * A short text that is returned by value. Use `.text` within the same expression, or keep the
 * struct in a variable.
 */
struct label {
	char text[48];
};

/* Writes three or four digits and a unit: "1.250s", "12.5ms". */
struct label format_duration(int64_t ns);
/* Writes a time with enough decimals to tell it from a time step_ns later: "14.70s". */
struct label format_moment(int64_t ns, int64_t step_ns);
/* Writes a duration without trailing zeros, so that parse_duration can read it back: "2.5ms". */
struct label format_exact_duration(int64_t ns);
/* Writes a whole number with thousands separators: "20,000,015". */
struct label format_count(double count);
struct label format_size(double bytes);
/* Writes a counter's value in about five columns at most, followed by its unit. */
struct label format_quantity(double value, const char *unit);
