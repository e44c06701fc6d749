/* Matches formulas with the events that are counted, and draws them as lanes. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "formulas.h"
#include "pmu_counters.h"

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
	snprintf(bare, sizeof(bare), "%.*s", (int)(modes_of(event->name) - event->name),
		 event->name);
	for (const char *const *pair = synonyms; *pair; pair += 2)
		if (strcasecmp(bare, pair[0]) == 0 && strcasecmp(name, pair[1]) == 0)
			return true;
	return strcasecmp(bare, name) == 0 || strcmp(event->name, name) == 0;
}

/* A clock counts all time, whatever its modes say. */
static const struct event *find_event(const struct pmu_counters *plugin, const char *name,
				      const char *modes)
{
	for (const struct event *event = plugin->events;
	     event < plugin->events + plugin->event_count; event++)
		if (strcmp(event->name, name) == 0 && (*modes_of(name) || !*modes))
			return event;
	for (const struct event *event = plugin->events;
	     event < plugin->events + plugin->event_count; event++)
		if (event_goes_by(event, name) && (strcmp(modes_of(event->name), modes) == 0 ||
						   (!*modes && strcmp(event->unit, "ns") == 0)))
			return event;
	return NULL;
}

/* All its events must be counted in the same modes. */
static bool bind(const struct pmu_counters *plugin, const char *formula, const char *modes,
		 char *role)
{
	char word[EVENT_NAME_BYTES];
	int length = snprintf(role, FORMULA_BYTES, "%.1s", LANETOP_ROLE_FORMULA);
	for (int taken; length < FORMULA_BYTES && sscanf(formula, "%127s%n", word, &taken) == 1;
	     formula += taken) {
		bool is_event =
			word[strspn(word, "+-*/().0123456789")] && strcmp(word, "time") != 0;
		const struct event *event = is_event ? find_event(plugin, word, modes) : NULL;
		if (is_event && !event)
			return false;
		length += snprintf(role + length, FORMULA_BYTES - (size_t)length, " %s",
				   event ? event->name : word);
	}
	return length < FORMULA_BYTES;
}

bool metrics_add(struct pmu_counters *plugin, uint32_t parent, const char *name, const char *unit,
		 const char *formula)
{
	struct metric *metric = &plugin->metrics[plugin->metric_count];
	for (size_t i = 0; i < plugin->metric_count; i++)
		if (strcmp(plugin->metrics[i].name, name) == 0)
			return false;
	bool is_bound =
		plugin->metric_count < MOST_METRICS && bind(plugin, formula, "", metric->role);
	for (size_t i = 0;
	     plugin->metric_count < MOST_METRICS && !is_bound && i < plugin->event_count; i++)
		is_bound = bind(plugin, formula, modes_of(plugin->events[i].name), metric->role);
	if (!is_bound)
		return false;
	snprintf(metric->name, sizeof(metric->name), "%s", name);
	metric->track = plugin->host->track(
		plugin->host,
		&(struct lanetop_track){ sizeof(struct lanetop_track), LANETOP_TRACK_LEVEL,
					 metric->name, metric->role, unit, .parent = parent });
	plugin->metric_count++;
	return true;
}

/* No two names have the same value, or a difference could be a zero to divide by. */
static double any_value(void *user, const char *name)
{
	(void)name;
	return *(double *)user *= 1.37;
}

int metrics_add_users(struct pmu_counters *plugin)
{
	const struct lanetop_host *host = plugin->host;
	char entry[FORMULA_BYTES];
	char text[2 * FORMULA_BYTES];
	for (const char *list = host->option_text(host, "formulas"); *(list += strspn(list, "| "));
	     list += strcspn(list, "|")) {
		snprintf(entry, sizeof(entry), "%.*s", (int)strcspn(list, "|"), list);
		char *formula = strstr(entry, " = ");
		if (!formula || isnan(plugin->counts->evaluate(formula + strlen(" = "), any_value,
							       &(double){ 1 }))) {
			snprintf(text, sizeof(text),
				 "'%s' is no formula; write NAME = a / ( b + c ), with blanks "
				 "between the words",
				 entry);
			host->explain(host, text);
			return -EDOM;
		}
		*formula = '\0';
		snprintf(text, sizeof(text),
			 "The formula '%s' is left out: an event of it is not counted, or its name "
			 "is taken.",
			 entry);
		if (!metrics_add(plugin, plugin->group, entry, "", formula + strlen(" = ")))
			host->note(host, LANETOP_ROLE_COUNT, text);
	}
	return 0;
}

struct period {
	const struct pmu_counters *plugin;
	const struct lanetop_reading *reading;
};

static double value_in_period(void *user, const char *name)
{
	const struct period *period = user;
	const struct lanetop_reading *reading = period->reading;
	for (size_t i = 0; i < period->plugin->event_count; i++)
		if (strcmp(period->plugin->events[i].name, name) == 0)
			return isnan(reading->counts[i].total) ||
					       reading->counts[i].added_missed_ns >
						       0.999 * reading->added_enabled_ns
				       ? NAN
				       : reading->counts[i].added;
	return (double)(reading->to_ns - reading->from_ns);
}

void metrics_emit(const struct pmu_counters *plugin, const struct lanetop_reading *reading)
{
	for (const struct metric *metric = plugin->metrics;
	     metric < plugin->metrics + plugin->metric_count; metric++) {
		struct lanetop_record records[] = {
			{ sizeof(records[0]), LANETOP_RECORD_COUNTER, reading->from_ns,
			  plugin->counts->evaluate(metric->role + strlen(LANETOP_ROLE_FORMULA),
						   value_in_period,
						   &(struct period){ plugin, reading }),
			  .track = metric->track },
			{ sizeof(records[0]), LANETOP_RECORD_COUNTER, reading->to_ns, NAN,
			  .track = metric->track },
		};
		plugin->host->emit(plugin->host, records, 2);
	}
}
