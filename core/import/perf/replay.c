/* Plays a perf.data's records, once they are in time order, into the run. */
#include "import/perf/replay.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

#define RECORD_DEFERRED_CHAIN 22
#define FLUSH_EVERY 8192
#define EXIT_NS (100 * MS)

void replay_note(struct replay *replay, const char *role, const char *format, ...)
{
	char text[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	journal_note(&replay->journal, role, text);
}

uint32_t replay_declare(struct replay *replay, struct lanetop_track track)
{
	return tracks_declare(&replay->tracks, replay->source, &track);
}

int replay_open(struct replay *replay, struct store *store, const struct symbol_paths *paths)
{
	replay->finder.paths = *paths;
	replay->tracks.journal = &replay->journal;
	replay->target = target_new();
	int err = replay->target ? journal_open(&replay->journal, store, paths) : -ENOMEM;
	if (err)
		return err;
	replay->target->listener = tasks_listen;
	replay->target->user = replay;
	replay->source = journal_string(&replay->journal, "perf.data");
	return stacks_new(paths, &replay->stacks);
}

void replay_close(struct replay *replay)
{
	MAP_EACH(slot, &replay->activities)
		free(slot->pointer);
	struct map *maps[] = { &replay->activities, &replay->modules,    &replay->sample_tracks,
			       &replay->counts,     &replay->cpu_tracks, &replay->heard_ns };
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_free(maps[i]);
	VEC_FREE(&replay->exiting);
	target_close(replay->target);
	tracks_free(&replay->tracks);
	journal_close(&replay->journal);
	stacks_free(replay->stacks);
	finder_free(&replay->finder);
	perf_file_close(&replay->file);
}

/* A file that is cut does not name its architecture, and is then most likely of this machine's. */
static const struct arch *arch_named(const char *name)
{
	return !*name                                                       ? &arch_native
	       : strcmp(name, "x86_64") == 0                                ? &arch_x86_64
	       : strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0 ? &arch_arm64
	       : strncmp(name, "arm", strlen("arm")) == 0                   ? &arch_arm
									    : NULL;
}

/* From a pipe, the events and the machine are known only once the kernel's records begin. */
static void begin(struct replay *replay)
{
	struct utsname system;
	uname(&system);
	replay->has_begun = true;
	replay->arch = arch_named(buffer_text(&replay->file.architecture));
	replay->is_from_here = strcmp(buffer_text(&replay->file.host), system.nodename) == 0;
	perf_file_name_events(&replay->file);
	samples_declare(replay);
}

static void start_clock(struct replay *replay)
{
	replay->journal.origin_ns = replay->now_ns;
	states_begin(replay);
}

static void add_gap(struct replay *replay, enum gap_kind kind, int64_t from_ns, uint64_t count)
{
	journal_gap(&replay->journal, &(struct gap){ .kind = kind,
						     .from_ns = from_ns,
						     .to_ns = replay->now_ns,
						     .count = (int64_t)MIN(count, MOST_LOST) });
}

/* The kernel reports a loss with the next record of that CPU's ring, which all events share. */
static void add_loss(struct replay *replay, const struct timed_record *record, int64_t from_ns)
{
	struct bytes body = record_body(record->header);
	bytes_take(&body, 8);
	add_gap(replay, GAP_LOST_SAMPLES, from_ns, bytes_number(&body, 8));
	if (!replay->follows_states)
		return;
	add_gap(replay, GAP_LOST_EVENTS, from_ns, 0);
	states_forget(replay, from_ns);
}

static bool apply(struct replay *replay, const struct timed_record *record, int64_t heard_ns)
{
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		return samples_add(replay, record);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		code_map(replay, record->header);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_COMM:
	case PERF_RECORD_EXIT:
		tasks_apply(replay, record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		states_on_switch(replay, record);
		break;
	case PERF_RECORD_LOST:
		add_loss(replay, record, heard_ns);
		break;
	case PERF_RECORD_THROTTLE:
		replay_note(replay, LANETOP_ROLE_SAMPLE,
			    "The kernel slowed sampling down, so there are fewer samples than "
			    "asked for; record at a lower rate.");
		break;
	case RECORD_DEFERRED_CHAIN:
		replay_note(replay, LANETOP_ROLE_SAMPLE,
			    "This file has deferred call chains, which lanetop does not read, so "
			    "samples in the kernel lack their callers; record without `defer`.");
		break;
	default:
		break;
	}
	return true;
}

bool replay_record(struct replay *replay, const struct timed_record *record)
{
	uint32_t type = record->header->type;
	int64_t before_ns = replay->now_ns;
	if (!replay->has_begun)
		begin(replay);
	/* Simpleperf dates a mapping of generated code by when that was made. */
	bool is_news = type != PERF_RECORD_MMAP && type != PERF_RECORD_MMAP2;
	if (is_news)
		replay->now_ns = MAX(replay->now_ns, record->origin.time_ns);
	if (replay->journal.origin_ns == FOREVER && (replay->now_ns || type == PERF_RECORD_SAMPLE))
		start_clock(replay);
	if (record->follows_damage && before_ns) {
		add_gap(replay, GAP_DAMAGED, before_ns, 0);
		states_forget(replay, before_ns);
	}
	struct map_slot *heard = map_insert(&replay->heard_ns, (uint32_t)record_cpu(record));
	int64_t heard_ns = heard && heard->number ? (int64_t)heard->number : before_ns;
	if (heard)
		heard->number = (uint64_t)replay->now_ns;
	bool whole = apply(replay, record, heard_ns);
	if (++replay->played % FLUSH_EVERY == 0) {
		tasks_reap(replay, replay->now_ns - EXIT_NS);
		journal_flush(&replay->journal, replay->now_ns, false);
	}
	return whole;
}

static void describe(struct replay *replay)
{
	struct journal *journal = &replay->journal;
	const struct perf_file *file = &replay->file;
	const struct {
		const char *key;
		const struct buffer *text;
	} facts[] = { { FACT_TARGET, &file->command },   { FACT_HOST, &file->host },
		      { "kernel", &file->kernel },       { "architecture", &file->architecture },
		      { "processor", &file->processor }, { "recorder_version", &file->version } };
	journal_fact(journal, FACT_RECORDER, "%s", file->is_simpleperf ? "Simpleperf" : "perf");
	for (size_t i = 0; i < COUNT_OF(facts); i++)
		if (facts[i].text->size)
			journal_fact(journal, facts[i].key, "%s", facts[i].text->data);
	if (file->is_wide)
		journal_fact(journal, FACT_SCOPE, "machine");
	if (file->cpus)
		journal_fact(journal, FACT_CPUS, "%u", file->cpus);
	journal_fact(journal, FACT_START, "%" PRId64, journal->origin_ns);
	char date[32];
	struct tm parts;
	if (file->date && gmtime_r(&(time_t){ file->date }, &parts) &&
	    strftime(date, sizeof(date), "%FT%TZ", &parts))
		journal_fact(journal, FACT_DATE, "%s", date);
}

void replay_finish(struct replay *replay)
{
	if (!replay->has_begun)
		begin(replay);
	if (replay->journal.origin_ns == FOREVER)
		start_clock(replay);
	tasks_reap(replay, FOREVER);
	describe(replay);
	if (replay->taskless)
		replay_note(
			replay, LANETOP_ROLE_SAMPLE,
			"%" PRId64
			" samples are of idle CPUs, or of threads with no id, and are left out.",
			replay->taskless);
	const struct buffer *notes = &replay->finder.notes;
	for (size_t at = 0; at < notes->size; at += strlen(notes->data + at) + 1)
		journal_note(&replay->journal, LANETOP_ROLE_SAMPLE, notes->data + at);
	/* A range leaves out its end. */
	tracks_suspend(&replay->tracks, replay->source, replay->now_ns);
	journal_flush(&replay->journal, replay->now_ns + 1, true);
}
