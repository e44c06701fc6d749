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

/* The track whose page is being written, and what all of its events have in common. */
struct current {
	const struct track *track;
	const struct json_piece *lane; /* NULL until the first event needs it */
	bool is_states, is_cpu;
	unsigned depth;
};

/* A lane is a process or a thread of the trace. It is kept as the text of its pid and tid. */
struct tracer {
	struct json_writer *out;
	const struct store *store;
	const struct query *query;
	struct table *notes;
	struct map lanes; /* by pid and tid; it owns them */
	struct map lanes_by_track;
	struct current current;
	struct cursor cause; /* where the page's latest link led */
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
	json_add_digits(out, (uint32_t)llabs(ns % US), 3);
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
static void begin_event(struct tracer *tracer, char phase, const char *name,
			const struct json_piece *lane, int64_t time_ns)
{
	struct json_writer *out = tracer->out;
	if (tracer->events++)
		json_add(out, ",");
	json_add(out, "\n{\"ph\":\"");
	json_add_bytes(out, &phase, 1);
	json_add(out, "\"");
	json_add_piece(out, lane);
	print_string(out, ",\"name\":", name);
	print_time(out, ",\"ts\":", time_ns);
}

/*
 * A new lane is given its name by an event. For a made-up thread, that also says whose track it is,
 * so that lanetop can read the trace back.
 */
static const struct json_piece *find_lane(struct tracer *tracer, int32_t pid, int32_t tid,
					  const char *name, const struct track *track)
{
	static const struct json_piece no_lane;
	struct json_piece *lane = map_find_or_allocate(
		&tracer->lanes, pair_key((uint32_t)pid, (uint32_t)tid), sizeof(*lane));
	tracer->notes->failed |= !lane;
	if (!lane || lane->size)
		return lane ? lane : &no_lane;
	*lane = json_piece_printf(",\"pid\":%d,\"tid\":%d", pid, tid);
	SCOPED(buffer_free) struct buffer text = { 0 };
	const char *more = track ? track->name : "";
	buffer_printf(&text, "%s%s%s", name, *name && *more ? ": " : "", more);
	begin_event(tracer, 'M', tid ? "thread_name" : "process_name", lane, 0);
	print_string(tracer->out, ",\"args\":{\"name\":", buffer_text(&text));
	if (!tid)
		json_add(tracer->out, ",\"writer\":\"lanetop\"");
	if (track) {
		print_string(tracer->out, ",\"track\":", more);
		print_integer(tracer->out, ",\"thread\":", track->task ? track->task->def.tid : 0);
		print_string(tracer->out, ",\"comm\":", name);
	}
	json_add(tracer->out, "}}");
	return lane;
}

static int32_t pid_of(const struct task *task)
{
	return task ? task->def.pid : MACHINE_PID;
}

static const struct json_piece *process_lane(struct tracer *tracer, const struct task *task)
{
	return find_lane(tracer, pid_of(task), 0, task ? task->process->def.name : "machine", NULL);
}

/* A thread's markers have a track for each depth, and are written nested in one lane. */
static const struct json_piece *lane_of(struct tracer *tracer, const struct track *track)
{
	const struct task *task = track->task;
	const struct json_piece *lane = map_pointer(&tracer->lanes_by_track, track->def.id);
	if (lane)
		return lane;
	process_lane(tracer, task);
	bool is_states = task && track_has_role(track, LANETOP_ROLE_STATE);
	uint32_t id = track_depth(track) ? track->def.parent : track->def.id;
	lane = find_lane(
		tracer, pid_of(task), is_states ? task->def.tid : OWN_IDS + (int32_t)(id % OWN_IDS),
		task && task_is_thread(task) ? task->def.name : "", is_states ? NULL : track);
	map_set_pointer(&tracer->lanes_by_track, track->def.id, (void *)lane);
	return lane;
}

static const struct json_piece *current_lane(struct tracer *tracer)
{
	struct current *current = &tracer->current;
	return current->lane ? current->lane : (current->lane = lane_of(tracer, current->track));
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

static void print_slice(struct tracer *tracer, const char *name, const struct row *row,
			int64_t from_ns, int64_t to_ns)
{
	const struct track *track = tracer->current.track;
	begin_event(tracer, 'X', name, current_lane(tracer), from_ns);
	print_duration(tracer->out, to_ns - from_ns, tracer->current.depth);
	print_string(tracer->out, ",\"cat\":", *track->role ? track->role : track->source);
	json_add(tracer->out, ",\"args\":{\"estimated\":");
	json_add_boolean(tracer->out, track_estimates(track, row->state));
	if (row->cpu >= 0)
		print_integer(tracer->out, ",\"cpu\":", row->cpu);
	print_arguments(tracer->out, ",", track, row);
}

/* The links of a track mostly lead to rising times on one other track. */
static bool has_step_at(struct tracer *tracer, const struct track *cause, int64_t time_ns)
{
	cursor_seek(&tracer->cause, &cause->series, time_ns);
	return tracer->cause.row && tracer->cause.row->state != STATE_NONE;
}

/* A link becomes a flow from its cause to the row. A flow needs an event at each end. */
static void print_links(struct tracer *tracer, const struct track *track, const struct row *row)
{
	struct annotations list = annotations_of(track, row);
	for (struct annotation link; annotations_next(&list, &link);) {
		const struct track *cause =
			link.type == ANNOTATION_LINK ? link_target(tracer->store, &link) : NULL;
		if (!cause || !has_step_at(tracer, cause, link.time_ns) ||
		    link.time_ns < tracer->query->from_ns || !query_has_track(tracer->query, cause))
			continue;
		tracer->flows++;
		for (int end = 0; end < 2; end++) {
			begin_event(tracer, end ? 'f' : 's', link.key,
				    end ? current_lane(tracer) : lane_of(tracer, cause),
				    end ? row->time_ns : link.time_ns);
			print_string(tracer->out, ",\"cat\":", link.key);
			print_integer(tracer->out, ",\"id\":", tracer->flows);
			if (end)
				json_add(tracer->out, ",\"bp\":\"e\"");
			json_add(tracer->out, "}");
		}
	}
}

static const char *name_of(const struct tracer *tracer, const struct row *row)
{
	const struct current *current = &tracer->current;
	const struct task *ran =
		current->is_cpu ? store_thread_at(tracer->store, row->tid, row->time_ns) : NULL;
	return current->is_states ? state_name(row->state)
	       : ran              ? ran->def.name
	       : row->label       ? store_string(tracer->store, row->label)
				  : current->track->name;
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
			begin_event(tracer, 'i', name_of(tracer, row), current_lane(tracer),
				    from_ns);
			print_string(tracer->out,
				     ",\"cat\":", *track->role ? track->role : track->source);
			json_add(tracer->out, ",\"s\":\"t\",\"args\":{");
			print_arguments(tracer->out, "", track, row);
		} else if (row->state == STATE_NONE || ns <= 0) {
			continue;
		} else if (!track_is_counter(track)) {
			print_slice(tracer, name_of(tracer, row), row, from_ns, from_ns + ns);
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
	print_slice(tracer, object ? object : wait->track->name, wait->row, wait->from_ns,
		    wait->to_ns);
	tracer->next_page_ns = tracer->events >= tracer->page_end ? wait->to_ns : 0;
	return !tracer->next_page_ns;
}

static void print_page(struct tracer *tracer, const struct track *track, const struct query *page)
{
	tracer->current =
		(struct current){ track, .is_states = track_has_role(track, LANETOP_ROLE_STATE),
				  .is_cpu = track_has_role(track, LANETOP_ROLE_CPU),
				  .depth = track_depth(track) };
	tracer->cause = (struct cursor){ 0 };
	if (track_waits(track))
		waits_visit_track(tracer->store, page, track, print_wait, tracer);
	else
		print_rows(tracer, track, page);
}

/* The lock is released between pages, so the track is looked up again for each page. */
static bool print_track(struct tracer *tracer, struct export *export, uint32_t id)
{
	struct query page = *tracer->query;
	do {
		const struct track *track = map_pointer(&tracer->store->tracks_by_id, id);
		if (page.from_ns < tracer->store->begin_ns)
			table_note(tracer->notes, NOTE_DROPPED_WHILE_WRITING);
		tracer->page_end = tracer->events + EVENTS_IN_A_PAGE;
		tracer->next_page_ns = 0;
		if (track)
			print_page(tracer, track, &page);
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
	struct tracer tracer = { &writer, store, .query = query, .notes = notes };
	SCOPED_VEC VEC(uint32_t) ids = { 0 };
	for (unsigned of_waits = 0; of_waits < 2; of_waits++)
		VEC_EACH(track, &store->tracks)
			if ((*track)->def.kind != LANETOP_TRACK_SAMPLES &&
			    !track_waits(*track) == !of_waits && !track_is_lock(*track) &&
			    !track_is_bookkeeping(*track) && query_has_track(query, *track))
				notes->failed |= !VEC_PUSH(&ids, (*track)->def.id);
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
	VEC_EACH(id, &ids)
		if (!print_track(&tracer, export, *id))
			break;
	fputs("\n],\"metadata\":{", out);
	json_print_notes(out, notes);
	fputs("}}\n", out);
	map_free_pointers(&tracer.lanes);
	map_free(&tracer.lanes_by_track);
}

static const struct view what_it_reads = { "trace", "", FILTER_TASKS | FILTER_OBJECTS,
					   .roles = NULL };

const struct format format_trace = { .name = "trace",
				     .endings = ".trace .json",
				     .one_view = true,
				     .is_long = true,
				     .only_view = &what_it_reads,
				     .write = write_trace };
