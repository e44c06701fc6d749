/*
 * Writes pprof's format, gzipped. A sample has a value for each sampled event and one for waits,
 * and is labelled with its thread. A reader joins protobuf messages that follow each other, so each
 * part is written at once as a small Profile of its own. The samples of a baseline are negative,
 * and have the label that pprof's own -diff_base gives them.
 */
#include <time.h>

#include "base/protos/pprof.pb-c.h"
#include "base/text.h"
#include "export/formats.h"
#include "export/gzip.h"
#include "query/stacks/naming_notes.h"
#include "query/waiting.h"

#define MESSAGE(Type, type, ...) \
	(&(Pprof__##Type){ PROTOBUF_C_MESSAGE_INIT(&pprof__##type##__descriptor), __VA_ARGS__ })
#define ADD_FIELDS(out, ...) add_profile(out, MESSAGE(Profile, profile, __VA_ARGS__))
#define ADD_MESSAGE(out, field, Type, type, ...) \
	ADD_FIELDS(out, .n_##field = 1,          \
		   .field = (Pprof__##Type *[]){ MESSAGE(Type, type, __VA_ARGS__) })

struct encoder {
	struct buffer out;
	/* Their mappings come last, since pprof takes the first for the program. */
	struct buffer libraries;
	struct map strings, mappings, functions, locations;
	struct stack_reader reader;
	VEC(uint64_t) stack;         /* the locations of the sample that is being written */
	size_t value_count;          /* Value 0 is the number of samples of the first event. */
	size_t value;                /* the index of the event that is being written */
	const struct side *baseline; /* or NULL */
	bool is_in_baseline;
};

static void add_profile(struct buffer *out, const Pprof__Profile *profile)
{
	char *room = buffer_extend(out, pprof__profile__get_packed_size(profile));
	if (room)
		pprof__profile__pack(profile, (uint8_t *)room);
}

/* Ids count from 1. Sets `is_new` if the caller has to write the definition. */
static uint64_t id_for(struct encoder *encoder, struct map *ids, uint64_t key, bool *is_new)
{
	struct map_slot *slot = map_insert(ids, key);
	*is_new = slot && !slot->number;
	encoder->out.failed |= !slot;
	if (*is_new)
		slot->number = ids->count;
	return slot ? slot->number : 1;
}

static int64_t string_id(struct encoder *encoder, const char *text)
{
	bool is_new;
	SCOPED(buffer_free) struct buffer safe = { 0 };
	uint64_t id = id_for(encoder, &encoder->strings, name_id(text), &is_new);
	if (is_new) {
		text_escape(&safe, text, false);
		ADD_FIELDS(&encoder->out, .n_string_table = 1,
			   .string_table = (char *[]){ (char *)buffer_text(&safe) });
	}
	return (int64_t)id - 1;
}

static uint64_t location_id(struct encoder *encoder, const struct function *function,
			    struct named_frame frame)
{
	bool is_new;
	uint64_t mapping = id_for(encoder, &encoder->mappings, function->dso_id, &is_new);
	if (is_new) {
		bool is_program = function->dso_path[0] != '[' &&
				  !strstr(text_base_name(function->dso_path), ".so");
		ADD_MESSAGE(is_program ? &encoder->out : &encoder->libraries, mapping, Mapping,
			    mapping, mapping, .filename = string_id(encoder, function->dso_path),
			    .has_functions = true);
	}
	const char *file = text_or_empty(frame.file);
	uint64_t named =
		id_for(encoder, &encoder->functions,
		       hash_text(hash_number(mapping, function->symbol_id), file), &is_new);
	if (is_new)
		ADD_MESSAGE(&encoder->out, function, Function, function, named,
			    string_id(encoder, function->symbol),
			    .filename = string_id(encoder, file));
	uint64_t id = id_for(encoder, &encoder->locations,
			     pair_key((uint32_t)named, (uint32_t)frame.line), &is_new);
	if (is_new)
		ADD_MESSAGE(&encoder->out, location, Location, location, id, mapping, .n_line = 1,
			    .line = (Pprof__Line *[]){
				    MESSAGE(Line, line, named, MAX(frame.line, 0)) });
	return id;
}

static bool add_sample(void *user, const struct weighed_stack *weighed)
{
	struct encoder *encoder = user;
	const struct stack_reader *reader = &encoder->reader;
	encoder->stack.count = 0;
	VEC_EACH(frame, &reader->stack)
		if (function_of(reader, *frame)->chosen &&
		    !VEC_PUSH(&encoder->stack,
			      location_id(encoder, function_of(reader, *frame), *frame)))
			return false;
	int64_t sign = encoder->is_in_baseline ? -1 : 1;
	bool counts_samples = encoder->value == 1 && !weighed->wait;
	int64_t values[MOST_SAMPLED + 2] = { counts_samples ? sign * weighed->samples : 0 };
	values[encoder->value] = llround((double)sign * weighed->weight);

	const struct task *thread = weighed->thread;
	struct label pid = label_printf("%d", thread ? thread->def.pid : 0);
	struct label tid = label_printf("%d", thread ? thread->def.tid : 0);
	const char *texts[][2] = { { "thread", text_or_empty(weighed->comm) },
				   { "pid", pid.text },
				   { "tid", tid.text },
				   { "wait", weighed->wait },
				   { "pprof::base", encoder->is_in_baseline ? "true" : NULL } };
	Pprof__Label labels[COUNT_OF(texts)];
	Pprof__Label *pointers[COUNT_OF(texts)];
	size_t count = 0;
	for (size_t i = thread ? 0 : 3; i < COUNT_OF(texts); i++) {
		if (!texts[i][1])
			continue;
		labels[count] = *MESSAGE(Label, label, .key = string_id(encoder, texts[i][0]),
					 .str = string_id(encoder, texts[i][1]));
		pointers[count] = &labels[count];
		count++;
	}
	ADD_MESSAGE(&encoder->out, sample, Sample, sample, encoder->stack.count,
		    encoder->stack.items, encoder->value_count, values, count, pointers);
	return true;
}

static void add_type(struct encoder *encoder, const char *name, const char *unit)
{
	ADD_MESSAGE(&encoder->out, sample_type, ValueType, value_type, string_id(encoder, name),
		    string_id(encoder, unit));
}

static void add_event(struct encoder *encoder, const struct store *store, struct query query,
		      const char *event, struct table *notes)
{
	bool is_default = query.event ? strcmp(query.event, event) == 0 : encoder->value == 1;
	query.event = event;
	encoder->reader = (struct stack_reader){ store, &query, .effort = EFFORT_CHEAP };
	unsigned options = WALK_BY_THREAD | WALK_UNSAMPLED | WALK_PLAIN_WAITS;
	notes->failed |= !stack_reader_walk(&encoder->reader, options, add_sample, encoder);
	bool is_clock = encoder->reader.profile.is_clock;
	const char *name = query_is_off_cpu(&query)          ? "wait"
			   : is_clock && encoder->value == 1 ? "cpu"
							     : event;
	add_type(encoder, name, is_clock ? "nanoseconds" : "count");
	if (is_default)
		ADD_FIELDS(&encoder->out, .default_sample_type = string_id(encoder, name));
	stack_reader_add_notes(&encoder->reader, notes);
	if ((encoder->is_in_baseline = encoder->baseline != NULL)) {
		query.from_ns = encoder->baseline->from_ns;
		query.to_ns = encoder->baseline->to_ns;
		query = query_clip(store, &query);
		notes->failed |= !stack_reader_walk(&encoder->reader, options, add_sample, encoder);
		encoder->is_in_baseline = false;
	}
	stack_reader_free(&encoder->reader);
	encoder->reader.query = NULL;
}

static void write_profile(struct export *export, const struct store *store,
			  const struct query *query, struct table *notes)
{
	const char *events[MOST_SAMPLED + 1];
	size_t count = events_with_stacks(store, events);
	struct encoder encoder = { .value_count = count + 1 };
	const struct side *baseline = &export->printer->baseline.side;
	encoder.baseline = baseline->store == store ? baseline : NULL;
	if (baseline->store && !encoder.baseline)
		table_note(notes, "The baseline is left out, because of the filter on a marker.");
	string_id(&encoder, "");
	add_type(&encoder, "samples", "count");
	for (encoder.value = 1; encoder.value <= count; encoder.value++)
		add_event(&encoder, store, *query, events[encoder.value - 1], notes);
	if (!count)
		table_note(notes, "No plugin took stacks in this run.");

	struct tm date = { 0 };
	if (strptime(store_fact(store, FACT_DATE), "%Y-%m-%dT%H:%M:%SZ", &date))
		ADD_FIELDS(&encoder.out, .time_nanos = (int64_t)((uint64_t)timegm(&date) * SECOND +
								 (uint64_t)query->from_ns));
	ADD_FIELDS(&encoder.out, .duration_nanos = query->to_ns - query->from_ns);
	VEC_EACH(note, &notes->notes)
		ADD_FIELDS(&encoder.out, .n_comment = 1,
			   .comment = &(int64_t){ string_id(&encoder, *note) });
	buffer_add(&encoder.out, buffer_text(&encoder.libraries), encoder.libraries.size);

	SCOPED(buffer_free) struct buffer packed = { 0 };
	notes->failed |= encoder.out.failed || encoder.libraries.failed ||
			 !gzip_append(&packed, encoder.out.data, encoder.out.size);
	fwrite(buffer_text(&packed), 1, packed.size, export->out);
	buffer_free(&encoder.out);
	buffer_free(&encoder.libraries);
	map_free(&encoder.strings);
	map_free(&encoder.mappings);
	map_free(&encoder.functions);
	map_free(&encoder.locations);
	VEC_FREE(&encoder.stack);
}

static const struct view what_it_reads = { "pprof", "", FILTER_SAMPLES & ~FILTER_PERCENT,
					   .roles = LANETOP_ROLE_SAMPLE "," LANETOP_ROLE_WAIT };

const struct format format_pprof = { .name = "pprof",
				     .endings = ".pprof .gz",
				     .is_binary = true,
				     .one_view = true,
				     .only_view = &what_it_reads,
				     .takes_baseline = true,
				     .write = write_profile };
