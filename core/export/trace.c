/* The trace-event JSON that Perfetto and speedscope open: slices, counters and wake-ups. */
#include <inttypes.h>
#include <math.h>

#include "export/export.h"
#include "query/waiting.h"

/* Above the kernel's ids. Slices of one thread must nest, so each other track is a thread too. */
#define OWN_IDS 10000000
#define MACHINE_PID OWN_IDS

struct tracer {
	FILE *out;
	const struct store *store;
	const struct query *query;
	struct map named; /* processes and threads */
	int64_t events, flows;
};

struct lane {
	int32_t pid, tid;
};

static void print_time(FILE *out, const char *key, int64_t ns)
{
	fprintf(out, ",\"%s\":%" PRId64 ".%03d", key, ns / US, (int)(ns % US));
}

/*
 * Viewers add it to the start in floating point. If the sum passed the true end, the next slice
 * would begin inside this one. So it is a hundredth of a nanosecond short, and more for each slice
 * that holds it.
 */
static void print_duration(FILE *out, int64_t ns, unsigned depth)
{
	print_time(out, "dur", ns - 1);
	fprintf(out, "%02u", 99 - MIN(depth, 40));
}

/* Leaves the object open. */
static void begin_event(struct tracer *tracer, char phase, const char *name, struct lane lane,
			int64_t time_ns)
{
	fprintf(tracer->out,
		"%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", tracer->events++ ? "," : "",
		phase, lane.pid, lane.tid);
	json_print_string(tracer->out, name);
	print_time(tracer->out, "ts", time_ns);
}

static void name_once(struct tracer *tracer, struct lane lane, const char *name, const char *more)
{
	struct map_slot *slot =
		map_insert(&tracer->named, pair_key((uint32_t)lane.pid, (uint32_t)lane.tid));
	struct buffer text = { 0 };
	if (slot && slot->number++)
		return;
	buffer_printf(&text, "%s%s%s", name, *name && *more ? ": " : "", more);
	begin_event(tracer, 'M', lane.tid ? "thread_name" : "process_name", lane, 0);
	fputs(",\"args\":{\"name\":", tracer->out);
	json_print_string(tracer->out, buffer_text(&text));
	fputs("}}", tracer->out);
	buffer_free(&text);
}

static struct lane process_lane(struct tracer *tracer, const struct task *task)
{
	struct lane lane = { task ? task->def.pid : MACHINE_PID, 0 };
	name_once(tracer, lane, task ? task->process->def.name : "machine", "");
	return lane;
}

/* A thread's markers have a track for each depth, and nest in one lane. */
static unsigned depth_of(const struct track *track)
{
	return track->def.kind == LANETOP_TRACK_SLICES && track_has_role(track, LANETOP_ROLE_MARKER)
		       ? (unsigned)track->def.address
		       : 0;
}

static struct lane lane_of(struct tracer *tracer, const struct track *track)
{
	const struct task *task = track->task;
	struct lane lane = process_lane(tracer, task);
	bool is_states = task && track_has_role(track, LANETOP_ROLE_STATE);
	uint32_t id = depth_of(track) ? track->def.parent : track->def.id;
	lane.tid = is_states ? task->def.tid : OWN_IDS + (int32_t)(id % OWN_IDS);
	name_once(tracer, lane, task && task_is_thread(task) ? task->def.name : "",
		  is_states ? "" : track->name);
	return lane;
}

static void print_slice(struct tracer *tracer, const struct track *track, const char *name,
			const struct row *row, int64_t from_ns, int64_t to_ns)
{
	begin_event(tracer, 'X', name, lane_of(tracer, track), from_ns);
	print_duration(tracer->out, to_ns - from_ns, depth_of(track));
	fputs(",\"cat\":", tracer->out);
	json_print_string(tracer->out, *track->role ? track->role : track->source);
	fprintf(tracer->out, ",\"args\":{\"estimated\":%s",
		track->def.estimated >> row->state & 1 ? "true" : "false");
	if (row->cpu >= 0)
		fprintf(tracer->out, ",\"cpu\":%d", row->cpu);
	fputs("}}", tracer->out);
}

static void print_wake_up(struct tracer *tracer, const struct track *track, const struct row *row)
{
	const struct task *waker = store_thread_at(tracer->store, row->tid, row->time_ns);
	const struct track *states = waker ? task_track(waker, LANETOP_ROLE_STATE) : NULL;
	const struct row *then = states ? series_at(&states->series, row->time_ns).row : NULL;
	/* A flow needs a slice at each end. */
	if (!then || then->state == STATE_NONE || !query_has_task(tracer->query, waker))
		return;
	tracer->flows++;
	for (int end = 0; end < 2; end++) {
		begin_event(tracer, end ? 'f' : 's', "wake-up",
			    lane_of(tracer, end ? track : states), row->time_ns);
		fprintf(tracer->out, ",\"cat\":\"wake-up\",\"id\":%" PRId64 "%s}", tracer->flows,
			end ? ",\"bp\":\"e\"" : "");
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
		fprintf(tracer->out, ",\"id\":%d", track->task->def.tid);
	fputs(",\"args\":{", tracer->out);
	json_print_string(tracer->out, *track->unit ? track_unit(track).text : "value");
	fprintf(tracer->out, ":%.15g}}", value);
}

static void print_track(struct tracer *tracer, const struct track *track)
{
	const struct query *query = tracer->query;
	for (struct cursor at = series_from(&track->series, query->from_ns);
	     at.row && at.row->time_ns < query->to_ns; cursor_next(&at)) {
		const struct row *row = at.row;
		int64_t from_ns = MAX(row->time_ns, query->from_ns);
		int64_t to_ns = MIN(cursor_end_ns(&at), query->to_ns);
		if (track->def.kind == LANETOP_TRACK_INSTANTS) {
			begin_event(tracer, 'i', name_of(tracer, track, row),
				    lane_of(tracer, track), from_ns);
			fputs(",\"s\":\"t\"}", tracer->out);
		} else if (row->state == STATE_NONE || to_ns <= from_ns) {
			continue;
		} else if (!track_is_counter(track)) {
			print_slice(tracer, track, name_of(tracer, track, row), row, from_ns,
				    to_ns);
			if (track_has_role(track, LANETOP_ROLE_STATE) && row->tid > 0 &&
			    row->time_ns == from_ns)
				print_wake_up(tracer, track, row);
		} else if (isfinite(row->value)) {
			print_counter(tracer, track, from_ns, row->value);
		}
	}
}

static bool print_wait(void *user, const struct wait *wait)
{
	struct tracer *tracer = user;
	struct label room;
	const char *object =
		object_name(tracer->store, wait->row->label, wait->row->address, &room);
	if (wait->from_ns < wait->to_ns)
		print_slice(tracer, wait->track, object ? object : wait->track->name, wait->row,
			    wait->from_ns, wait->to_ns);
	return true;
}

static int write_trace(FILE *out, const struct store *store, const struct query *query,
		       struct table *notes)
{
	struct tracer tracer = { out, store, query, .events = 0 };
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
	VEC_EACH(track, &store->tracks)
		if ((*track)->def.kind != LANETOP_TRACK_SAMPLES && !track_waits(*track) &&
		    !track_is_lock(*track) && !track_is_bookkeeping(*track) &&
		    query_has_track(query, *track) && !ferror(out))
			print_track(&tracer, *track);
	waits_visit(store, query, WAITS_ALL, print_wait, &tracer);
	fputs("\n],\"metadata\":{\"notes\":[", out);
	VEC_EACH(note, &notes->notes) {
		fputs(note == notes->notes.items ? "" : ",", out);
		json_print_string(out, *note);
	}
	fputs("]}}\n", out);
	map_free(&tracer.named);
	return 0;
}

static const struct view what_it_reads = { "trace", "", FILTER_TASKS | FILTER_OBJECTS, NULL, NULL };

const struct format format_trace = { .name = "trace",
				     .endings = ".trace .json",
				     .one_view = true,
				     .only_view = &what_it_reads,
				     .write = write_trace };
