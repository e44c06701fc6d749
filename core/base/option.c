/* Parses an option's value according to its type, and explains what is wrong with a bad value. */
#include "base/option.h"

#include "base/text.h"
#include "base/units.h"

#define OUT_OF_RANGE "'%.80s' is out of range; use "

bool option_choice(const struct lanetop_option *option, int64_t index, char *name,
		   size_t name_bytes)
{
	const char *list = option->choices ? option->choices : "";
	while (text_split(&list, "|", name, name_bytes))
		if (index-- == 0)
			return true;
	return false;
}

static int parse_choice(const struct lanetop_option *option, const char *text, int64_t *number,
			struct error *error)
{
	char name[128];
	for (*number = 0; option_choice(option, *number, name, sizeof(name)); ++*number)
		if (strcasecmp(name, text) == 0)
			return 0;
	return error_set(error, -EUSAGE, "'%.80s' is not a choice; use one of %s", text,
			 option->choices ? option->choices : "");
}

static int parse_budget(const char *text, int64_t *number, struct error *error)
{
	if (strcasecmp(text, "off") == 0 || strcasecmp(text, "auto") == 0) {
		*number = strcasecmp(text, "off") == 0 ? 0 : BUDGET_AUTO;
		return 0;
	}
	char *end;
	double pct = strtod(text, &end);
	if ((*end && strcmp(end, "%") != 0) || !(pct >= 0.1 && pct <= 100))
		return error_set(
			error, -EUSAGE,
			"'%.80s' is not a budget; use a percentage from 0.1 to 100, off or "
			"auto",
			text);
	*number = llround(100 * pct);
	return 0;
}

int option_parse(const struct lanetop_option *option, const char *text, int64_t *number,
		 struct error *error)
{
	bool flag;
	int64_t min = option->min;
	int64_t max = option->max;
	*number = 0;
	switch (option->type) {
	case LANETOP_OPTION_INTEGER:
		if (parse_integer(text, number) && *number >= min && *number <= max)
			return 0;
		return error_set(error, -EUSAGE,
				 OUT_OF_RANGE "a whole number from %" PRId64 " to %" PRId64, text,
				 min, max);
	case OPTION_SIZE:
		if (parse_size(text, number) && *number >= min && *number <= max)
			return 0;
		return error_set(error, -EUSAGE, OUT_OF_RANGE "a size from %s to %s", text,
				 format_size((double)min).text, format_size((double)max).text);
	case OPTION_DURATION:
		if (parse_duration(text, MS, number) && *number >= min && *number <= max)
			return 0;
		return error_set(error, -EUSAGE, OUT_OF_RANGE "a time from %s to %s", text,
				 format_exact_duration(min).text, format_exact_duration(max).text);
	case OPTION_BUDGET:
		return parse_budget(text, number, error);
	case LANETOP_OPTION_BOOLEAN:
		if (!parse_boolean(text, &flag))
			return error_set(error, -EUSAGE,
					 "'%.80s' is neither yes nor no; use one of them", text);
		*number = flag;
		return 0;
	case LANETOP_OPTION_CHOICE:
		return parse_choice(option, text, number, error);
	default:
		return 0;
	}
}
