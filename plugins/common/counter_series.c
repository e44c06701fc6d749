#include "common/counter_series.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SERIES 32768

struct series {
	struct entry entry;
	uint32_t track;
	uint64_t round;
	double last; /* of a total, the highest */
	int64_t last_ns;
};

static uint32_t declare(const struct counter_series *counters, const struct reading *reading)
{
	const struct lanetop_host *host = counters->host;
	const struct gauge *gauge = &reading->gauge;
	char name[GAUGE_TEXT_BYTES + sizeof(counters->pace)];
	struct lanetop_track track = { .size = sizeof(track),
				       .kind = LANETOP_TRACK_GROUP,
				       .name = name,
				       .role = LANETOP_ROLE_SUMMARY,
				       .task = gauge->task };
	for (const char *at = reading->group; *at; at += strspn(at, "/")) {
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(at, "/"), at);
		track.parent = host->track(host, &track);
		at += strlen(name);
	}
	snprintf(name, sizeof(name), "%s%s", reading->name, counters->pace);
	track.kind = gauge->is_total ? LANETOP_TRACK_TOTAL : LANETOP_TRACK_LEVEL;
	track.role = gauge->role;
	track.unit = gauge->unit;
	track.flags = gauge->has_cpu ? LANETOP_HAS_CPU : 0;
	track.cpu = gauge->cpu;
	return host->track(host, &track);
}

static void emit(const struct counter_series *counters, struct series *series, double value,
		 int64_t time_ns)
{
	struct lanetop_record record = { sizeof(record), LANETOP_RECORD_COUNTER, time_ns, value,
					 .track = series->track };
	counters->host->emit(counters->host, &record, 1);
	series->last = value;
	series->last_ns = time_ns;
}

static void note_garbled(const struct counter_series *counters, const struct reading *reading)
{
	char note[256];
	snprintf(note, sizeof(note),
		 "'%s' gave an impossible value, which is left as a gap; its driver is at fault.",
		 reading->name);
	counters->host->note(counters->host, LANETOP_ROLE_COUNTERS, note);
}

static void take(const struct counter_series *counters, struct series *series,
		 const struct reading *reading, int64_t time_ns)
{
	const struct gauge *gauge = &reading->gauge;
	double value = reading->value;
	double size = gauge->is_total ? (value - series->last) * (double)SECOND /
						(double)(time_ns - series->last_ns)
				      : fabs(value);
	bool garbled = gauge->most > 0 &&
		       (size > gauge->most || (value < 0 && strcmp(gauge->unit, "%") == 0));
	if (gauge->is_total && size < 0 && time_ns - series->last_ns < LONGEST_SETBACK_NS)
		return;
	if (garbled)
		note_garbled(counters, reading);
	if (gauge->is_total || garbled || value != series->last)
		emit(counters, series, garbled ? NAN : value, time_ns);
}

static struct series *series_for(struct counter_series *counters, const struct reading *reading)
{
	uint64_t key =
		mix(mix(mix_text(reading->name), mix_text(reading->group)), reading->gauge.task);
	struct series *series = table_find(&counters->series, key);
	if (!series && counters->series.count < MOST_SERIES && (series = malloc(sizeof(*series)))) {
		*series = (struct series){ .track = declare(counters, reading), .last = NAN };
		table_add(&counters->series, &series->entry, key);
	}
	return series;
}

void counter_series_emit(struct counter_series *counters, const struct round *round)
{
	counters->rounds++;
	if (round->note[0])
		counters->host->note(counters->host, LANETOP_ROLE_COUNTERS, round->note);
	for (size_t i = 0; i < round->count; i++) {
		struct series *series = series_for(counters, &round->readings[i]);
		if (series && series->round != counters->rounds) {
			series->round = counters->rounds;
			bool is_past = round->readings[i].gauge.looks_back && counters->before_ns;
			take(counters, series, &round->readings[i],
			     is_past ? counters->before_ns : round->time_ns);
		}
	}
	TABLE_EACH(series, series, &counters->series)
		if (series->round != counters->rounds) {
			emit(counters, series, NAN, round->time_ns);
			table_remove(&counters->series, &series->entry);
			free(series);
		}
	counters->before_ns = round->count ? round->time_ns : 0;
}
