/* The import format of pprof. Each type of value becomes an event, and labels give the threads. */
#include "base/protos/pprof.pb-c.h"
#include "base/text.h"
#include "import/common/messages.h"
#include "import/timeline/untimed.h"

#define FIELD_SAMPLE_TYPE 1
#define LAST_FIELD 15
#define LONGEST_SAMPLE_TYPE_BYTES 24
#define MOST_TYPES 16
#define ONLY_PID 1

struct value_type {
	size_t index;
	char name[96];
	const char *unit;
};

struct reading {
	struct untimed untimed;
	const Pprof__Profile *profile;
	struct map mappings, functions, locations; /* by id */
	struct map frames;                         /* by the address of a line or a location */
	VEC(struct value_type) types;              /* the default comes first */
	size_t count_index;                        /* that of the values which count the samples */
	uint64_t dangling, negative;
};

/* A profile's first field has the same tag as a Perfetto trace's, which has no other fields. */
static bool recognises(struct bytes head)
{
	size_t others = 0;
	for (int i = 0; i < 64 && head.left; i++) {
		struct field field = field_take(&head);
		bool is_number = field.number >= 7 && field.number != 11 && field.number != 13;
		if (!field.number || field.number > LAST_FIELD ||
		    (field.number != 13 && field.has_length == is_number) ||
		    (!field.has_length && field.length) ||
		    (field.number == FIELD_SAMPLE_TYPE && field.length > LONGEST_SAMPLE_TYPE_BYTES))
			return others > 4 && head.overrun;
		others += field.number != FIELD_SAMPLE_TYPE && !head.overrun;
	}
	return others > 1;
}

static const char *string_at(const struct reading *reading, int64_t index)
{
	return (uint64_t)index < reading->profile->n_string_table
		       ? reading->profile->string_table[index]
		       : "";
}

/* Only CPU time gets the unit "ns", since the views take such an event for the CPU's clock. */
static void list_types(struct reading *reading)
{
	const Pprof__Profile *profile = reading->profile;
	size_t count = MIN(profile->n_sample_type, MOST_TYPES);
	size_t preferred = count - 1;
	reading->count_index = SIZE_MAX;
	for (size_t i = 0; i < count; i++) {
		if (profile->default_sample_type &&
		    profile->sample_type[i]->type == profile->default_sample_type)
			preferred = i;
		if (strcmp(string_at(reading, profile->sample_type[i]->type), "samples") == 0)
			reading->count_index = i;
	}
	for (size_t step = 0; step < count; step++) {
		struct value_type type = { .index = (preferred + step) % count };
		const char *name = text_or(
			string_at(reading, profile->sample_type[type.index]->type), "value");
		const char *unit = string_at(reading, profile->sample_type[type.index]->unit);
		bool is_cpu = strcmp(unit, "nanoseconds") == 0 &&
			      text_list_has("cpu cpu-clock task-clock", " ", name);
		bool is_plain = is_cpu || !*unit || strcmp(unit, "count") == 0;
		if (type.index == reading->count_index && count > 1)
			continue;
		snprintf(type.name, sizeof(type.name), is_plain ? "%.64s" : "%.64s/%.24s", name,
			 unit);
		type.unit = is_cpu ? "ns" : "events";
		reading->untimed.timeline->importer->failed |= !VEC_PUSH(&reading->types, type);
		timeline_announce(reading->untimed.timeline, LANETOP_TRACK_SAMPLES, type.name,
				  LANETOP_ROLE_SAMPLE, type.unit);
	}
}

static uint32_t frame_of(struct reading *reading, const Pprof__Location *location,
			 const Pprof__Line *line)
{
	struct timeline *timeline = reading->untimed.timeline;
	struct map_slot *slot =
		map_insert(&reading->frames, line ? (uintptr_t)line : (uintptr_t)location);
	timeline->importer->failed |= !slot;
	if (!slot || slot->number)
		return slot ? (uint32_t)slot->number : FRAME_TRUNCATED;
	const Pprof__Mapping *mapping = map_pointer(&reading->mappings, location->mapping_id);
	const Pprof__Function *function =
		line ? map_pointer(&reading->functions, line->function_id) : NULL;
	char place[NAME_MAX + 32];
	struct frame_name name = { .module = mapping ? string_at(reading, mapping->filename) : "" };
	name.function = text_format(place, sizeof(place), "%.255s%s0x%" PRIx64,
				    text_base_name(name.module), *name.module ? "+" : "",
				    location->address -
					    (mapping && *name.module
						     ? mapping->memory_start - mapping->file_offset
						     : 0));
	if (function) {
		name.function = text_or(string_at(reading, function->name),
					text_or(string_at(reading, function->system_name), place));
		name.file = string_at(reading, function->filename);
		name.line = (uint32_t)CLAMP(line->line, 0, INT32_MAX);
		name.is_inlined = line != location->line[location->n_line - 1];
	}
	return (uint32_t)(slot->number = named_stacks_frame(&timeline->stacks, &name));
}

static uint32_t stack_of(struct reading *reading, const Pprof__Sample *sample)
{
	struct named_stacks *stacks = &reading->untimed.timeline->stacks;
	uint32_t stack = sample->n_location_id > MOST_FRAMES
				 ? named_stacks_push(stacks, 0, FRAME_TRUNCATED)
				 : 0;
	for (size_t i = MIN(sample->n_location_id, MOST_FRAMES); i--;) {
		const Pprof__Location *location =
			map_pointer(&reading->locations, sample->location_id[i]);
		reading->dangling += !location;
		if (!location || !location->n_line)
			stack = named_stacks_push(
				stacks, stack,
				location ? frame_of(reading, location, NULL)
					 : named_stacks_frame(
						   stacks, &(struct frame_name){ .function = "" }));
		for (size_t j = location ? MIN(location->n_line, MOST_INLINED_FRAMES) : 0; j--;)
			stack = named_stacks_push(stacks, stack,
						  frame_of(reading, location, location->line[j]));
	}
	return stack;
}

static int32_t thread_of(struct reading *reading, const Pprof__Sample *sample)
{
	struct known_tasks *tasks = &reading->untimed.timeline->tasks;
	const Pprof__Profile *profile = reading->profile;
	const char *name = NULL;
	int64_t pid = ONLY_PID;
	int64_t tid = 0;
	for (size_t i = 0; i < sample->n_label; i++) {
		const Pprof__Label *label = sample->label[i];
		const char *key = string_at(reading, label->key);
		const char *text = string_at(reading, label->str);
		int64_t number = *text ? strtoll(text, NULL, 10) : label->num;
		pid = strcmp(key, "pid") == 0 ? number : pid;
		tid = strcmp(key, "tid") == 0 ? number : tid;
		name = *text && (strcmp(key, "thread") == 0 || strcmp(key, "comm") == 0) ? text
											 : name;
	}
	int32_t claimed = known_tasks_claim(tasks, usable_pid(pid),
					    tid    ? tid
					    : name ? (int64_t)(hash_text(0, name) | 1ULL << 63)
						   : pid);
	const char *program =
		profile->n_mapping
			? text_base_name(string_at(reading, profile->mapping[0]->filename))
			: "";
	known_tasks_name(tasks, claimed, text_or(name, text_or(program, "all")), 0);
	return claimed;
}

/* The values of the type "samples" are the counts for the type that follows it, such as CPU time.
 */
static void add_sample(struct reading *reading, const Pprof__Sample *sample)
{
	uint32_t stack = stack_of(reading, sample);
	int32_t tid = thread_of(reading, sample);
	VEC_EACH(type, &reading->types) {
		int64_t weight = type->index < sample->n_value ? sample->value[type->index] : 0;
		bool is_counted = reading->count_index < sample->n_value &&
				  (type->index == reading->count_index ||
				   type->index == reading->count_index + 1);
		reading->negative += weight < 0;
		if (weight > 0)
			untimed_add(&reading->untimed,
				    TIMELINE_LANE(reading->untimed.timeline, SAMPLES, type->name,
						  .role = LANETOP_ROLE_SAMPLE, .unit = type->unit,
						  .tid = tid),
				    stack,
				    is_counted ? (double)MAX(sample->value[reading->count_index], 0)
					       : 1,
				    (double)weight);
	}
}

#define INDEX_BY_ID(reading, map, list)                                            \
	for (size_t i = 0; i < (reading)->profile->n_##list; i++)                  \
	(reading)->untimed.timeline->importer->failed |=                           \
		(reading)->profile->list[i]->id != MAP_NO_KEY &&                   \
		!map_set_pointer(&(reading)->map, (reading)->profile->list[i]->id, \
				 (reading)->profile->list[i])

static void add_profile(struct timeline *timeline, const Pprof__Profile *profile)
{
	struct importer *importer = timeline->importer;
	struct reading reading = { .untimed.timeline = timeline, .profile = profile };
	INDEX_BY_ID(&reading, mappings, mapping);
	INDEX_BY_ID(&reading, functions, function);
	INDEX_BY_ID(&reading, locations, location);
	list_types(&reading);
	for (size_t i = 0; i < profile->n_sample && !importer_has_failed(importer); i++)
		add_sample(&reading, profile->sample[i]);
	untimed_finish(&reading.untimed);
	timeline->last_ns = CLAMP(profile->duration_nanos, 1, LATEST_NS / 2) - 1;
	if (profile->time_nanos > 0)
		importer_set_date(importer, profile->time_nanos / SECOND);
	if (reading.dangling)
		importer_note(importer, NULL,
			      "Some stacks refer to locations that the file lacks, so those are "
			      "[unknown]; copy it again if you can.");
	if (reading.negative)
		importer_note(importer, NULL,
			      "This profile is a difference of two, and its negative values are "
			      "left out; give both profiles to `lanetop diff` instead.");
	struct map *maps[] = { &reading.mappings, &reading.functions, &reading.locations,
			       &reading.frames };
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_free(maps[i]);
	VEC_FREE(&reading.types);
}

/* Joins the fields that are whole and valid. */
static void keep_valid_fields(struct unpacker *unpacker, struct bytes rest, struct buffer *valid)
{
	for (const char *start = rest.at; rest.left && field_take(&rest).number && !rest.overrun;
	     start = rest.at) {
		struct bytes field = { start, (size_t)(rest.at - start), false };
		unpacker_clear(unpacker);
		if (unpacker_unpack(unpacker, &pprof__profile__descriptor, field))
			buffer_add(valid, field.at, field.left);
	}
	unpacker_clear(unpacker);
}

static void read_profile(struct timeline *timeline)
{
	struct importer *importer = timeline->importer;
	SCOPED(buffer_free) struct buffer file = { 0 };
	SCOPED(buffer_free) struct buffer valid = { 0 };
	SCOPED(unpacker_free) struct unpacker unpacker = { 0 };
	if (importer->size_bytes > (int64_t)LARGEST_MESSAGE_BYTES) {
		importer->exceeded = MESSAGE_TOO_LARGE;
		return;
	}
	char *room = buffer_extend(&file, (size_t)importer->size_bytes);
	struct bytes bytes = { buffer_text(&file),
			       room ? importer_read(importer, room, file.size) : 0, false };
	const Pprof__Profile *profile =
		unpacker_unpack(&unpacker, &pprof__profile__descriptor, bytes);
	if (!profile) {
		keep_valid_fields(&unpacker, bytes, &valid);
		profile = unpacker_unpack(&unpacker, &pprof__profile__descriptor,
					  (struct bytes){ buffer_text(&valid), valid.size, false });
		importer_note(importer, NULL,
			      "The file is cut short or damaged, so samples and names may be "
			      "missing; copy it again if you can.");
	}
	importer->failed |= file.failed || valid.failed || unpacker.failed;
	if (profile)
		add_profile(timeline, profile);
	else if (!importer->failed)
		importer->exceeded = MESSAGE_TOO_LARGE;
}

static int load(struct importer *importer, struct error *error)
{
	return timeline_read(
		importer, "pprof", read_profile,
		"is a profile of pprof, but has no samples; it is empty, cut short or damaged",
		error);
}

const struct import_format pprof_format = { "pprof", recognises, .load = load };
