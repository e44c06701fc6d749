/* Follows the state of each sequence, and puts all times on the clock that counts from boot. */
#include "import/perfetto/trace.h"

#define CLOCK_REAL 1
#define CLOCK_MONO 3
#define CLOCK_BOOT 6
#define CLEARS_STATE 1
#define NEEDS_STATE 2
#define MOST_READINGS 4096

void *trace_entry(struct trace *trace, struct map *map, uint64_t key, size_t size_bytes)
{
	void *entry = map_find_or_allocate(map, MIN(key, MAP_NO_KEY - 1), size_bytes);
	trace->timeline->importer->failed |= !entry;
	return entry;
}

static uint64_t key_of(enum interned_kind kind, uint64_t iid)
{
	return MIN(hash_number(kind + 1, iid), MAP_NO_KEY - 1);
}

void trace_intern_number(struct trace *trace, enum interned_kind kind, uint64_t iid,
			 uint64_t number)
{
	trace->timeline->importer->failed |=
		!map_set_number(&trace->sequence->interned, key_of(kind, iid), number);
}

uint64_t trace_number(const struct trace *trace, enum interned_kind kind, uint64_t iid)
{
	return map_number(&trace->sequence->interned, key_of(kind, iid));
}

void trace_intern_text(struct trace *trace, enum interned_kind kind, uint64_t iid, const char *text)
{
	struct buffer *texts = &trace->sequence->texts;
	size_t at = texts->size;
	text = text_or(text, "");
	buffer_add(texts, text, strlen(text) + 1);
	trace->timeline->importer->failed |= texts->failed;
	if (!texts->failed)
		trace_intern_number(trace, kind, iid, at + 1);
}

const char *trace_text(const struct trace *trace, enum interned_kind kind, uint64_t iid)
{
	uint64_t at = trace_number(trace, kind, iid);
	return at ? trace->sequence->texts.data + at - 1 : "";
}

/* The clocks drift apart while a phone is suspended, so the last reading before the time counts. */
static uint64_t boot_time(const struct trace *trace, uint32_t clock, uint64_t time_ns)
{
	if (clock >= FIRST_SEQUENCE_CLOCK || !trace->clocks[clock].count)
		return time_ns;
	const struct clock_reading *readings = trace->clocks[clock].items;
	size_t count = BISECT(i, trace->clocks[clock].count, readings[i].own_ns <= time_ns);
	const struct clock_reading *reading = &readings[count ? count - 1 : 0];
	return time_ns - reading->own_ns + reading->boot_ns;
}

int64_t trace_time_of_monotonic(const struct trace *trace, uint64_t time_us)
{
	return (int64_t)boot_time(trace, CLOCK_MONO, time_us * US);
}

int64_t trace_shift_to_monotonic(const struct trace *trace)
{
	int64_t shift_ns = (int64_t)(0 - boot_time(trace, CLOCK_MONO, 0));
	return shift_ns < 0 && shift_ns > -INT64_MAX / 4 ? shift_ns : 0;
}

static uint64_t reading_ns(const Pf__ClockSnapshot__Clock *clock)
{
	return clock->time * MAX(clock->unit_ns, 1);
}

/* Gives the moment of a snapshot, by the best of its clocks that every sequence shares. */
static uint64_t moment_of(const struct trace *trace, const Pf__ClockSnapshot *snapshot)
{
	const Pf__ClockSnapshot__Clock *best = NULL;
	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		const Pf__ClockSnapshot__Clock *clock = snapshot->clocks[i];
		if (clock->id == CLOCK_BOOT)
			return reading_ns(clock);
		if (!best || (clock->id < FIRST_SEQUENCE_CLOCK && best->id != CLOCK_MONO))
			best = clock;
	}
	return best ? boot_time(trace, best->id, reading_ns(best)) : 0;
}

static void read_clocks(struct trace *trace, const Pf__ClockSnapshot *snapshot)
{
	uint64_t boot_ns = moment_of(trace, snapshot);
	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		const Pf__ClockSnapshot__Clock *clock = snapshot->clocks[i];
		struct clock_reading reading = { reading_ns(clock), boot_ns };
		if (clock->id - FIRST_SEQUENCE_CLOCK < SEQUENCE_CLOCKS)
			trace->sequence->clocks[clock->id - FIRST_SEQUENCE_CLOCK] =
				(struct sequence_clock){ MAX(clock->unit_ns, 1),
							 boot_ns - reading.own_ns, clock->time,
							 clock->is_incremental };
		if (clock->id >= FIRST_SEQUENCE_CLOCK)
			continue;
		size_t count = trace->clocks[clock->id].count;
		if (clock->id == CLOCK_REAL && !count)
			importer_set_date(trace->timeline->importer,
					  (time_t)(reading.own_ns / SECOND));
		if (count < MOST_READINGS &&
		    (!count || VEC_LAST(&trace->clocks[clock->id])->own_ns < reading.own_ns))
			trace->timeline->importer->failed |=
				!VEC_PUSH(&trace->clocks[clock->id], reading);
	}
}

static int64_t time_of_packet(struct trace *trace)
{
	const Pf__Packet *packet = trace->packet;
	uint32_t id = packet->has_clock ? packet->clock : trace->sequence->default_clock;
	if (!packet->has_time)
		return INT64_MAX;
	if (id - FIRST_SEQUENCE_CLOCK >= SEQUENCE_CLOCKS)
		return (int64_t)boot_time(trace, id, packet->time);
	struct sequence_clock *clock = &trace->sequence->clocks[id - FIRST_SEQUENCE_CLOCK];
	clock->last = packet->time + (clock->is_incremental ? clock->last : 0);
	return clock->unit_ns ? (int64_t)(clock->last * clock->unit_ns + clock->offset_ns)
			      : INT64_MAX;
}

static void intern_texts(struct trace *trace, enum interned_kind kind, Pf__Interned__Text **texts,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		trace_intern_text(trace, kind, texts[i]->iid, texts[i]->text);
}

bool trace_begin_packet(struct trace *trace)
{
	const Pf__Packet *packet = trace->packet;
	const Pf__Interned *interned = packet->interned;
	struct sequence *sequence = trace->sequence =
		trace_entry(trace, &trace->sequences, packet->sequence, sizeof(*sequence));
	if (!sequence)
		return false;
	if (packet->clears_state || packet->flags & CLEARS_STATE) {
		map_free(&sequence->interned);
		buffer_truncate(&sequence->texts, 0);
		sequence->generation++;
	}
	/* A ring buffer may have overwritten the start of the sequence. */
	if (packet->flags & NEEDS_STATE && !sequence->generation) {
		trace->lacking_state++;
		return false;
	}
	if (packet->defaults) {
		sequence->default_clock = packet->defaults->clock;
		sequence->default_track =
			packet->defaults->of_events ? packet->defaults->of_events->track : 0;
	}
	if (packet->clocks)
		read_clocks(trace, packet->clocks);
	if (interned) {
		intern_texts(trace, INTERNED_EVENT_NAME, interned->event_names,
			     interned->n_event_names);
		intern_texts(trace, INTERNED_ARGUMENT_NAME, interned->argument_names,
			     interned->n_argument_names);
		intern_texts(trace, INTERNED_ARGUMENT_TEXT, interned->argument_texts,
			     interned->n_argument_texts);
		intern_texts(trace, INTERNED_FUNCTION, interned->functions, interned->n_functions);
		intern_texts(trace, INTERNED_PATH_PART, interned->path_parts,
			     interned->n_path_parts);
		intern_texts(trace, INTERNED_GPU_NAME, interned->gpu_names, interned->n_gpu_names);
	}
	/* The time of a snapshot's own packet is no step of an incremental clock. */
	trace->time_ns = packet->clocks ? INT64_MAX : time_of_packet(trace);
	return true;
}

void trace_free(struct trace *trace)
{
	MAP_EACH_POINTER(struct sequence, sequence, &trace->sequences) {
		map_free(&sequence->interned);
		buffer_free(&sequence->texts);
	}
	for (size_t i = 0; i < COUNT_OF(trace->clocks); i++)
		VEC_FREE(&trace->clocks[i]);
	map_free_pointers(&trace->sequences);
	map_free_pointers(&trace->tracks);
	map_free_pointers(&trace->gpu_counters);
	map_free_pointers(&trace->open_frames);
	map_free(&trace->cpus_last_ns);
}
