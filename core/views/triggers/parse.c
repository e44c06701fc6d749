/* Reads a trigger's text. A name may have "<" and ">" in it, so the last of them counts. */
#include "base/text.h"
#include "views/latency/stall_search.h"
#include "views/triggers/trigger.h"

static int refuse(const char *text, const char *fault, struct error *error)
{
	return error_set(error, -EUSAGE,
			 "'%s' %s. A trigger is 'stall>TIME', 'probe:FUNCTION>TIME', "
			 "'marker:NAME>TIME', 'frame>TIME', 'syscall:NAME>TIME', 'wait>TIME', "
			 "'counter:NAME>VALUE', 'counter:NAME<VALUE' or 'signal', in quotes",
			 text, fault);
}

static const char *find_comparison(const char *text)
{
	const char *last = NULL;
	for (const char *at = text; (at = strpbrk(at, "<>")); at++)
		last = at;
	return last;
}

static bool read_subject(const char *subject, struct trigger *trigger)
{
	struct instance_choice choice = instance_choice_parse(subject);
	if (strcmp(subject, "stall") == 0) {
		trigger->type = TRIGGER_STALL;
	} else if (text_starts_with(subject, "counter:") && strcmp(subject, "counter:") != 0) {
		trigger->type = TRIGGER_COUNTER;
		trigger->name = subject + strlen("counter:");
	} else {
		trigger->type = TRIGGER_INSTANCE;
		trigger->kind = choice.kind;
		trigger->name = choice.name;
		trigger->is_probe = text_starts_with(subject, "probe");
		return choice.name != subject && choice.kind != INSTANCES_ALL;
	}
	return true;
}

/* A value is a number, a percentage or a size. */
static bool read_value(const char *text, double *value)
{
	struct label number = label_printf("%.*s", (int)strcspn(text, "%"), text);
	int64_t bytes = 0;
	if (parse_decimal(number.text, value))
		return true;
	bool is_size = parse_size(text, &bytes);
	*value = (double)bytes;
	return is_size;
}

int trigger_parse(const char *text, struct arena *arena, struct trigger *trigger,
		  struct error *error)
{
	*trigger = (struct trigger){ TRIGGER_SIGNAL, .text = text };
	if (strcmp(text, "signal") == 0)
		return 0;
	const char *comparison = find_comparison(text);
	if (!comparison)
		return refuse(text, "has no limit", error);
	int length = (int)(comparison - text);
	while (length && text[length - 1] == ' ')
		length--;
	const char *subject = arena_printf(arena, "%.*s", length, text);
	if (!subject)
		return error_no_memory(error);
	if (!read_subject(subject, trigger))
		return refuse(text, "is of no known kind", error);
	const char *limit = comparison + 1 + strspn(comparison + 1, " ");
	trigger->is_below = *comparison == '<';
	if (trigger->type == TRIGGER_COUNTER)
		return read_value(limit, &trigger->limit)
			       ? 0
			       : refuse(text, "needs a value such as 90 or 2G", error);
	int64_t ns = 0;
	/* A bare number is refused, because it could be meant as seconds or as milliseconds. */
	if (trigger->is_below || parse_decimal(limit, &trigger->limit) ||
	    !parse_duration(limit, 1, &ns))
		return refuse(text, "needs '>' and a time with its unit, such as 200ms", error);
	trigger->limit = (double)ns;
	if (trigger->type == TRIGGER_STALL && ns < SHORTEST_STALL_NS)
		return error_set(error, -EUSAGE, "'%s' is too short; a stall lasts at least %s",
				 text, format_exact_duration(SHORTEST_STALL_NS).text);
	return 0;
}
