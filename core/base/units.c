/* Parses and formats numbers, durations and sizes. */
#include "base/units.h"

#include "base/text.h"

struct suffix {
	const char *names;
	double scale;
};

bool parse_integer(const char *text, int64_t *value)
{
	char *end;
	errno = 0;
	*value = strtoll(text, &end, 10);
	return end != text && !*end && !errno;
}

/* Accepts only digits and a point. strtod alone would also accept signs, hex, "inf" and "nan". */
static const char *take_decimal(const char *text, double *value)
{
	char digits[40];
	char *end;
	size_t length = strspn(text, "0123456789.");
	if (!length || length >= sizeof(digits))
		return NULL;
	text_copy(digits, length + 1, text);
	*value = strtod(digits, &end);
	return *end ? NULL : text + length;
}

bool parse_decimal(const char *text, double *value)
{
	const char *rest = take_decimal(text, value);
	return rest && !*rest;
}

static bool is_word(const char *words, const char *text)
{
	char word[16];
	while (text_split(&words, " ", word, sizeof(word)))
		if (strcasecmp(word, text) == 0)
			return true;
	return false;
}

bool parse_boolean(const char *text, bool *value)
{
	*value = is_word("true yes on 1", text);
	return *value || is_word("false no off 0", text);
}

static bool parse_scaled(const char *text, const struct suffix *suffixes, double scale,
			 int64_t *out)
{
	double number;
	const char *rest = take_decimal(text, &number);
	if (!rest)
		return false;
	rest += strspn(rest, " ");
	if (*rest) {
		while (suffixes->names && !is_word(suffixes->names, rest))
			suffixes++;
		if (!suffixes->names)
			return false;
		scale = suffixes->scale;
	}
	if (number * scale >= 0x1p61)
		return false;
	*out = llround(number * scale);
	return true;
}

bool parse_duration(const char *text, int64_t bare_ns, int64_t *ns)
{
	static const struct suffix suffixes[] = {
		{ "ns", 1 },       { "us", 1e3 },   { "ms", 1e6 }, { "s sec", 1e9 },
		{ "m min", 60e9 }, { "h", 3600e9 }, { 0 }
	};
	return parse_scaled(text, suffixes, (double)bare_ns, ns);
}

bool parse_size(const char *text, int64_t *bytes)
{
	static const struct suffix suffixes[] = { { "b", 1 },
						  { "k kb kib", 0x1p10 },
						  { "m mb mib", 0x1p20 },
						  { "g gb gib", 0x1p30 },
						  { "t tb tib", 0x1p40 },
						  { 0 } };
	return parse_scaled(text, suffixes, 1, bytes);
}

bool parse_ranges(const char *text, bool (*add)(void *user, int64_t first, int64_t last),
		  void *user)
{
	char item[64];
	bool any = false;
	while (text_split(&text, ",", item, sizeof(item))) {
		int64_t first;
		int64_t last;
		char *dash = strchr(item, '-');
		if (dash)
			*dash = '\0';
		if (!parse_integer(item, &first) || !parse_integer(dash ? dash + 1 : item, &last) ||
		    last < first || !add(user, first, last))
			return false;
		any = true;
	}
	return any;
}

PRINTF_LIKE(1) static struct label make_label(const char *format, ...)
{
	struct label label;
	FORMAT_ARGUMENTS(label.text, format);
	return label;
}

/* Returns how many decimal places give three significant digits. */
static int decimals_for(double value)
{
	return (fabs(value) < 99.95) + (fabs(value) < 9.995);
}

struct label format_duration(int64_t ns)
{
	double size = fabs((double)ns);
	if (size < 1e3)
		return make_label("%" PRId64 "%s", ns, ns ? "ns" : "");
	if (size < 999.5e3)
		return make_label("%.*fus", decimals_for(size / 1e3), (double)ns / 1e3);
	if (size < 999.5e6)
		return make_label("%.*fms", decimals_for(size / 1e6), (double)ns / 1e6);
	return make_label("%.*fs", decimals_for(size / 1e9) + 1, (double)ns / 1e9);
}

struct label format_moment(int64_t ns, int64_t step_ns)
{
	int decimals = 9;
	int64_t unit_ns = 1;
	for (; decimals && step_ns % (unit_ns * 10) == 0; decimals--)
		unit_ns *= 10;
	if (!decimals)
		return make_label("%" PRId64 "s", ns / SECOND);
	return make_label("%" PRId64 ".%0*" PRId64 "s", ns / SECOND, decimals,
			  ns % SECOND / unit_ns);
}

struct label format_exact_duration(int64_t ns)
{
	static const char *const names[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;
	for (; value >= 1000 && unit + 1 < COUNT_OF(names); unit++)
		value /= 1000;
	return make_label("%.15g%s", value, names[unit]);
}

static struct label format_prefixed(double value, double base, const char *prefixes,
				    const char *unit)
{
	int steps = 0;
	for (; fabs(value) >= 999.5 && prefixes[steps]; steps++)
		value /= base;
	const char *prefix = steps ? &prefixes[steps - 1] : "";
	if (fabs(value) >= 999.5 || (value != 0 && fabs(value) < 0.01))
		return make_label("%.2g%.1s%s", value, prefix, unit);
	int decimals = value == floor(value) ? 0 : decimals_for(value);
	return make_label("%.*f%.1s%s", decimals, value, prefix, unit);
}

struct label format_size(double bytes)
{
	return format_prefixed(bytes, 1024, "KMGTP", fabs(bytes) < 999.5 ? "B" : "");
}

struct label format_count(double count)
{
	struct label label = { "" };
	char digits[32];
	int length = snprintf(digits, sizeof(digits), "%.0f", fmin(fabs(count), 1e24));
	for (int from = 0, to = 0; from < length; from++) {
		if (from && (length - from) % 3 == 0)
			label.text[to++] = ',';
		label.text[to++] = digits[from];
	}
	return label;
}

struct label format_quantity(double value, const char *unit)
{
	if (strcmp(unit, "ns") == 0 && fabs(value) < 0x1p62)
		return format_duration(llround(value));
	if (strcmp(unit, "ns/s") == 0) /* CPU time per second is a share of one CPU */
		return format_prefixed(round(value / 1e5) / 100, 1000, "k", "%");
	if (strcmp(unit, "bytes") == 0)
		return format_size(value);
	if (strcmp(unit, "bytes/s") == 0)
		return format_prefixed(value, 1024, "KMGTP", "B/s");
	return format_prefixed(value, 1000, "kMGTP", strlen(unit) <= 2 ? unit : "");
}
