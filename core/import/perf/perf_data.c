/*
 * The import format of perf and Simpleperf. This file puts the records in time order, and tells the
 * user what could not be read. A Perfetto trace of the same time may follow the file's last byte.
 */

#include "base/units.h"
#include "import/perf/features.h"
#include "import/perf/replay.h"
#include "import/perf/stream.h"
#include "import/timeline/timeline.h"

#define MOST_WAITING_BYTES (256 * MIB)
/* A record whose time is this far from the times of the others is taken to be damaged. */
#define FARTHEST_TIME_NS (24 * 3600 * SECOND)

struct import {
	struct importer *importer;
	struct perf_file file;
	struct stream *stream;
	struct replay *replay; /* NULL until the first record is played */
	struct timeline trace;
	bool has_trace_events;
	int64_t trace_shift_ns, first_ns;
	VEC(struct timed_record) waiting;
	size_t waiting_bytes;
	uint64_t count;
	size_t known_damages;
	int64_t latest_ns, round_ns; /* the latest time so far, and at the end of the last round */
	bool has_hardware_trace, has_program_output, lacks_times;
};

static int by_time(const void *left, const void *right)
{
	const struct timed_record *a = left;
	const struct timed_record *b = right;
	return a->origin.time_ns != b->origin.time_ns ? ORDER(a->origin.time_ns, b->origin.time_ns)
						      : ORDER(a->number, b->number);
}

static void read_appended_trace(struct import *import)
{
	struct importer *importer = import->importer;
	const struct perf_file *file = &import->file;
	char head[4 * KIB + 1] = "";
	ssize_t got = file->features_to
			      ? pread(importer->fd, head, sizeof(head) - 1, file->features_to)
			      : 0;
	const struct import_format *format =
		got > 0 ? importer->format_of((struct bytes){ head, (size_t)got, false }) : NULL;
	if (!format || !format->read_appended)
		return;
	importer->read_bytes = file->features_to;
	int64_t shift_ns = format->read_appended(&import->trace);
	const struct perf_event_attr *attr = &file->events.items[0]->attr;
	import->trace_shift_ns =
		attr->use_clockid && attr->clockid == CLOCK_BOOTTIME ? 0 : shift_ns;
	import->has_trace_events = import->trace.queue.count && !importer_has_failed(importer);
}

/* The waiting records must be sorted. */
static int64_t first_waiting_ns(const struct import *import)
{
	VEC_EACH(record, &import->waiting)
		if (record->origin.time_ns && !record_is_mapping(record->header->type))
			return record->origin.time_ns;
	return FOREVER;
}

static bool begin_replay(struct import *import)
{
	if (!import->replay && !import->file.failed) {
		import->first_ns = first_waiting_ns(import);
		if (import->has_trace_events)
			timeline_begin(&import->trace, import->trace_shift_ns, import->first_ns);
		import->replay = replay_new(import->importer, &import->file);
	}
	import->file.failed |= !import->replay;
	return import->replay != NULL;
}

/* Plays the records up to a time, and then further ones until few enough bytes are left waiting. */
static void play(struct import *import, int64_t until_ns, size_t most_left_bytes)
{
	size_t played = 0;
	VEC_SORT(&import->waiting, by_time);
	VEC_EACH(record, &import->waiting) {
		if (record->origin.time_ns > until_ns && import->waiting_bytes <= most_left_bytes)
			break;
		if (begin_replay(import) && import->has_trace_events &&
		    !record_is_mapping(record->header->type))
			timeline_play_until(&import->trace, record->origin.time_ns);
		if (import->replay && !replay_record(import->replay, record))
			stream_count_damage(import->stream);
		import->waiting_bytes -= record->header->size + sizeof(*record);
		free(record->header);
		played++;
	}
	if (played)
		VEC_REMOVE(&import->waiting, 0, played);
}

static bool is_plausible_time(const struct import *import, uint32_t type, int64_t time_ns)
{
	const struct perf_file *file = &import->file;
	if (time_ns < 0 || time_ns > FOREVER / 2)
		return false;
	if (!time_ns || record_is_mapping(type))
		return true;
	return import->latest_ns
		       ? llabs(time_ns - import->latest_ns) < FARTHEST_TIME_NS
		       : !file->last_sample_ns || time_ns - FARTHEST_TIME_NS < file->last_sample_ns;
}

static void queue(struct import *import, const struct perf_event_header *header)
{
	struct perf_file *file = &import->file;
	struct timed_record record = { .number = import->count++ };
	record.event = perf_file_event_of(file, header, &record.origin);
	const struct perf_event_attr *attr = record.event ? &record.event->attr : NULL;
	if (attr && event_is_software(record.event, PERF_COUNT_SW_BPF_OUTPUT) &&
	    header->type == PERF_RECORD_SAMPLE) {
		import->has_program_output = true;
		return;
	}
	if (!attr || !is_plausible_time(import, header->type, record.origin.time_ns)) {
		stream_count_damage(import->stream);
		return;
	}
	if (header->type == PERF_RECORD_SAMPLE)
		import->lacks_times |= !(attr->sample_type & PERF_SAMPLE_TIME);
	else if (!attr->sample_id_all)
		record.origin.time_ns = import->latest_ns;
	if (!record_is_mapping(header->type))
		import->latest_ns = MAX(import->latest_ns, record.origin.time_ns);
	bool has_cpu = attr->sample_type & PERF_SAMPLE_CPU && record.origin.cpu < INT16_MAX;
	record.cpu = has_cpu ? (int32_t)record.origin.cpu : -1;
	record.follows_damage = file->damages > import->known_damages;
	import->known_damages = file->damages;
	record.header = copy_new(header, header->size);
	if (!record.header || !VEC_PUSH(&import->waiting, record)) {
		free(record.header);
		file->failed = true;
		return;
	}
	import->waiting_bytes += header->size + sizeof(record);
	if (import->waiting_bytes > MOST_WAITING_BYTES)
		play(import, 0, MOST_WAITING_BYTES / 2);
}

/*
 * In each round, perf reads the ring of every CPU once. So when a round ends, the file has all
 * records up to the latest time of the round before.
 */
static void read_records(struct import *import)
{
	const struct reader_options *options = import->importer->options;
	struct perf_file *file = &import->file;
	int64_t shown_bytes = 0;
	for (struct file_record record; stream_next(import->stream, &record);) {
		uint32_t type = record.header->type;
		import->has_hardware_trace |= type == RECORD_TRACE || type == RECORD_TRACE_INFO;
		if (type < RECORD_ATTRIBUTES) {
			queue(import, record.header);
		} else if (type == RECORD_END_OF_ROUND) {
			play(import, import->round_ns, SIZE_MAX);
			import->round_ns = import->latest_ns;
		} else {
			features_read_record(file, record.header, record.body);
		}
		if (options->progress && file->read_bytes > shown_bytes)
			options->progress(options->user, shown_bytes = file->read_bytes,
					  file->data_to - file->data_from);
	}
	play(import, FOREVER, 0);
}

static void note_unread_parts(const struct import *import)
{
	struct store *store = import->importer->store;
	const struct perf_file *file = &import->file;
	const char *after_damage =
		file->lost_rest ? "and since it is compressed, nothing after that can be read"
				: "and all records that are still valid are shown";
	const char *also_cut =
		file->is_cut ? ", and so are its build ids, symbols and names of tracepoints" : "";
	if (file->damages)
		store_add_note(store,
			       "The file is damaged near byte %" PRId64
			       ", %s; copy it again if you can.",
			       file->first_damage, after_damage);
	if (file->is_cut || file->ends_in_record)
		store_add_note(
			store,
			"The file is cut short, so everything after %s is missing%s: the recorder "
			"was killed, the disk was full, or the copy is incomplete.",
			format_moment(store->end_ns, MS).text, also_cut);
	else if (file->has_bad_feature)
		store_add_note(store,
			       "The end of the file is damaged or cut short, so some names of "
			       "events and functions may be missing; copy it again if you can.");
	const struct timeline *trace = &import->trace;
	if (import->has_trace_events && (import->first_ns > trace->last_ns + trace->shift_ns ||
					 import->latest_ns < trace->first_ns + trace->shift_ns))
		store_add_note(store, "No sample lies within the trace at the end of this file, so "
				      "the two may be of different runs.");
	if (import->has_hardware_trace)
		store_add_note(
			store,
			"This file has a hardware trace (Intel PT, Arm ETM or SPE), which lanetop "
			"does not read; `perf inject --itrace` makes samples of it.");
	if (import->has_program_output)
		store_add_note(store, "This file has the output of a BPF program, such as that of "
				      "`perf record --off-cpu`, which lanetop does not read.");
	if (import->lacks_times)
		store_add_note(store,
			       "This file's samples have no times, so they all lie at its start; "
			       "record with -T.");
}

static int read_file(struct import *import, struct error *error)
{
	struct importer *importer = import->importer;
	timeline_open(&import->trace, importer);
	read_appended_trace(import);
	read_records(import);
	if (begin_replay(import) && import->has_trace_events)
		timeline_end(&import->trace);
	if (import->replay)
		replay_finish(import->replay);
	timeline_close(&import->trace);
	importer->failed |= import->file.failed;
	int err = importer_finish(importer, error);
	if (err)
		return err;
	if (import->file.has_only_counts && !importer->store->samples_added)
		return importer_refuse_kind(
			importer->path,
			"the counts of `perf stat record`; print them with `perf stat report`",
			error);
	if (!import->file.events.count)
		return error_set(
			error, -EBADMSG,
			"%s is a perf.data that ends before it names its events; record it again",
			importer->path);
	note_unread_parts(import);
	return 0;
}

static int load(struct importer *importer, struct error *error)
{
	struct import import = { .importer = importer };
	int err = features_open(&import.file, importer->fd, importer->path, error);
	if (!err)
		err = (import.stream = stream_new(&import.file)) ? read_file(&import, error)
								 : error_no_memory(error);
	VEC_FREE(&import.waiting);
	stream_free(import.stream);
	replay_free(import.replay);
	perf_file_close(&import.file);
	return err;
}

const struct import_format perf_data_format = { "perf.data", features_recognise, .load = load };
