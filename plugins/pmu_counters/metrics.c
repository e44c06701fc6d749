/* Matches the names in formulas with the events that are counted, and evaluates the formulas. */
#include "metrics.h"

#include "base/text.h"

/* Another name for an event, and the name that the formulas use. */
static const struct synonym {
	const char *other, *usual;
} synonyms[] = {
	{ "cpu-cycles", "cycles" },
	{ "cpu_cycles", "cycles" },
	{ "inst_retired", "instructions" },
	{ "branch-instructions", "branches" },
	{ "cpu-clock", "task-clock" },
	{ "idle-cycles-frontend", "stalled-cycles-frontend" },
	{ "stall_frontend", "stalled-cycles-frontend" },
	{ "idle-cycles-backend", "stalled-cycles-backend" },
	{ "stall_backend", "stalled-cycles-backend" },
	{ "faults", "page-faults" },
	{ "cs", "context-switches" },
	{ "migrations", "cpu-migrations" },
	{ 0 },
};

/* Returns the modes at the end of an event's name, such as ":u", or an empty string. */
static const char *modes_of(const char *name)
{
	const char *modes = strchr(name, '\0');
	for (const char *colon; (colon = memrchr(name, ':', (size_t)(modes - name))) &&
				colon + 1 + strspn(colon + 1, "ukhpGH") == modes;)
		modes = colon;
	return modes;
}

bool event_goes_by(const struct event *event, const char *name)
{
	char bare[EVENT_NAME_BYTES];
	text_copy(bare, (size_t)(modes_of(event->name) - event->name) + 1, event->name);
	for (const struct synonym *synonym = synonyms; synonym->other; synonym++)
		if (strcasecmp(bare, synonym->other) == 0 && strcasecmp(name, synonym->usual) == 0)
			return true;
	return strcasecmp(bare, name) == 0 || strcmp(event->name, name) == 0;
}

/*
 * Finds the event that a name stands for in the given modes. A clock counts all time in any mode.
 */
static const struct event *find_event(const struct metrics *metrics, const char *name,
				      const char *modes)
{
	const struct event *end = metrics->events + metrics->event_count;
	for (const struct event *event = metrics->events; event < end; event++)
		if (strcmp(event->name, name) == 0 && (*modes_of(name) || !*modes))
			return event;
	for (const struct event *event = metrics->events; event < end; event++)
		if (event_goes_by(event, name) && (strcmp(modes_of(event->name), modes) == 0 ||
						   (!*modes && strcmp(event->unit, "ns") == 0)))
			return event;
	return NULL;
}

/*
 * Writes the formula into `role` with the names of counted events, which must all have these modes.
 */
static bool bind(const struct metrics *metrics, const char *formula, const char *modes, char *role)
{
	char word[EVENT_NAME_BYTES];
	int length = snprintf(role, FORMULA_BYTES, "%.1s", LANETOP_ROLE_FORMULA);
	for (int taken; length < FORMULA_BYTES && sscanf(formula, "%127s%n", word, &taken) == 1;
	     formula += taken) {
		bool is_event =
			word[strspn(word, "+-*/().0123456789")] && strcmp(word, "time") != 0;
		const struct event *event = is_event ? find_event(metrics, word, modes) : NULL;
		if (is_event && !event)
			return false;
		length += snprintf(role + length, FORMULA_BYTES - (size_t)length, " %s",
				   event ? event->name : word);
	}
	return length < FORMULA_BYTES;
}

bool metrics_add(struct metrics *metrics, uint32_t parent, const char *name, const char *unit,
		 const char *formula)
{
	struct metric *metric = &metrics->list[metrics->count];
	for (size_t i = 0; i < metrics->count; i++)
		if (strcmp(metrics->list[i].name, name) == 0)
			return false;
	if (metrics->count == MOST_METRICS)
		return false;
	bool is_bound = bind(metrics, formula, "", metric->role);
	for (size_t i = 0; !is_bound && i < metrics->event_count; i++)
		is_bound = bind(metrics, formula, modes_of(metrics->events[i].name), metric->role);
	if (!is_bound)
		return false;
	text_copy(metric->name, sizeof(metric->name), name);
	metric->track = DECLARE_TRACK(metrics->host, LANETOP_TRACK_LEVEL, metric->name,
				      .role = metric->role, .unit = unit, .parent = parent);
	metrics->count++;
	return true;
}

/*
 * Gives a value for checking a formula's syntax. Each call gives a different value, because a
 * difference of equal values would be zero, and a division by it would look like a syntax error.
 */
static double any_value(void *user, const char *name)
{
	(void)name;
	return *(double *)user *= 1.37;
}

int metrics_add_from_option(struct metrics *metrics, uint32_t parent)
{
	const struct lanetop_host *host = metrics->host;
	const char *list = host->option_text(host, "formulas");
	char entry[FORMULA_BYTES];
	while (text_split(&list, "|", entry, sizeof(entry))) {
		char *equals = strstr(entry, " = ");
		const char *formula = equals ? equals + strlen(" = ") : NULL;
		if (!formula ||
		    isnan(metrics->counts->evaluate(formula, any_value, &(double){ 1 })))
			return host_fail(host, -EDOM,
					 "no formula can be read from '%s'; write NAME = a / ( b + "
					 "c ), with spaces between the words",
					 entry);
		*equals = '\0';
		if (!metrics_add(metrics, parent, entry, "", formula))
			host_note(host, LANETOP_ROLE_COUNT,
				  "The formula '%s' is left out: one of its events is not counted, "
				  "or its name is taken.",
				  entry);
	}
	return 0;
}

struct period {
	const struct metrics *metrics;
	const struct lanetop_reading *reading;
};

static double value_in_period(void *user, const char *name)
{
	const struct period *period = user;
	const struct lanetop_reading *reading = period->reading;
	for (size_t i = 0; i < period->metrics->event_count; i++) {
		const struct lanetop_count *count = &reading->counts[i];
		bool is_missed = count->added_missed_ns > 0.999 * reading->added_enabled_ns;
		if (strcmp(period->metrics->events[i].name, name) == 0)
			return isnan(count->total) || is_missed ? NAN : count->added;
	}
	return (double)(reading->to_ns - reading->from_ns);
}

void metrics_emit(const struct metrics *metrics, const struct lanetop_reading *reading)
{
	struct period period = { metrics, reading };
	for (size_t i = 0; i < metrics->count; i++) {
		const char *formula = metrics->list[i].role + strlen(LANETOP_ROLE_FORMULA);
		double value = metrics->counts->evaluate(formula, value_in_period, &period);
		emit_counter(metrics->host, metrics->list[i].track, reading->from_ns, value);
		emit_counter(metrics->host, metrics->list[i].track, reading->to_ns, NAN);
	}
}
