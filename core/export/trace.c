/*
 * Writes the trace-event JSON that Perfetto and speedscope open: slices, counters, and links such
 * as wake-ups.
 */

#include "export/formats.h"
#include "export/json.h"
#include "export/json_writer.h"
#include "query/run.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "store/annotation.h"

/*
 * In this format the slices of one thread must nest. So only a thread's states are written under
 * its own tid, and each other track becomes a made-up thread, whose id is above any real tid.
 */
#define OWN_IDS 10000000
#define MACHINE_PID OWN_IDS
#define EVENTS_IN_A_PAGE 4096

struct lane {
	int32_t pid, tid;
};

struct tracer {
	struct json_writer *out;
	const struct store *store;
	const struct query *query;
	struct map named; /* processes and threads */
	struct map lanes; /* by track, as a pair */
	int64_t events, flows;
	int64_t page_end;     /* the count of events at which the page is full */
	int64_t next_page_ns; /* where the track goes on, or 0 if it is finished */
};

/* Each of these prints some JSON, and then a value. */
static inline void print_string(struct json_writer *out, const char *before, const char *text)
{
	json_add(out, before);
	json_add_string(out, text);
}

static inline void print_integer(struct json_writer *out, const char *before, int64_t number)
{
	json_add(out, before);
	json_add_integer(out, number);
}

static inline void print_time(struct json_writer *out, const char *before, int64_t ns)
{
	print_integer(out, before, ns / US);
	json_add(out, ".");
	json_add_digits(out, (uint64_t)llabs(ns % US), 3);
}

/*
 * Viewers add a duration to the start in floating point. If that sum passed the true end, the next
 * slice would begin inside this one. So a duration is written a hundredth of a nanosecond short,
 * and a further hundredth for each slice around it.
 */
static void print_duration(struct json_writer *out, int64_t ns, unsigned depth)
{
	print_time(out, ",\"dur\":", ns - 1);
	json_add_digits(out, 99 - MIN(depth, 40), 2);
}

/* The caller adds more keys, and the closing brace. */
static void begin_event(struct tracer *tracer, char phase, const char *name, struct lane lane,
			int64_t time_ns)
{
	if (tracer->events++)
		json_add(tracer->out, ",");
	json_add(tracer->out, "\n{\"ph\":\"");
	json_add_bytes(tracer->out, &phase, 1);
	print_integer(tracer->out, "\",\"pid\":", lane.pid);
	print_integer(tracer->out, ",\"tid\":", lane.tid);
	print_string(tracer->out, ",\"name\":", name);
	print_time(tracer->out, ",\"ts\":", time_ns);
}

static void name_once(struct tracer *tracer, struct lane lane, const char *name, const char *more)
{
	struct map_slot *slot =
		map_insert(&tracer->named, pair_key((uint32_t)lane.pid, (uint32_t)lane.tid));
	SCOPED(buffer_free) struct buffer text = { 0 };
	if (slot && slot->number++)
		return;
	buffer_printf(&text, "%s%s%s", name, *name && *more ? ": " : "", more);
	begin_event(tracer, 'M', lane.tid ? "thread_name" : "process_name", lane, 0);
	print_string(tracer->out, ",\"args\":{\"name\":", buffer_text(&text));
	json_add(tracer->out, "}}");
}

static struct lane process_lane(struct tracer *tracer, const struct task *task)
{
	struct lane lane = { task ? task->def.pid : MACHINE_PID, 0 };
	name_once(tracer, lane, task ? task->process->def.name : "machine", "");
	return lane;
}

/* A thread's markers have a track for each depth, and are written nested in one lane. */
static struct lane lane_of(struct tracer *tracer, const struct track *track)
{
	const struct task *task = track->task;
	uint64_t known = map_number(&tracer->lanes, track->def.id);
	if (known)
		return (struct lane){ (int32_t)(known >> 32), (int32_t)known };
	struct lane lane = process_lane(tracer, task);
	bool is_states = task && track_has_role(track, LANETOP_ROLE_STATE);
	uint32_t id = track_depth(track) ? track->def.parent : track->def.id;
	lane.tid = is_states ? task->def.tid : OWN_IDS + (int32_t)(id % OWN_IDS);
	name_once(tracer, lane, task && task_is_thread(task) ? task->def.name : "",
		  is_states ? "" : track->name);
	map_set_number(&tracer->lanes, track->def.id,
		       pair_key((uint32_t)lane.pid, (uint32_t)lane.tid));
	return lane;
}

/* Prints a row's arguments as keys of an object, and closes the object and the event. */
static void print_arguments(struct json_writer *out, const char *gap, const struct track *track,
			    const struct row *row)
{
	struct annotations list = annotations_of(track, row);
	for (struct annotation argument; annotations_next(&list, &argument);) {
		if (argument.type == ANNOTATION_LINK)
			continue;
		print_string(out, gap, argument.key);
		gap = ",";
		if (argument.type == LANETOP_ARGUMENT_STRING)
			print_string(out, ":", argument.string);
		else if (argument.type == LANETOP_ARGUMENT_ADDRESS)
			print_string(out, ":", address_label(argument.address).text);
		else if (argument.type == LANETOP_ARGUMENT_BOOLEAN)
			json_add(out, argument.integer ? ":true" : ":false");
		else if (argument.type == LANETOP_ARGUMENT_REAL)
			json_printf(out, isfinite(argument.real) ? ":%.17g" : ":null",
				    argument.real);
		else
			print_integer(out, ":", argument.integer);
	}
	json_add(out, "}}");
}

static void print_slice(struct tracer *tracer, const struct track *track, const char *name,
			const struct row *row, int64_t from_ns, int64_t to_ns)
{
	begin_event(tracer, 'X', name, lane_of(tracer, track), from_ns);
	print_duration(tracer->out, to_ns - from_ns, track_depth(track));
	print_string(tracer->out, ",\"cat\":", *track->role ? track->role : track->source);
	json_add(tracer->out, ",\"args\":{\"estimated\":");
	json_add(tracer->out, track_estimates(track, row->state) ? "true" : "false");
	if (row->cpu >= 0)
		print_integer(tracer->out, ",\"cpu\":", row->cpu);
	print_arguments(tracer->out, ",", track, row);
}

/* A link becomes a flow from its cause to the row. A flow needs an event at each end. */
static void print_links(struct tracer *tracer, const struct track *track, const struct row *row)
{
	struct annotations list = annotations_of(track, row);
	for (struct annotation link; annotations_next(&list, &link);) {
		const struct track *cause =
			link.type == ANNOTATION_LINK ? link_target(tracer->store, &link) : NULL;
		if (!cause || !track_step_at(cause, link.time_ns).row ||
		    link.time_ns < tracer->query->from_ns || !query_has_track(tracer->query, cause))
			continue;
		tracer->flows++;
		for (int end = 0; end < 2; end++) {
			begin_event(tracer, end ? 'f' : 's', link.key,
				    lane_of(tracer, end ? track : cause),
				    end ? row->time_ns : link.time_ns);
			print_string(tracer->out, ",\"cat\":", link.key);
			print_integer(tracer->out, ",\"id\":", tracer->flows);
			json_add(tracer->out, end ? ",\"bp\":\"e\"}" : "}");
		}
	}
}

static const char *name_of(const struct tracer *tracer, const struct track *track,
			   const struct row *row)
{
	const struct task *ran = track_has_role(track, LANETOP_ROLE_CPU)
					 ? store_thread_at(tracer->store, row->tid, row->time_ns)
					 : NULL;
	return track_has_role(track, LANETOP_ROLE_STATE) ? state_name(row->state)
	       : ran                                     ? ran->def.name
	       : row->label                              ? store_string(tracer->store, row->label)
							 : track->name;
}

static void print_counter(struct tracer *tracer, const struct track *track, int64_t time_ns,
			  double value)
{
	begin_event(tracer, 'C', track->name, process_lane(tracer, track->task), time_ns);
	if (track->task && task_is_thread(track->task))
		json_printf(tracer->out, ",\"id\":%d", track->task->def.tid);
	print_string(tracer->out, ",\"args\":{", *track->unit ? track_unit(track).text : "value");
	json_printf(tracer->out, ":%.15g}}", value);
}

static void print_rows(struct tracer *tracer, const struct track *track, const struct query *page)
{
	int64_t previous_ns = page->from_ns;
	EACH_IN_RANGE(at, track, page) {
		const struct row *row = at.row;
		int64_t from_ns = MAX(row->time_ns, page->from_ns);
		int64_t ns = query_step_ns(page, &at);
		if (tracer->events >= tracer->page_end && from_ns > previous_ns) {
			tracer->next_page_ns = from_ns;
			return;
		}
		previous_ns = from_ns;
		if (track->def.kind == LANETOP_TRACK_INSTANTS) {
			begin_event(tracer, 'i', name_of(tracer, track, row),
				    lane_of(tracer, track), from_ns);
			json_add(tracer->out, ",\"s\":\"t\",\"args\":{");
			print_arguments(tracer->out, "", track, row);
		} else if (row->state == STATE_NONE || ns <= 0) {
			continue;
		} else if (!track_is_counter(track)) {
			print_slice(tracer, track, name_of(tracer, track, row), row, from_ns,
				    from_ns + ns);
		} else if (isfinite(row->value)) {
			print_counter(tracer, track, from_ns, row->value);
		}
		if (row->time_ns == from_ns)
			print_links(tracer, track, row);
	}
}

static bool print_wait(void *user, const struct wait *wait)
{
	struct tracer *tracer = user;
	struct label room;
	const char *object =
		object_name(tracer->store, wait->row->label, wait->row->address, &room);
	print_slice(tracer, wait->track, object ? object : wait->track->name, wait->row,
		    wait->from_ns, wait->to_ns);
	tracer->next_page_ns = tracer->events >= tracer->page_end ? wait->to_ns : 0;
	return !tracer->next_page_ns;
}

/* The lock is released between pages, so the track is looked up again for each page. */
static bool print_track(struct tracer *tracer, struct export *export, uint32_t id,
			struct table *notes)
{
	struct query page = *tracer->query;
	do {
		const struct track *track = map_pointer(&tracer->store->tracks_by_id, id);
		if (page.from_ns < tracer->store->begin_ns)
			table_note(notes, NOTE_DROPPED_WHILE_WRITING);
		tracer->page_end = tracer->events + EVENTS_IN_A_PAGE;
		tracer->next_page_ns = 0;
		if (track && track_waits(track))
			waits_visit_track(tracer->store, &page, track, print_wait, tracer);
		else if (track)
			print_rows(tracer, track, &page);
		json_flush(tracer->out);
		if (!export_flush(export, tracer->store))
			return false;
	} while ((page.from_ns = tracer->next_page_ns));
	return true;
}

static void write_trace(struct export *export, const struct store *store, const struct query *query,
			struct table *notes)
{
	FILE *out = export->out;
	struct json_writer writer;
	json_begin(&writer, out);
	struct tracer tracer = { &writer, store, .query = query };
	SCOPED_VEC VEC(uint32_t) ids = { 0 };
	for (unsigned of_waits = 0; of_waits < 2; of_waits++)
		VEC_EACH(track, &store->tracks)
			if ((*track)->def.kind != LANETOP_TRACK_SAMPLES &&
			    !track_waits(*track) == !of_waits && !track_is_lock(*track) &&
			    !track_is_bookkeeping(*track) && query_has_track(query, *track))
				notes->failed |= !VEC_PUSH(&ids, (*track)->def.id);
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
	VEC_EACH(id, &ids)
		if (!print_track(&tracer, export, *id, notes))
			break;
	fputs("\n],\"metadata\":{", out);
	json_print_notes(out, notes);
	fputs("}}\n", out);
	map_free(&tracer.named);
	map_free(&tracer.lanes);
}

static const struct view what_it_reads = { "trace", "", FILTER_TASKS | FILTER_OBJECTS,
					   .roles = NULL };

const struct format format_trace = { .name = "trace",
				     .endings = ".trace .json",
				     .one_view = true,
				     .only_view = &what_it_reads,
				     .write = write_trace };
