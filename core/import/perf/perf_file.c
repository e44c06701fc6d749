/* Keeps the events and the program files of a perf.data, and finds the event of each record. */
#include "import/perf/perf_file.h"

#define MOST_EVENTS 4096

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

void perf_file_close(struct perf_file *file)
{
	VEC_EACH(event, &file->events)
		free(*event);
	MAP_EACH_POINTER(struct listed_file, listed, &file->listed)
		symbols_free(&listed->symbols);
	VEC_FREE(&file->events);
	map_free(&file->events_by_id);
	map_free(&file->shared_nodes);
	map_free_pointers(&file->listed);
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

/*
 * All events of a file agree on where the id lies in a record. Records that the recorder makes up
 * itself have no id, and are given to the first event.
 */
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
	struct listed_file *listed =
		map_find_or_allocate(&file->listed, hash_text(0, path), sizeof(*listed));
	file->failed |= !listed;
	return listed;
}

/* The symbols of the kernel, and of its modules, are given at their addresses in memory. */
void perf_file_add_symbol(struct perf_file *file, struct listed_file *listed, uint64_t address,
			  uint64_t size_bytes, const char *name)
{
	bool in_kernel = listed->kind == LISTED_KERNEL ||
			 (listed->kind == LISTED_KERNEL_MODULE && address >> 63);
	file->failed |=
		*name && symbols_add(in_kernel ? &file->kernel_symbols : &listed->symbols, address,
				     address + size_bytes, name, strlen(name), false) != 0;
}

void perf_file_format_id(struct bytes id, char text[IMAGE_ID_BYTES])
{
	image_format_id(id.at, MIN(id.left, LONGEST_BUILD_ID_BYTES), text);
	if (!text[strspn(text, "0")])
		*text = '\0';
}
