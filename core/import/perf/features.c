/* The layouts of a perf.data's header and of its features. */
#include "import/perf/features.h"

#include <unistd.h>

#include "base/text.h"
#include "import/perf/hiperf.h"
#include "import/perf/simpleperf.h"
#include "perf/decode/tracepoint.h"

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_KERNEL = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_CPUS = 7,
	FEATURE_PROCESSOR = 8,
	FEATURE_COMMAND = 11,
	FEATURE_EVENTS = 12,
	FEATURE_STAT = 19,
	FEATURE_SAMPLE_TIMES = 21,
	FEATURE_FILES = 128,
	FEATURE_SETTINGS = 129,
	FEATURE_FILE_MESSAGES = 132,
	FEATURE_HIPERF_FILES = 192,
	FEATURE_SHARED_STACKS = 197
};

#define ID_HAS_LENGTH (1U << 15)
#define MAGIC "PERFILE2"
#define PIPED_HEADER_BYTES 16

struct section {
	uint64_t offset, size_bytes;
};

struct perf_header {
	char magic[8];
	uint64_t size_bytes, event_bytes;
	struct section events, data, unused;
	uint8_t features[32];
};

static void read_build_id(struct perf_file *file, uint16_t misc, struct bytes *body)
{
	bytes_take(body, 4); /* a pid */
	struct bytes id = bytes_take(body, LONGEST_BUILD_ID_BYTES);
	uint8_t length = (uint8_t)bytes_number(body, 4);
	const char *path = bytes_text(body);
	struct listed_file *listed = body->overrun ? NULL : perf_file_list(file, path);
	if (listed)
		perf_file_format_id(misc & ID_HAS_LENGTH ? bytes_take(&id, length) : id,
				    listed->id);
}

static void read_build_ids(struct perf_file *file, struct bytes *bytes)
{
	while (bytes->left) {
		uint64_t header = bytes_number(bytes, 8);
		struct bytes body = bytes_take(bytes, (header >> 48) - sizeof(header));
		read_build_id(file, (uint16_t)(header >> 32), &body);
	}
}

static void read_command(struct perf_file *file, struct bytes *bytes)
{
	buffer_truncate(&file->command, 0);
	/* hiperf writes the whole command as one text. */
	for (uint64_t count = file->recorder == RECORDER_HIPERF ? 1 : bytes_number(bytes, 4);
	     count-- && !bytes->overrun;) {
		const char *word = take_sized_text(bytes);
		if (file->command.size)
			buffer_printf(&file->command, " %s", word);
		else
			buffer_add_text(&file->command,
					strchr(word, ' ') ? word : text_base_name(word));
	}
	if (text_starts_with(buffer_text(&file->command), "simpleperf"))
		file->recorder = RECORDER_SIMPLEPERF;
}

static void read_event_names(struct perf_file *file, struct bytes *bytes)
{
	uint64_t count = bytes_number(bytes, 4);
	uint64_t attribute_bytes = bytes_number(bytes, 4);
	for (size_t i = 0; i < MIN(count, file->events.count); i++) {
		bytes_take(bytes, attribute_bytes);
		uint64_t ids = bytes_number(bytes, 4);
		struct file_event *event = file->events.items[i];
		text_copy(event->name, sizeof(event->name), take_sized_text(bytes));
		bytes_take(bytes, ids * 8);
	}
}

/* A tracepoint's format starts with "name: sched_switch\nID: 316\nformat: ...". */
static void read_format(struct perf_file *file, const char *system, struct bytes bytes)
{
	static const char *const fields[FIELD_COUNT] = { "common_pid", "common_flags", "prev_state",
							 "prev_prio",  "next_pid",     "pid",
							 "prio" };
	SCOPED(buffer_free) struct buffer format = { 0 };
	struct tracepoint *tracepoint;
	char name[64];
	buffer_add(&format, bytes.at, bytes.left);
	if (sscanf(buffer_text(&format), "name: %63s", name) != 1 ||
	    tracepoint_parse(format.data, &tracepoint) != 0)
		return;
	VEC_EACH(entry, &file->events) {
		struct file_event *event = *entry;
		if (event->attr.type != PERF_TYPE_TRACEPOINT ||
		    event->attr.config != tracepoint_id(tracepoint) || event->has_fields)
			continue;
		if (!*event->name)
			snprintf(event->name, sizeof(event->name), "%.60s:%s", system, name);
		event->has_fields = strcmp(system, "sched") == 0;
		for (size_t i = 0; event->has_fields && i < FIELD_COUNT; i++)
			tracepoint_field(tracepoint, fields[i], &event->field_offsets[i],
					 &event->field_bytes[i]);
	}
	tracepoint_close(tracepoint);
}

static void read_tracing_data(struct perf_file *file, struct bytes *bytes)
{
	bytes_text(bytes);            /* the magic bytes and the version */
	bytes_take(bytes, 6);         /* the byte order, and the sizes of a long and of a page */
	for (int i = 0; i < 2; i++) { /* the headers of a page and of an event */
		bytes_text(bytes);
		bytes_sized(bytes, 8);
	}
	for (uint64_t count = bytes_number(bytes, 4); count-- && !bytes->overrun;)
		read_format(file, "ftrace", bytes_sized(bytes, 8));
	for (uint64_t systems = bytes_number(bytes, 4); systems-- && !bytes->overrun;) {
		const char *system = bytes_text(bytes);
		for (uint64_t count = bytes_number(bytes, 4); count-- && !bytes->overrun;)
			read_format(file, system, bytes_sized(bytes, 8));
	}
}

static void read_feature(struct perf_file *file, unsigned feature, struct bytes bytes)
{
	struct buffer *const texts[] = { [FEATURE_HOST] = &file->host,
					 [FEATURE_KERNEL] = &file->kernel,
					 [FEATURE_VERSION] = &file->version,
					 [FEATURE_ARCHITECTURE] = &file->architecture,
					 [FEATURE_PROCESSOR] = &file->processor };
	if (feature == FEATURE_TRACING_DATA) {
		read_tracing_data(file, &bytes);
	} else if (feature == FEATURE_BUILD_IDS) {
		read_build_ids(file, &bytes);
	} else if (feature ==
		   FEATURE_CPUS) { /* how many are present, and then how many are online */
		file->cpus = (uint32_t)(bytes_number(&bytes, 8) >> 32);
	} else if (feature == FEATURE_COMMAND) {
		read_command(file, &bytes);
	} else if (feature == FEATURE_EVENTS) {
		read_event_names(file, &bytes);
	} else if (feature == FEATURE_STAT) {
		file->has_only_counts = true;
	} else if (feature == FEATURE_SAMPLE_TIMES) {
		bytes_take(&bytes, 8); /* the time of the first sample */
		file->last_sample_ns = (int64_t)bytes_number(&bytes, 8);
	} else if (feature == FEATURE_FILES || feature == FEATURE_FILE_MESSAGES) {
		simpleperf_read_files(file, &bytes, feature == FEATURE_FILE_MESSAGES);
	} else if (feature == FEATURE_HIPERF_FILES) {
		hiperf_read_files(file, &bytes);
	} else if (feature == FEATURE_SHARED_STACKS) {
		hiperf_read_shared_stacks(file, &bytes);
	} else if (feature == FEATURE_SETTINGS) {
		simpleperf_read_settings(file, &bytes);
	} else if (feature < COUNT_OF(texts) && texts[feature] && bytes.left) {
		buffer_truncate(texts[feature], 0);
		buffer_add_text(texts[feature], take_sized_text(&bytes));
	}
	file->has_bad_feature |= bytes.overrun;
}

static void read_event_ids(struct perf_file *file, struct bytes body)
{
	for (uint64_t count = bytes_number(&body, 8); count-- && body.left;) {
		uint64_t index = bytes_number(&body, 8);
		uint64_t id = bytes_number(&body, 8);
		if (index < file->events.count)
			map_set_pointer(&file->events_by_id, id, file->events.items[index]);
	}
}

static void read_kernel_symbols(struct perf_file *file, struct bytes bytes)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	buffer_add(&text, bytes.at, bytes.left);
	symbols_parse_kernel(&file->kernel_symbols, text.data, UINT64_MAX);
}

void features_read_record(struct perf_file *file, const struct perf_event_header *header,
			  struct bytes body)
{
	uint32_t type = header->type;
	if (type == RECORD_ATTRIBUTES) {
		struct bytes start = body; /* the second 32-bit word is the attributes' size */
		struct bytes attributes = bytes_take(&body, bytes_number(&start, 8) >> 32);
		perf_file_add_event(file, attributes, body);
	} else if (type == RECORD_TRACING_DATA || type == RECORD_SIMPLEPERF_TRACING_DATA) {
		/* perf pads this record before the data, and Simpleperf does not. */
		bytes_take(&body, file->recorder == RECORDER_SIMPLEPERF
					  ? 4
					  : header->size - sizeof(*header));
		read_feature(file, FEATURE_TRACING_DATA, body);
	} else if (type == RECORD_BUILD_ID) {
		read_build_id(file, header->misc, &body);
	} else if (type == RECORD_THREAD_MAP) {
		bytes_take(&body, 8); /* a count; then comes the first pid, which is -1 for all */
		file->is_system_wide |= (int32_t)bytes_number(&body, 8) == -1;
	} else if (type == RECORD_STAT) {
		file->has_only_counts = true;
	} else if (type == RECORD_TIME_CONVERSION) {
		int shift = (int)(bytes_number(&body, 8) % 64);
		file->counter.ns_per_tick = ldexp((double)(uint32_t)bytes_number(&body, 8), -shift);
		file->counter.time_ns = (int64_t)bytes_number(&body, 8);
	} else if (type == RECORD_FEATURE) {
		unsigned feature = (unsigned)bytes_number(&body, 8);
		/* In a pipe, perf announces FEATURE_STAT even when it records samples. */
		if (feature != FEATURE_STAT && body.left)
			read_feature(file, feature, body);
	} else if (type == RECORD_KERNEL_SYMBOLS && !file->is_kernel_settled) {
		read_kernel_symbols(file, bytes_sized(&body, 4));
	} else if (type == RECORD_EVENT_IDS) {
		read_event_ids(file, body);
	}
}

bool features_recognise(struct bytes head)
{
	return bytes_start_with(head, MAGIC);
}

/* The result is marked as overrun if the file does not hold the whole section. */
static struct bytes read_section(struct perf_file *file, struct section section,
				 struct buffer *storage)
{
	uint64_t size_bytes = (uint64_t)file->status.st_size;
	buffer_truncate(storage, 0);
	if (section.offset > size_bytes || section.size_bytes > size_bytes - section.offset)
		return (struct bytes){ "", 0, true };
	char *bytes = buffer_extend(storage, section.size_bytes);
	file->failed |= storage->failed;
	if (!bytes || pread(file->fd, bytes, section.size_bytes, (off_t)section.offset) !=
			      (ssize_t)section.size_bytes)
		return (struct bytes){ "", 0, section.size_bytes != 0 };
	return (struct bytes){ bytes, section.size_bytes, false };
}

static struct section take_section(struct bytes *bytes)
{
	uint64_t offset = bytes_number(bytes, 8);
	return (struct section){ offset, bytes_number(bytes, 8) };
}

static void read_events(struct perf_file *file, const struct perf_header *header)
{
	SCOPED(buffer_free) struct buffer storage = { 0 };
	SCOPED(buffer_free) struct buffer ids = { 0 };
	struct bytes all = read_section(file, header->events, &storage);
	while (header->event_bytes > sizeof(struct section) && all.left >= header->event_bytes) {
		struct bytes attributes =
			bytes_take(&all, header->event_bytes - sizeof(struct section));
		perf_file_add_event(file, attributes, read_section(file, take_section(&all), &ids));
	}
}

static bool has_feature(const struct perf_header *header, unsigned feature)
{
	return header->features[feature / 8] >> feature % 8 & 1;
}

/* A table after the records says where each feature lies. */
static void read_features(struct perf_file *file, const struct perf_header *header)
{
	SCOPED(buffer_free) struct buffer storage = { 0 };
	struct section entry = { (uint64_t)file->data_to, sizeof(struct section) };
	for (unsigned feature = FEATURE_FILES; feature < 8 * sizeof(header->features); feature++)
		if (has_feature(header, feature))
			file->recorder = feature < FEATURE_HIPERF_FILES ? RECORDER_SIMPLEPERF
									: RECORDER_HIPERF;
	for (unsigned feature = 0; feature < 8 * sizeof(header->features); feature++) {
		if (!has_feature(header, feature))
			continue;
		struct bytes bytes = file->is_cut ? (struct bytes){ "", 0, true }
						  : read_section(file, entry, &storage);
		struct section section = take_section(&bytes);
		if (!bytes.overrun)
			bytes = read_section(file, section, &storage);
		file->has_bad_feature |= bytes.overrun;
		if (!bytes.overrun) {
			read_feature(file, feature, bytes);
			file->features_to = MAX(file->features_to,
						(int64_t)(section.offset + section.size_bytes));
		}
		entry.offset += entry.size_bytes;
	}
}

int features_open(struct perf_file *file, int fd, const char *path, struct error *error)
{
	struct perf_header header = { 0 };
	*file = (struct perf_file){ .fd = fd };
	if (fstat(fd, &file->status) != 0 || pread(fd, &header, sizeof(header), 0) < 0)
		return error_set(error, error_code(), "cannot read %s: %m", path);
	uint64_t size_bytes = (uint64_t)file->status.st_size;
	file->data_from = PIPED_HEADER_BYTES;
	file->data_to = (int64_t)size_bytes;
	file->is_piped = header.size_bytes == PIPED_HEADER_BYTES;
	if (file->is_piped)
		return 0;
	read_events(file, &header);
	if (!file->events.count || header.data.offset < sizeof(header))
		return error_set(error, -EBADMSG,
				 "%s is a perf.data whose start is damaged or cut short, so its "
				 "records cannot be read; copy or record it again",
				 path);
	/* The recorder writes the size of the data last, so 0 means that it did not finish. */
	file->data_from = (int64_t)MIN(header.data.offset, size_bytes);
	file->is_cut = !header.data.size_bytes ||
		       header.data.size_bytes > size_bytes - (uint64_t)file->data_from;
	/* A file that is cut lacks the features that show its recorder. Only hiperf leaves this
	 * off. */
	if (file->is_cut && !file->events.items[0]->attr.sample_id_all)
		file->recorder = RECORDER_HIPERF;
	if (!file->is_cut)
		file->data_to = file->data_from + (int64_t)header.data.size_bytes;
	read_features(file, &header);
	return 0;
}
