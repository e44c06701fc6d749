/* Passes each record to the part that handles its type, and describes the run at the end. */
#include "import/perf/replay.h"

#include "base/text.h"
#include "import/perf/hiperf.h"
#include "import/perf/mappings.h"
#include "import/perf/scheduling.h"
#include "perf/decode/capture.h"

#define RECORD_DEFERRED_CHAIN 22
#define DROPPED_BY_FILTER (1U << 15) /* the user asked for that with `perf record --filter` */

struct replay {
	struct importer *importer;
	struct perf_file *file;
	struct mappings *mappings;
	struct scheduling *scheduling; /* NULL if a trace says when threads begin, run and end */
	struct sample_source sample_source;
	struct map last_record_ns;  /* by CPU */
	struct map sample_tracks;   /* by a hash of the thread and the event's name */
	struct map last_counts;     /* by a hash of an event in a sampled group, and a thread */
	struct stack *hiperf_stack; /* room for one, if the file is hiperf's */
	size_t samples_without_thread;
	uint64_t lost_in_rings, lost_at_end;
};

static uint32_t declare_samples(struct importer *importer, const struct file_event *event,
				uint32_t task)
{
	bool is_clock = event_is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
			event_is_software(event, PERF_COUNT_SW_TASK_CLOCK);
	struct lanetop_track track = { .kind = LANETOP_TRACK_SAMPLES,
				       .name = event->name,
				       .role = LANETOP_ROLE_SAMPLE,
				       .unit = is_clock ? "ns" : "events",
				       .task = task };
	return tracks_declare(importer->tracks, importer->source, &track);
}

/* A file that is cut does not name its architecture. It most likely comes from this machine. */
static const struct arch *arch_named(const char *name)
{
	if (strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0)
		return &arch_arm64;
	if (strcmp(name, "x86_64") == 0)
		return &arch_x86_64;
	if (strcmp(name, "i386") == 0 || strcmp(name, "i586") == 0 || strcmp(name, "i686") == 0)
		return &arch_x86;
	return text_starts_with(name, "arm") ? &arch_arm : *name ? NULL : &arch_native;
}

struct replay *replay_new(struct importer *importer, struct perf_file *file)
{
	struct replay *replay = NEW(struct replay, importer, .file = file);
	if (!replay)
		return NULL;
	perf_file_name_events(file);
	/* The views show the first event by default, so tracepoints are declared last. */
	for (int tracepoints = 0; tracepoints < 2; tracepoints++)
		VEC_EACH(event, &file->events)
			if (((*event)->attr.type == PERF_TYPE_TRACEPOINT) == tracepoints &&
			    !event_is_software(*event, PERF_COUNT_SW_DUMMY) &&
			    !event_is_software(*event, PERF_COUNT_SW_BPF_OUTPUT))
				declare_samples(importer, *event, 0);
	replay->mappings = mappings_new(importer, file);
	replay->scheduling = importer->states ? NULL : scheduling_new(importer, file);
	replay->sample_source =
		(struct sample_source){ arch_named(buffer_text(&file->architecture)),
					file->recorder != RECORDER_PERF, true };
	if (file->recorder == RECORDER_HIPERF)
		file->failed |= !(replay->hiperf_stack = calloc(1, sizeof(struct stack)));
	if (replay->mappings && (replay->scheduling || importer->states))
		return replay;
	replay_free(replay);
	return NULL;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	mappings_free(replay->mappings);
	free(replay->scheduling);
	free(replay->hiperf_stack);
	map_free(&replay->last_record_ns);
	map_free(&replay->sample_tracks);
	map_free(&replay->last_counts);
	free(replay);
}

static uint32_t unwind(struct replay *replay, const struct file_event *event,
		       const struct thread *thread, const struct sample *sample)
{
	struct capture capture = { .process = thread->process->id,
				   .time_ns = replay->importer->now_ns };
	sample_capture(sample, &event->attr, replay->sample_source, &capture);
	if (capture.kernel_count ||
	    (replay->hiperf_stack && replay->file->kernel_symbols.list.count))
		mappings_find_kernel(replay->mappings);
	bool is_ready = replay->hiperf_stack && hiperf_stack(replay->importer, replay->file, thread,
							     sample, replay->hiperf_stack);
	return journal_stack(replay->importer->journal,
			     is_ready ? replay->hiperf_stack
				      : stacks_resolve(replay->importer->stacks, &capture));
}

static void emit_sample(struct replay *replay, const struct file_event *event,
			const struct thread *thread, struct lanetop_record row)
{
	struct map_slot *slot =
		map_insert(&replay->sample_tracks, hash_text(thread->id, event->name));
	if (slot && !slot->number)
		slot->number = declare_samples(replay->importer, event, thread->id);
	row.track = slot ? (uint32_t)slot->number : 0;
	tracks_emit(replay->importer->tracks, replay->importer->source, &row);
}

/* With `perf record -e '{a,b}:S'`, a sample of one event has the running counts of all events. */
static void emit_group(struct replay *replay, const struct sample *sample, int32_t tid,
		       const struct thread *thread, struct lanetop_record row)
{
	for (size_t i = 0; i < sample->count_count; i++) {
		const uint64_t *count = sample->counts + i * sample->count_words;
		const struct file_event *event =
			map_pointer(&replay->file->events_by_id, count[sample->id_word]);
		/* Since Linux 6.12 such an event can be inherited, and then counts each thread
		 * apart. */
		struct map_slot *last =
			event ? map_insert(&replay->last_counts,
					   hash_bytes(event->attr.inherit ? (uint32_t)tid : 0,
						      &count[sample->id_word], sizeof(*count)))
			      : NULL;
		if (!last)
			continue;
		row.value = (double)(*count - last->number);
		if (thread && *count > last->number)
			emit_sample(replay, event, thread, row);
		last->number = *count;
	}
}

static bool apply_sample(struct replay *replay, const struct timed_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct sample sample;
	if (!record_decode_sample(record->header, attr, &sample))
		return false;
	struct thread *thread =
		importer_thread(replay->importer, record->origin.pid, record->origin.tid);
	struct lanetop_record row = {
		.type = LANETOP_RECORD_SAMPLE,
		.time_ns = replay->importer->now_ns,
		.value = (double)sample.weight,
		.flags = record->cpu < 0 ? 0 : LANETOP_HAS_CPU,
		.stack = thread ? unwind(replay, record->event, thread, &sample) : 0,
		.cpu = record->origin.cpu
	};
	replay->samples_without_thread += !thread && attr->type != PERF_TYPE_TRACEPOINT;
	if (sample.count_count)
		emit_group(replay, &sample, record->origin.tid, thread, row);
	else if (thread)
		emit_sample(replay, record->event, thread, row);
	if (replay->scheduling)
		scheduling_on_sample(replay->scheduling, record, thread, sample.raw,
				     attr->sample_type & PERF_SAMPLE_CALLCHAIN ? row.stack : 0);
	return true;
}

static bool apply_task(struct replay *replay, const struct timed_record *record)
{
	struct importer *importer = replay->importer;
	struct task_record task;
	struct thread *thread;
	if (!record_decode_task(record->header, &task))
		return false;
	if (!replay->scheduling && record->header->type != PERF_RECORD_COMM)
		return true;
	/* The recorder announces the threads that already exist as if they were born at time 0. */
	if (record->header->type == PERF_RECORD_FORK && record->origin.time_ns) {
		importer_fork(importer, task.pid, task.tid, task.parent_tid);
	} else if (record->header->type == PERF_RECORD_EXIT) {
		importer_exit(importer, task.tid);
	} else if ((thread = importer_thread(importer, task.pid, task.tid)) && task.is_exec) {
		target_exec(importer->target, thread, task.name, importer->now_ns, record->cpu);
		if (replay->scheduling)
			scheduling_see_running(replay->scheduling, thread, record->cpu);
	} else if (thread && task.name) {
		target_rename(importer->target, thread, task.name, importer->now_ns);
	}
	return true;
}

/*
 * The kernel writes this record when the hardware has dropped samples. perf also writes it without
 * a time when it ends, with each event's total of losses, which includes those of PERF_RECORD_LOST.
 */
static void add_lost_samples(struct replay *replay, const struct timed_record *record,
			     int64_t since_ns)
{
	struct bytes body = record_body(record->header);
	uint64_t count = bytes_number(&body, 8);
	if (record->header->misc & DROPPED_BY_FILTER)
		return;
	if (record->origin.time_ns)
		importer_gap(replay->importer, GAP_LOST_SAMPLES, since_ns, replay->importer->now_ns,
			     count);
	else
		replay->lost_at_end += count;
}

/* `cpu_quiet_since_ns` is the time of the previous record on the same CPU. */
static bool apply(struct replay *replay, const struct timed_record *record,
		  int64_t cpu_quiet_since_ns)
{
	struct importer *importer = replay->importer;
	uint32_t type = record->header->type;
	if (type == PERF_RECORD_SAMPLE)
		return apply_sample(replay, record);
	if (type == PERF_RECORD_FORK || type == PERF_RECORD_COMM || type == PERF_RECORD_EXIT)
		return apply_task(replay, record);
	if (record_is_mapping(type)) {
		mappings_apply(replay->mappings, record);
	} else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) {
		if (replay->scheduling)
			scheduling_on_switch(replay->scheduling, record);
	} else if (type == PERF_RECORD_LOST) {
		/* All events share the CPU's ring, so any of them may have lost records. */
		importer_gap(importer, GAP_LOST_SAMPLES, cpu_quiet_since_ns, importer->now_ns,
			     record_lost_count(record->header));
		replay->lost_in_rings += record_lost_count(record->header);
		if (replay->scheduling && importer->states)
			importer_gap(importer, GAP_LOST_EVENTS, cpu_quiet_since_ns,
				     importer->now_ns, 0);
	} else if (type == PERF_RECORD_LOST_SAMPLES) {
		add_lost_samples(replay, record, cpu_quiet_since_ns);
	} else if (type == PERF_RECORD_THROTTLE) {
		importer_note(importer, LANETOP_ROLE_SAMPLE,
			      "The kernel slowed sampling down, so there are fewer samples than "
			      "asked for; record at a lower rate.");
	} else if (type == RECORD_DEFERRED_CHAIN) {
		importer_note(importer, LANETOP_ROLE_SAMPLE,
			      "This file has deferred call chains, which lanetop does not read, so "
			      "samples in the kernel lack their callers; record without `defer`.");
	}
	return true;
}

bool replay_record(struct replay *replay, const struct timed_record *record)
{
	struct importer *importer = replay->importer;
	uint32_t type = record->header->type;
	int64_t before_ns = importer->now_ns;
	importer_advance(importer, record_is_mapping(type) ? 0 : record->origin.time_ns,
			 type == PERF_RECORD_SAMPLE);
	if (record->follows_damage && before_ns)
		importer_gap(importer, GAP_DAMAGED, before_ns, importer->now_ns, 0);
	struct map_slot *last = map_insert(&replay->last_record_ns, (uint32_t)record->cpu);
	int64_t cpu_quiet_since_ns = last && last->number ? (int64_t)last->number : before_ns;
	if (last)
		last->number = (uint64_t)importer->now_ns;
	return apply(replay, record, cpu_quiet_since_ns);
}

static const char *limit_of_stacks(const struct perf_file *file, const struct perf_event_attr *attr)
{
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return "This file has LBR call stacks, which lanetop does not read; record with "
		       "--call-graph dwarf or fp.";
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && file->recorder == RECORDER_HIPERF)
		return "hiperf unwound these stacks, and does not say which of them are cut.";
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && file->recorder == RECORDER_SIMPLEPERF)
		return "Simpleperf unwound these stacks, and does not say which of them are cut.";
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user)
		return "Stacks follow frame pointers, and skip the caller of a function that keeps "
		       "none; --call-graph dwarf does not.";
	return NULL;
}

void replay_finish(struct replay *replay)
{
	struct journal *journal = replay->importer->journal;
	const struct perf_file *file = replay->file;
	const struct {
		const char *key;
		const struct buffer *text;
	} facts[] = { { FACT_TARGET, &file->command },   { FACT_HOST, &file->host },
		      { "kernel", &file->kernel },       { "architecture", &file->architecture },
		      { "processor", &file->processor }, { "recorder_version", &file->version } };
	journal_fact(journal, FACT_RECORDER, "%s",
		     (const char *[]){ "perf", "Simpleperf", "hiperf" }[file->recorder]);
	if (file->has_scripts)
		journal_fact(journal, FACT_LANGUAGE, "ArkTS");
	for (size_t i = 0; i < COUNT_OF(facts); i++)
		if (facts[i].text->size)
			journal_fact(journal, facts[i].key, "%s", facts[i].text->data);
	if (file->is_system_wide)
		journal_fact(journal, FACT_SCOPE, "machine");
	if (file->cpus)
		journal_fact(journal, FACT_CPUS, "%u", file->cpus);
	importer_advance(replay->importer, 0, true);
	if (replay->lost_at_end > replay->lost_in_rings)
		importer_gap(replay->importer, GAP_LOST_SAMPLES, journal_origin_ns(journal),
			     replay->importer->now_ns, replay->lost_at_end - replay->lost_in_rings);
	journal_fact(journal, FACT_START, "%" PRId64, journal_origin_ns(journal));
	if (file->date)
		importer_set_date(replay->importer, file->date);

	VEC_EACH(event, &file->events)
		journal_note(journal, LANETOP_ROLE_SAMPLE, limit_of_stacks(file, &(*event)->attr));
	if (replay->samples_without_thread)
		importer_note(
			replay->importer, LANETOP_ROLE_SAMPLE,
			"%zu samples are of idle CPUs, or of threads with no id, and are left out.",
			replay->samples_without_thread);
}
