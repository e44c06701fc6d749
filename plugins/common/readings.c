#include "common/readings.h"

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

static uint32_t declare(const struct ledger *ledger, const struct reading *reading)
{
	const struct lanetop_host *host = ledger->host;
	const struct gauge *gauge = &reading->gauge;
	char name[GAUGE_TEXT_BYTES + sizeof(ledger->pace)];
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
	snprintf(name, sizeof(name), "%s%s", reading->name, ledger->pace);
	track.kind = gauge->is_total ? LANETOP_TRACK_TOTAL : LANETOP_TRACK_LEVEL;
	track.role = gauge->role;
	track.unit = gauge->unit;
	track.flags = gauge->has_cpu ? LANETOP_HAS_CPU : 0;
	track.cpu = gauge->cpu;
	return host->track(host, &track);
}

static void emit(const struct ledger *ledger, struct series *series, double value, int64_t time_ns)
{
	struct lanetop_record record = { sizeof(record), LANETOP_RECORD_COUNTER, time_ns, value,
					 .track = series->track };
	ledger->host->emit(ledger->host, &record, 1);
	series->last = value;
	series->last_ns = time_ns;
}

static void note_garbled(const struct ledger *ledger, const struct reading *reading)
{
	char note[256];
	snprintf(note, sizeof(note),
		 "'%s' gave an impossible value, which is left as a gap; its driver is at fault.",
		 reading->name);
	ledger->host->note(ledger->host, LANETOP_ROLE_COUNTERS, note);
}

static void take(const struct ledger *ledger, struct series *series, const struct reading *reading,
		 int64_t time_ns)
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
		note_garbled(ledger, reading);
	if (gauge->is_total || garbled || value != series->last)
		emit(ledger, series, garbled ? NAN : value, time_ns);
}

static struct series *series_for(struct ledger *ledger, const struct reading *reading)
{
	uint64_t key =
		mix(mix(mix_text(reading->name), mix_text(reading->group)), reading->gauge.task);
	struct series *series = table_find(&ledger->series, key);
	if (!series && ledger->series.count < MOST_SERIES && (series = malloc(sizeof(*series)))) {
		*series = (struct series){ .track = declare(ledger, reading), .last = NAN };
		table_add(&ledger->series, &series->entry, key);
	}
	return series;
}

void readings_emit(struct ledger *ledger, const struct round *round)
{
	ledger->rounds++;
	if (round->note[0])
		ledger->host->note(ledger->host, LANETOP_ROLE_COUNTERS, round->note);
	for (size_t i = 0; i < round->count; i++) {
		struct series *series = series_for(ledger, &round->readings[i]);
		if (series && series->round != ledger->rounds) {
			series->round = ledger->rounds;
			bool is_past = round->readings[i].gauge.looks_back && ledger->before_ns;
			take(ledger, series, &round->readings[i],
			     is_past ? ledger->before_ns : round->time_ns);
		}
	}
	TABLE_EACH(series, series, &ledger->series)
		if (series->round != ledger->rounds) {
			emit(ledger, series, NAN, round->time_ns);
			table_remove(&ledger->series, &series->entry);
			free(series);
		}
	ledger->before_ns = round->count ? round->time_ns : 0;
}
