/* Puts a perf.data's records in time order, and says what could not be read. */
#include "import/import.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "import/perf/replay.h"
#include "import/perf/stream.h"

#define MOST_WAITING_BYTES (256 * MIB)
/* A time that is this far from the others is damage. */
#define AROUND_SAMPLES_NS (24 * 3600 * SECOND)

struct import {
	struct replay replay;
	struct stream stream;
	VEC(struct timed_record) waiting;
	size_t waiting_bytes;
	uint64_t count;
	size_t damages_told;
	int64_t latest_ns, round_ns;
	bool has_trace, has_program_output, lacks_times;
};

static int by_time(const void *left, const void *right)
{
	const struct timed_record *a = left;
	const struct timed_record *b = right;
	return a->origin.time_ns != b->origin.time_ns ? ORDER(a->origin.time_ns, b->origin.time_ns)
						      : ORDER(a->number, b->number);
}

/* Plays the records up to a time, and then more until few enough bytes are left. */
static void play(struct import *import, int64_t until_ns, size_t most_left_bytes)
{
	size_t played = 0;
	VEC_SORT(&import->waiting, by_time);
	VEC_EACH(record, &import->waiting) {
		if (record->origin.time_ns > until_ns && import->waiting_bytes <= most_left_bytes)
			break;
		if (!replay_record(&import->replay, record))
			stream_count_damage(&import->stream);
		import->waiting_bytes -= record->header->size + sizeof(*record);
		free(record->header);
		played++;
	}
	if (played)
		VEC_REMOVE(&import->waiting, 0, played);
}

static bool is_in_time(const struct import *import, uint32_t type, int64_t time_ns)
{
	const struct perf_file *file = &import->replay.file;
	if (time_ns < 0 || time_ns > FOREVER / 2)
		return false;
	if (!time_ns || type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		return true;
	return import->latest_ns ? llabs(time_ns - import->latest_ns) < AROUND_SAMPLES_NS
				 : !file->last_sample_ns ||
					   time_ns - AROUND_SAMPLES_NS < file->last_sample_ns;
}

static void queue(struct import *import, const struct perf_event_header *header)
{
	struct perf_file *file = &import->replay.file;
	struct timed_record record = { .number = import->count++ };
	record.event = perf_file_event_of(file, header, &record.origin);
	const struct perf_event_attr *attr = record.event ? &record.event->attr : NULL;
	if (attr && attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_BPF_OUTPUT &&
	    header->type == PERF_RECORD_SAMPLE) {
		import->has_program_output = true;
		return;
	}
	if (!attr || !is_in_time(import, header->type, record.origin.time_ns)) {
		stream_count_damage(&import->stream);
		return;
	}
	if (header->type == PERF_RECORD_SAMPLE)
		import->lacks_times |= !(attr->sample_type & PERF_SAMPLE_TIME);
	else if (!attr->sample_id_all)
		record.origin.time_ns = import->latest_ns;
	if (header->type != PERF_RECORD_MMAP && header->type != PERF_RECORD_MMAP2)
		import->latest_ns = MAX(import->latest_ns, record.origin.time_ns);
	record.follows_damage = import->stream.damages > import->damages_told;
	import->damages_told = import->stream.damages;
	record.header = malloc(header->size);
	if (!record.header || !VEC_PUSH(&import->waiting, record)) {
		free(record.header);
		file->failed = true;
		return;
	}
	memcpy(record.header, header, header->size);
	import->waiting_bytes += header->size + sizeof(record);
	if (import->waiting_bytes > MOST_WAITING_BYTES)
		play(import, 0, MOST_WAITING_BYTES / 2);
}

/* perf reads each CPU's ring in turn. After a round, all is there up to the end of the one before.
 */
static void read_records(struct import *import, const struct reader_options *options)
{
	struct perf_file *file = &import->replay.file;
	int64_t shown_bytes = 0;
	for (struct file_record record; stream_next(&import->stream, &record);) {
		uint32_t type = record.header->type;
		import->has_trace |= type == RECORD_TRACE || type == RECORD_TRACE_INFO;
		if (type < RECORD_ATTRIBUTES) {
			queue(import, record.header);
		} else if (type == RECORD_END_OF_ROUND) {
			play(import, import->round_ns, SIZE_MAX);
			import->round_ns = import->latest_ns;
		} else if (type != RECORD_KERNEL_SYMBOLS || !import->replay.knows_kernel) {
			features_read_record(file, record.header, record.body);
		}
		if (options->progress && import->stream.read_bytes > shown_bytes)
			options->progress(options->user, shown_bytes = import->stream.read_bytes,
					  file->data_to - file->data_from);
	}
	play(import, FOREVER, 0);
}

static void note_state(const struct import *import, struct store *store)
{
	const struct perf_file *file = &import->replay.file;
	const struct stream *stream = &import->stream;
	if (stream->damages)
		store_add_note(
			store,
			"The file is damaged near byte %" PRId64 ", %s; copy it again if you can.",
			stream->first_damage,
			stream->lost_rest
				? "and since it is compressed, nothing after that can be read"
				: "and all records that are still valid are shown");
	if (file->is_cut || stream->ends_in_record)
		store_add_note(
			store,
			"The file is cut short, so all after %s is missing%s: the recorder was "
			"killed, the disk was full, or the copy is incomplete.",
			format_moment(store->end_ns, MS).text,
			file->is_cut
				? ", and so are its build ids, symbols and names of tracepoints"
				: "");
	else if (file->has_bad_feature)
		store_add_note(store,
			       "The end of the file is damaged or cut short, so some names of "
			       "events and functions may be missing; copy it again if you can.");
	if (import->has_trace)
		store_add_note(
			store,
			"This file has a hardware trace (Intel PT, Arm ETM or SPE), which lanetop "
			"does not read; `perf inject --itrace` makes samples of it.");
	if (import->has_program_output)
		store_add_note(store, "This file has the output of a BPF program, such as that of "
				      "`perf record --off-cpu`, which lanetop does not read.");
	if (import->lacks_times)
		store_add_note(store, "This file's samples have no times, so all lie at its start; "
				      "record with -T.");
}

static void note_stacks(struct replay *replay)
{
	VEC_EACH(event, &replay->file.events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
			replay_note(replay, LANETOP_ROLE_SAMPLE,
				    "This file has LBR call stacks, which lanetop does not read; "
				    "record with --call-graph dwarf or fp.");
		else if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && replay->file.is_simpleperf)
			replay_note(replay, LANETOP_ROLE_SAMPLE,
				    "Simpleperf unwound these stacks, and does not say which of "
				    "them are cut.");
		else if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user)
			replay_note(replay, LANETOP_ROLE_SAMPLE,
				    "Stacks follow frame pointers, and skip the caller of a "
				    "function that keeps none; --call-graph dwarf does not.");
	}
}

static int load(struct import *import, const char *path, const struct reader_options *options,
		struct store *store, struct error *error)
{
	struct perf_file *file = &import->replay.file;
	read_records(import, options);
	note_stacks(&import->replay);
	replay_finish(&import->replay);
	if (file->failed || store->incomplete)
		return error_set(error, -ENOMEM, "memory ran out while loading %s", path);
	if (store->pool.spill_error)
		return error_set(error, store->pool.spill_error,
				 "%s is too large for memory_limit, and a temporary file cannot "
				 "take the rest (%s); set TMPDIR",
				 path, strerror(-store->pool.spill_error));
	if (file->has_only_counts && !store->samples_added)
		return error_set(error, -ENOEXEC,
				 "%s is of a kind that lanetop does not read: the counts of `perf "
				 "stat record`; print them with `perf stat report`",
				 path);
	if (!file->events.count)
		return error_set(
			error, -EBADMSG,
			"%s is a perf.data that ends before it names its events; record it again",
			path);
	note_state(import, store);
	store->is_from_file = true;
	return 0;
}

int import_load(int fd, const char *path, const struct reader_options *options,
		const struct symbol_paths *paths, struct store **out, struct error *error)
{
	struct import import = { .stream.file = &import.replay.file };
	struct store *store = NULL;
	int err = perf_file_open(&import.replay.file, fd, path, error);
	if (!err && (store_new(&(struct store_options){ .limit_bytes = options->limit_bytes,
							.keep_all = true,
							.demangle = options->demangle },
			       &store) != 0 ||
		     replay_open(&import.replay, store, paths) != 0))
		err = error_no_memory(error);
	if (!err)
		err = load(&import, path, options, store, error);
	VEC_FREE(&import.waiting);
	stream_free(&import.stream);
	replay_close(&import.replay);
	if (err)
		store_free(store);
	else
		*out = store;
	return err;
}
