/* pprof's profile.proto, gzipped: a value for each sampled event and one for waits, labelled by
 * thread. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "export/export.h"
#include "export/gzip.h"
#include "query/stacks/stack_reader.h"
#include "query/waiting.h"

/* The numbers of the fields, message by message. */
enum {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING,
	TIME_NS = 9,
	DURATION_NS,
	COMMENT = 13,
	DEFAULT_TYPE
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT
};
enum {
	ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7
};
enum {
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4
};

struct encoder {
	struct buffer out;
	struct buffer libraries; /* their mappings come last: the first is taken for the program */
	struct map strings, mappings, functions, locations;
	size_t values; /* of each sample; the first counts the first event's samples */
};

static void add_varint(struct buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_add(out, &(uint8_t){ (uint8_t)(value | 0x80) }, 1);
	buffer_add(out, &(uint8_t){ (uint8_t)value }, 1);
}

static void add_number(struct buffer *out, unsigned field, uint64_t value)
{
	add_varint(out, field << 3);
	add_varint(out, value);
}

/* Frees the message. */
static void add_message(struct buffer *out, unsigned field, struct buffer *message)
{
	add_varint(out, field << 3 | 2);
	add_varint(out, message->size);
	buffer_add(out, buffer_text(message), message->size);
	out->failed |= message->failed;
	buffer_free(message);
}

/* Ids count from 1. Sets `is_new` if the caller has to define it. */
static uint64_t id_for(struct encoder *encoder, struct map *ids, uint64_t key, bool *is_new)
{
	struct map_slot *slot = map_insert(ids, key);
	*is_new = slot && !slot->number;
	encoder->out.failed |= !slot;
	if (*is_new)
		slot->number = ids->count;
	return slot ? slot->number : 1;
}

static uint64_t string_id(struct encoder *encoder, const char *text)
{
	bool is_new;
	struct buffer safe = { 0 };
	uint64_t id = id_for(encoder, &encoder->strings, hash_text(0, text), &is_new);
	if (is_new) {
		text_escape(&safe, text, false);
		add_message(&encoder->out, STRING, &safe);
	}
	return id - 1;
}

static bool is_program(const char *dso_path)
{
	return dso_path[0] != '[' && !strstr(text_base_name(dso_path), ".so");
}

static uint64_t location_id(struct encoder *encoder, const struct function *function,
			    struct site site)
{
	bool is_new;
	struct buffer message = { 0 };
	struct buffer line = { 0 };
	uint64_t mapping =
		id_for(encoder, &encoder->mappings, hash_text(0, function->dso_path), &is_new);
	if (is_new) {
		add_number(&message, ID, mapping);
		add_number(&message, MAPPING_FILE, string_id(encoder, function->dso_path));
		add_number(&message, MAPPING_HAS_FUNCTIONS, 1);
		add_message(is_program(function->dso_path) ? &encoder->out : &encoder->libraries,
			    MAPPING, &message);
	}
	const char *file = site.file ? site.file : "";
	uint64_t named = id_for(encoder, &encoder->functions,
				hash_text(hash_text(mapping, function->symbol), file), &is_new);
	if (is_new) {
		add_number(&message, ID, named);
		add_number(&message, FUNCTION_NAME, string_id(encoder, function->symbol));
		add_number(&message, FUNCTION_FILE, string_id(encoder, file));
		add_message(&encoder->out, FUNCTION, &message);
	}
	uint64_t id = id_for(encoder, &encoder->locations,
			     pair_key((uint32_t)named, (uint32_t)site.line), &is_new);
	if (is_new) {
		add_number(&message, ID, id);
		add_number(&message, LOCATION_MAPPING, mapping);
		add_number(&line, LINE_FUNCTION, named);
		add_number(&line, LINE_NUMBER, (uint64_t)MAX(site.line, 0));
		add_message(&message, LOCATION_LINE, &line);
		add_message(&encoder->out, LOCATION, &message);
	}
	return id;
}

static void add_label(struct encoder *encoder, struct buffer *sample, const char *key,
		      const char *text)
{
	struct buffer label = { 0 };
	add_number(&label, LABEL_KEY, string_id(encoder, key));
	add_number(&label, LABEL_TEXT, string_id(encoder, text));
	add_message(sample, SAMPLE_LABEL, &label);
}

static void add_sample(struct encoder *encoder, const struct frames *frames,
		       const struct weighed_stack *weighed, size_t value)
{
	struct buffer sample = { 0 };
	struct buffer numbers = { 0 };
	char id[16];
	VEC_EACH(site, &frames->stack)
		if (frames_function(frames, *site)->chosen)
			add_varint(&numbers,
				   location_id(encoder, frames_function(frames, *site), *site));
	add_message(&sample, SAMPLE_LOCATIONS, &numbers);
	for (size_t i = 0; i < encoder->values; i++)
		add_varint(&numbers,
			   (uint64_t)(i == value ? llround(weighed->weight)
				      : !i && value == 1 && !weighed->wait ? weighed->samples
									   : 0));
	add_message(&sample, SAMPLE_VALUES, &numbers);
	if (weighed->thread) {
		add_label(encoder, &sample, "thread", weighed->comm ? weighed->comm : "");
		snprintf(id, sizeof(id), "%d", weighed->thread->def.pid);
		add_label(encoder, &sample, "pid", id);
		snprintf(id, sizeof(id), "%d", weighed->thread->def.tid);
		add_label(encoder, &sample, "tid", id);
	}
	if (weighed->wait)
		add_label(encoder, &sample, "wait", weighed->wait);
	add_message(&encoder->out, SAMPLE, &sample);
}

static uint64_t add_type(struct encoder *encoder, const char *name, const char *unit)
{
	struct buffer type = { 0 };
	add_number(&type, TYPE_NAME, string_id(encoder, name));
	add_number(&type, TYPE_UNIT, string_id(encoder, unit));
	add_message(&encoder->out, SAMPLE_TYPE, &type);
	return string_id(encoder, name);
}

static int add_event(struct encoder *encoder, const struct store *store, struct query query,
		     const char *event, size_t value, struct table *notes)
{
	bool is_chosen = query.event ? strcmp(query.event, event) == 0 : value == 1;
	query.event = event;
	struct profile profile = { 0 };
	struct frames frames = { store, &query, EFFORT_CHEAP, .has_jit = false };
	int err = frames_gather(&frames, &profile, true, true);
	uint64_t name = add_type(encoder,
				 query_is_off_cpu(&query)         ? "wait"
				 : profile.is_clock && value == 1 ? "cpu"
								  : event,
				 profile.is_clock ? "nanoseconds" : "count");
	if (is_chosen)
		add_number(&encoder->out, DEFAULT_TYPE, name);
	VEC_EACH(weighed, &profile.stacks)
		if (err || !frames_expand(&frames, weighed->stack))
			err = -ENOMEM;
		else if (frames_are_chosen(&frames, query.children))
			add_sample(encoder, &frames, weighed, value);
	frames_add_notes(&frames, &profile, notes);
	profile_free(&profile);
	frames_free(&frames);
	return err;
}

static int write_profile(FILE *out, const struct store *store, const struct query *query,
			 struct table *notes)
{
	const char *events[MOST_SAMPLED + 1];
	size_t count = sampled_events(store, events);
	if (waits_marker(store))
		events[count++] = EVENT_OFF_CPU;
	struct encoder encoder = { .values = count + 1 };
	string_id(&encoder, "");
	add_type(&encoder, "samples", "count");
	int err = 0;
	for (size_t i = 0; !err && i < count; i++)
		err = add_event(&encoder, store, *query, events[i], i + 1, notes);
	if (!count)
		table_note(notes, "No plugin took stacks in this run.");
	struct tm date = { 0 };
	if (strptime(store_fact(store, FACT_DATE), "%Y-%m-%dT%H:%M:%SZ", &date))
		add_number(&encoder.out, TIME_NS,
			   (uint64_t)timegm(&date) * SECOND + (uint64_t)query->from_ns);
	add_number(&encoder.out, DURATION_NS, (uint64_t)(query->to_ns - query->from_ns));
	VEC_EACH(note, &notes->notes)
		add_number(&encoder.out, COMMENT, string_id(&encoder, *note));
	buffer_add(&encoder.out, buffer_text(&encoder.libraries), encoder.libraries.size);
	encoder.out.failed |= encoder.libraries.failed;
	struct buffer packed = { 0 };
	err = err                  ? err
	      : encoder.out.failed ? -ENOMEM
				   : gzip_append(&packed, encoder.out.data, encoder.out.size);
	if (!err)
		fwrite(packed.data, 1, packed.size, out);
	buffer_free(&packed);
	buffer_free(&encoder.out);
	buffer_free(&encoder.libraries);
	map_free(&encoder.strings);
	map_free(&encoder.mappings);
	map_free(&encoder.functions);
	map_free(&encoder.locations);
	return err;
}

static const struct view what_it_reads = { "pprof", "", FILTER_SAMPLES & ~FILTER_PERCENT,
					   LANETOP_ROLE_SAMPLE "," LANETOP_ROLE_WAIT, NULL };

const struct format format_pprof = { .name = "pprof",
				     .endings = ".pprof .gz",
				     .is_binary = true,
				     .one_view = true,
				     .only_view = &what_it_reads,
				     .write = write_profile };
