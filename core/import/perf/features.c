/* Reads the descriptions that end a perf.data, or that come among its records. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "import/perf/perf_file.h"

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
	FEATURE_FILE_MESSAGES = 132
};

#define LONGEST_ID_BYTES 20
#define ID_HAS_LENGTH (1U << 15)

void features_spell_id(struct bytes id, char *text)
{
	image_format_id(id.at, MIN(id.left, LONGEST_ID_BYTES), text);
	if (!text[strspn(text, "0")])
		*text = '\0';
}

static void read_build_id(struct perf_file *file, uint16_t misc, struct bytes *body)
{
	bytes_take(body, 4);
	struct bytes id = bytes_take(body, LONGEST_ID_BYTES);
	uint8_t length = (uint8_t)bytes_number(body, 4);
	const char *path = bytes_text(body);
	struct listed_file *listed = body->overrun ? NULL : perf_file_list(file, path);
	if (listed)
		features_spell_id(misc & ID_HAS_LENGTH ? bytes_take(&id, length) : id, listed->id);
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
	for (uint64_t count = bytes_number(bytes, 4); count-- && !bytes->overrun;) {
		const char *word = bytes_sized_text(bytes);
		if (file->command.size)
			buffer_printf(&file->command, " %s", word);
		else
			buffer_add_text(&file->command, text_base_name(word));
	}
	file->is_simpleperf |=
		strncmp(buffer_text(&file->command), "simpleperf", strlen("simpleperf")) == 0;
}

static void read_event_names(struct perf_file *file, struct bytes *bytes)
{
	uint64_t count = bytes_number(bytes, 4);
	uint64_t attribute_bytes = bytes_number(bytes, 4);
	for (size_t i = 0; i < MIN(count, file->events.count); i++) {
		bytes_take(bytes, attribute_bytes);
		uint64_t ids = bytes_number(bytes, 4);
		struct file_event *event = file->events.items[i];
		text_copy(event->name, sizeof(event->name), bytes_sized_text(bytes));
		bytes_take(bytes, ids * 8);
	}
}

/* "name: sched_switch\nID: 316\nformat: ..." */
static void read_format(struct perf_file *file, const char *system, struct bytes bytes)
{
	struct buffer format = { 0 };
	char name[64];
	buffer_add(&format, bytes.at, bytes.left);
	const char *id = strstr(buffer_text(&format), "\nID: ");
	uint64_t config = id ? strtoull(id + strlen("\nID: "), NULL, 10) : 0;
	bool is_named = id && sscanf(format.data, "name: %63s", name) == 1;
	VEC_EACH(entry, &file->events) {
		struct file_event *event = *entry;
		if (!is_named || event->attr.type != PERF_TYPE_TRACEPOINT ||
		    event->attr.config != config || event->tracepoint)
			continue;
		if (!*event->name)
			snprintf(event->name, sizeof(event->name), "%.60s:%s", system, name);
		if (strcmp(system, "sched") == 0)
			tracepoint_parse(format.data, &event->tracepoint);
	}
	buffer_free(&format);
}

static void read_tracing_data(struct perf_file *file, struct bytes *bytes)
{
	bytes_text(bytes);            /* its magic and version */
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

static void read_text(struct buffer *text, struct bytes *bytes)
{
	buffer_truncate(text, 0);
	buffer_add_text(text, bytes_sized_text(bytes));
}

void features_read(struct perf_file *file, unsigned feature, struct bytes bytes)
{
	struct buffer *const texts[] = { [FEATURE_HOST] = &file->host,
					 [FEATURE_KERNEL] = &file->kernel,
					 [FEATURE_VERSION] = &file->version,
					 [FEATURE_ARCHITECTURE] = &file->architecture,
					 [FEATURE_PROCESSOR] = &file->processor };
	switch (feature) {
	case FEATURE_TRACING_DATA:
		read_tracing_data(file, &bytes);
		break;
	case FEATURE_BUILD_IDS:
		read_build_ids(file, &bytes);
		break;
	case FEATURE_CPUS: /* those present, and those online */
		file->cpus = (uint32_t)(bytes_number(&bytes, 8) >> 32);
		break;
	case FEATURE_COMMAND:
		read_command(file, &bytes);
		break;
	case FEATURE_EVENTS:
		read_event_names(file, &bytes);
		break;
	case FEATURE_STAT:
		file->has_only_counts = true;
		break;
	case FEATURE_SAMPLE_TIMES:
		file->first_sample_ns = (int64_t)bytes_number(&bytes, 8);
		file->last_sample_ns = (int64_t)bytes_number(&bytes, 8);
		break;
	case FEATURE_FILES:
		bytes.overrun = !simpleperf_read_files(file, bytes);
		break;
	case FEATURE_SETTINGS:
		bytes.overrun = !simpleperf_read_settings(file, bytes);
		break;
	case FEATURE_FILE_MESSAGES:
		bytes.overrun = !simpleperf_read_file_messages(file, bytes);
		break;
	default:
		if (feature < COUNT_OF(texts) && texts[feature] && bytes.left)
			read_text(texts[feature], &bytes);
	}
	file->has_bad_feature |= bytes.overrun;
}

static void read_attributes(struct perf_file *file, struct bytes body)
{
	struct bytes start = body;
	struct bytes attributes = bytes_take(&body, bytes_number(&start, 8) >> 32);
	perf_file_add_event(file, attributes, body);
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
	struct buffer text = { 0 };
	buffer_add(&text, bytes.at, bytes.left);
	symbols_parse_kernel(&file->kernel_symbols, text.data, UINT64_MAX);
	buffer_free(&text);
}

void features_read_record(struct perf_file *file, const struct perf_event_header *header,
			  struct bytes body)
{
	switch (header->type) {
	case RECORD_ATTRIBUTES:
		read_attributes(file, body);
		break;
	case RECORD_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA:
		/* perf's are padded, and Simpleperf's are not. */
		bytes_take(&body, file->is_simpleperf ? 4 : header->size - sizeof(*header));
		features_read(file, FEATURE_TRACING_DATA, body);
		break;
	case RECORD_BUILD_ID:
		read_build_id(file, header->misc, &body);
		break;
	case RECORD_THREAD_MAP: /* a count, and the first pid */
		bytes_take(&body, 8);
		file->is_wide |= (int32_t)bytes_number(&body, 8) == -1;
		break;
	case RECORD_STAT:
		file->has_only_counts = true;
		break;
	case RECORD_FEATURE: {
		unsigned feature = (unsigned)bytes_number(&body, 8);
		/* In a pipe, perf announces this one whatever it records. */
		if (feature != FEATURE_STAT && body.left)
			features_read(file, feature, body);
		break;
	}
	case RECORD_KERNEL_SYMBOLS:
		read_kernel_symbols(file, bytes_sized(&body, 4));
		break;
	case RECORD_EVENT_IDS:
		read_event_ids(file, body);
		break;
	default:
		break;
	}
}
