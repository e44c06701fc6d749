#include "import/perf/perf_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "import/import.h"

#define MAGIC "PERFILE2"
#define PIPED_HEADER_BYTES 16
#define MOST_EVENTS 4096

struct section {
	uint64_t offset, size_bytes;
};

struct perf_header {
	char magic[8];
	uint64_t size_bytes, event_bytes;
	struct section events, data, unused;
	uint8_t features[32];
};

static const char *const other_kinds[][2] = {
	{ "2ELIFREP", "a perf.data of a big-endian machine; read it with perf" },
	{ "PERFFILE", "a perf.data of the first format, from before Linux 3.4; read it with perf" },
	{ "SIMPLEPE", "a report of Simpleperf's for Android Studio; name the perf.data that it "
		      "was made from" },
};

static const char *other_kind(const char *magic)
{
	for (size_t i = 0; i < COUNT_OF(other_kinds); i++)
		if (memcmp(magic, other_kinds[i][0], strlen(other_kinds[i][0])) == 0)
			return other_kinds[i][1];
	return NULL;
}

bool import_recognises(int fd)
{
	char magic[sizeof(MAGIC)] = "";
	return pread(fd, magic, strlen(MAGIC), 0) > 0 &&
	       (strcmp(magic, MAGIC) == 0 || other_kind(magic));
}

/* Overrun if the file does not hold all of it. */
static struct bytes read_section(struct perf_file *file, struct section section,
				 struct buffer *room)
{
	uint64_t size_bytes = (uint64_t)file->status.st_size;
	buffer_truncate(room, 0);
	if (section.offset > size_bytes || section.size_bytes > size_bytes - section.offset)
		return (struct bytes){ "", 0, true };
	char *bytes = buffer_extend(room, section.size_bytes);
	file->failed |= room->failed;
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

void perf_file_add_event(struct perf_file *file, struct bytes attributes, struct bytes ids)
{
	if (attributes.left < PERF_ATTR_SIZE_VER0 || file->events.count == MOST_EVENTS)
		return;
	struct file_event *event = calloc(1, sizeof(*event));
	if (!event || !VEC_PUSH(&file->events, event)) {
		free(event);
		file->failed = true;
		return;
	}
	memcpy(&event->attr, attributes.at, MIN(attributes.left, sizeof(event->attr)));
	while (ids.left)
		map_set_pointer(&file->events_by_id, bytes_number(&ids, 8), event);
}

static void read_events(struct perf_file *file, const struct perf_header *header)
{
	struct buffer room = { 0 };
	struct buffer ids = { 0 };
	struct bytes all = read_section(file, header->events, &room);
	while (header->event_bytes > sizeof(struct section) && all.left >= header->event_bytes) {
		struct bytes attributes =
			bytes_take(&all, header->event_bytes - sizeof(struct section));
		perf_file_add_event(file, attributes, read_section(file, take_section(&all), &ids));
	}
	buffer_free(&room);
	buffer_free(&ids);
}

/* A table after the records says where each feature lies. */
static void read_features(struct perf_file *file, const struct perf_header *header)
{
	struct buffer room = { 0 };
	struct section entry = { (uint64_t)file->data_to, sizeof(struct section) };
	for (unsigned feature = 0; feature < 8 * sizeof(header->features); feature++) {
		if (!(header->features[feature / 8] >> feature % 8 & 1))
			continue;
		file->is_simpleperf |= feature >= 128;
		struct bytes bytes = file->is_cut ? (struct bytes){ "", 0, true }
						  : read_section(file, entry, &room);
		if (!bytes.overrun)
			bytes = read_section(file, take_section(&bytes), &room);
		file->has_bad_feature |= bytes.overrun;
		if (!bytes.overrun)
			features_read(file, feature, bytes);
		entry.offset += entry.size_bytes;
	}
	buffer_free(&room);
}

int perf_file_open(struct perf_file *file, int fd, const char *path, struct error *error)
{
	struct perf_header header = { 0 };
	*file = (struct perf_file){ .fd = fd };
	if (fstat(fd, &file->status) != 0 || pread(fd, &header, sizeof(header), 0) < 0)
		return error_set(error, error_code(), "cannot read %s: %m", path);
	if (other_kind(header.magic))
		return error_set(error, -ENOEXEC, "%s is of a kind that lanetop does not read: %s",
				 path, other_kind(header.magic));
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
	/* The recorder writes the size last of all. */
	file->data_from = (int64_t)MIN(header.data.offset, size_bytes);
	file->is_cut = !header.data.size_bytes ||
		       header.data.size_bytes > size_bytes - (uint64_t)file->data_from;
	if (!file->is_cut)
		file->data_to = file->data_from + (int64_t)header.data.size_bytes;
	read_features(file, &header);
	return 0;
}

void perf_file_close(struct perf_file *file)
{
	VEC_EACH(event, &file->events) {
		tracepoint_close((*event)->tracepoint);
		free(*event);
	}
	MAP_EACH(slot, &file->listed) {
		if (slot->pointer)
			symbols_free(&((struct listed_file *)slot->pointer)->symbols);
		free(slot->pointer);
	}
	VEC_FREE(&file->events);
	map_free(&file->events_by_id);
	map_free(&file->listed);
	symbols_free(&file->kernel_symbols);
	struct buffer *texts[] = { &file->host,         &file->kernel,    &file->version,
				   &file->architecture, &file->processor, &file->command };
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		buffer_free(texts[i]);
}

static const char *generic_name(uint32_t type, uint64_t config)
{
	static const char *const names[][10] = {
		[PERF_TYPE_HARDWARE] = { "cpu-cycles", "instructions", "cache-references",
					 "cache-misses", "branch-instructions", "branch-misses",
					 "bus-cycles", "stalled-cycles-frontend",
					 "stalled-cycles-backend", "ref-cycles" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults",
					 "major-faults", "alignment-faults", "emulation-faults",
					 "dummy" }
	};
	return type < COUNT_OF(names) && config < COUNT_OF(names[0]) ? names[type][config] : NULL;
}

void perf_file_name_events(struct perf_file *file)
{
	VEC_EACH(entry, &file->events) {
		struct file_event *event = *entry;
		const char *name = generic_name(event->attr.type, event->attr.config);
		if (*event->name)
			continue;
		if (name)
			snprintf(event->name, sizeof(event->name), "%s%s", name,
				 event->attr.exclude_kernel ? ":u" : "");
		else
			snprintf(event->name, sizeof(event->name), "type=%u/config=0x%" PRIx64,
				 event->attr.type, (uint64_t)event->attr.config);
	}
}

/* All events of a file agree on where the id lies. What the recorder makes up itself has none. */
struct file_event *perf_file_event_of(const struct perf_file *file,
				      const struct perf_event_header *header,
				      struct record_origin *origin)
{
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	struct file_event *event = file->events.count ? file->events.items[0] : NULL;
	*origin = (struct record_origin){ 0 };
	if (!event || (!is_sample && !event->attr.sample_id_all))
		return event;
	uint64_t type = event->attr.sample_type;
	if (!record_decode_origin(
		    header, type & PERF_SAMPLE_IDENTIFIER ? PERF_SAMPLE_IDENTIFIER : type, origin))
		return NULL;
	struct file_event *named = map_pointer(&file->events_by_id, origin->id);
	if (!named && is_sample && origin->id && file->events.count > 1)
		return NULL;
	event = named ? named : event;
	return record_decode_origin(header, event->attr.sample_type, origin) ? event : NULL;
}

struct listed_file *perf_file_list(struct perf_file *file, const char *path)
{
	struct map_slot *slot = map_insert(&file->listed, hash_text(0, path));
	if (slot && !slot->pointer)
		slot->pointer = calloc(1, sizeof(struct listed_file));
	file->failed |= !slot || !slot->pointer;
	return slot ? slot->pointer : NULL;
}
