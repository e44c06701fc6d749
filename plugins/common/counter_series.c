/* Keeps the last value of each polled counter, and emits a record when it changes. */
#include "common/counter_series.h"

#include "base/text.h"

#define MOST_SERIES 32768

struct series {
	uint64_t key;
	uint32_t track, task;
	bool is_total;
	int64_t kept_ns; /* A total is known to have had its last value until this time, or 0. */
	uint64_t round;  /* the number of the last round that contained this counter */
	double last;     /* for a total, the highest value so far */
	int64_t last_ns;
};

/* The groups above the counter start folded. */
static uint32_t declare(const struct counter_series *counters, const struct reading *reading)
{
	const struct counter *counter = &reading->counter;
	char name[COUNTER_TEXT_BYTES + sizeof(counters->suffix)];
	uint32_t parent = 0;
	for (const char *at = reading->group; *at; at += strspn(at, "/")) {
		text_copy_until(name, sizeof(name), at, "/");
		parent = DECLARE_TRACK(counters->host, LANETOP_TRACK_GROUP, name,
				       .role = LANETOP_ROLE_SUMMARY, .parent = parent,
				       .task = counter->task);
		at += strlen(name);
	}
	snprintf(name, sizeof(name), "%s%s", reading->name, counters->suffix);
	return DECLARE_TRACK(counters->host,
			     counter->is_total ? LANETOP_TRACK_TOTAL : LANETOP_TRACK_LEVEL, name,
			     .role = counter->role, .unit = counter->unit, .parent = parent,
			     .task = counter->task, .flags = counter->has_cpu ? LANETOP_HAS_CPU : 0,
			     .cpu = counter->cpu);
}

/* A total's next rise must not be spread over the time in which it was known to stand still. */
static void emit_kept(const struct lanetop_host *host, struct series *series)
{
	if (!series->kept_ns)
		return;
	emit_counter(host, series->track, series->kept_ns, series->last);
	series->last_ns = series->kept_ns;
	series->kept_ns = 0;
}

static void add_reading(const struct lanetop_host *host, struct series *series,
			const struct reading *reading, int64_t time_ns)
{
	const struct counter *counter = &reading->counter;
	double value = reading->value;
	emit_kept(host, series);
	int64_t elapsed_ns = time_ns - series->last_ns;
	double size = counter->is_total
			      ? (value - series->last) * (double)SECOND / (double)elapsed_ns
			      : fabs(value);
	bool is_impossible = counter->limit > 0 && (size > counter->limit ||
						    (value < 0 && strcmp(counter->unit, "%") == 0));
	if (counter->is_total && size < 0 && elapsed_ns < LONGEST_SETBACK_NS)
		return;
	if (is_impossible)
		host_note(host, LANETOP_ROLE_COUNTERS,
			  "'%s' gave an impossible value, which is left as a gap; its driver is at "
			  "fault.",
			  reading->name);
	else if (!counter->is_total && value == series->last)
		return;
	series->last = is_impossible ? NAN : value;
	series->last_ns = time_ns;
	emit_counter(host, series->track, time_ns, series->last);
}

static struct series *series_for(struct counter_series *counters, const struct reading *reading)
{
	uint64_t key = hash_number(hash_text(hash_text(0, reading->group), reading->name),
				   reading->counter.task);
	struct series *series = map_pointer(&counters->series, key);
	if (!series && counters->series.count < MOST_SERIES &&
	    (series = map_find_or_allocate(&counters->series, key, sizeof(*series))))
		*series = (struct series){ key, declare(counters, reading), reading->counter.task,
					   reading->counter.is_total, .last = NAN };
	return series;
}

void round_free(struct round *round)
{
	VEC_FREE(&round->readings);
	map_free(&round->unchanged);
}

void counter_series_emit(struct counter_series *counters, const struct round *round)
{
	counters->round_count++;
	if (round->note[0])
		counters->host->note(counters->host, LANETOP_ROLE_COUNTERS, round->note);
	VEC_EACH(reading, &round->readings) {
		struct series *series = series_for(counters, reading);
		if (!series || series->round == counters->round_count)
			continue;
		series->round = counters->round_count;
		bool is_past = reading->counter.is_backdated && counters->previous_ns;
		add_reading(counters->host, series, reading,
			    is_past ? counters->previous_ns : round->time_ns);
	}
	map_free(&counters->kept_tasks);
	MAP_EACH_POINTER(struct series, series, &counters->series)
		if (map_find(&round->unchanged, series->task)) {
			map_insert(&counters->kept_tasks, series->task);
			series->kept_ns = series->is_total ? round->time_ns : 0;
		} else if (series->round != counters->round_count) {
			emit_kept(counters->host, series);
			emit_counter(counters->host, series->track, round->time_ns, NAN);
			map_remove(&counters->series, series->key);
			free(series);
		}
	if (!counters->series.count)
		map_free(&counters->series);
	counters->previous_ns =
		round->readings.count || round->unchanged.count ? round->time_ns : 0;
}

void counter_series_end_task(struct counter_series *counters, uint32_t task)
{
	if (map_find(&counters->kept_tasks, task))
		MAP_EACH_POINTER(struct series, series, &counters->series)
			if (series->task == task)
				emit_kept(counters->host, series);
}
