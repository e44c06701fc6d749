/* Emits the slices, instants and counters of markers, within fixed limits. */
#include "marks.h"

#include "common/host.h"

#define MOST_NAMES 10000
#define MOST_COUNTERS 256 /* in one process */
#define MOST_COUNTERS_IN_ALL 16384

#define MARKER_TRACK(marks, kind, task_id, ...)                                      \
	DECLARE_TRACK((marks)->host, kind, __VA_ARGS__, .role = LANETOP_ROLE_MARKER, \
		      .task = (task_id))

static const char *name_of(const struct mark *mark)
{
	return *mark->name ? mark->name : "[no name]";
}

static uint32_t label_of(struct marks *marks, const struct mark *mark)
{
	uint32_t label =
		host_intern_bounded(marks->host, &marks->labels, MOST_NAMES, name_of(mark));
	return label ? label : marks->host->intern(marks->host, "[too many names]");
}

static void emit(const struct marks *marks, const struct mark *mark, uint32_t type, uint32_t track,
		 uint32_t label)
{
	EMIT_RECORD(marks->host, type, track, mark->time_ns, .value = mark->value,
		    .flags = isnan(mark->value) ? 0 : LANETOP_HAS_VALUE, .label = label);
}

static void add_instant(struct marks *marks, const struct mark *mark, uint32_t label)
{
	uint32_t *track = &mark->thread->stacks[mark->source].instant_track;
	if (!*track)
		*track = MARKER_TRACK(marks, LANETOP_TRACK_INSTANTS, mark->thread->task.id,
				      mark->source == FROM_ATRACE ? "atrace instants" : "Instants");
	emit(marks, mark, LANETOP_RECORD_INSTANT, *track, label);
}

static void add_fault(struct marks *marks, const struct mark *mark, const char *fault)
{
	add_instant(marks, mark, marks->host->intern(marks->host, fault));
	marks->host->note(marks->host, LANETOP_ROLE_MARKER,
			  "Some markers are faulty or exceed a limit; the rows with names in "
			  "brackets count them.");
}

static void begin_slice(struct marks *marks, const struct mark *mark)
{
	uint32_t track = nested_slices_push(&mark->thread->stacks[mark->source].slices, marks->host,
					    mark->thread->task.id,
					    mark->source == FROM_ATRACE ? "atrace" : "Markers");
	if (track)
		emit(marks, mark, LANETOP_RECORD_SWITCH, track, label_of(marks, mark));
	else
		add_fault(marks, mark, "[nested too deeply]");
}

static void end_slice(struct marks *marks, const struct mark *mark)
{
	struct nested_slices *slices = &mark->thread->stacks[mark->source].slices;
	if (slices->depth)
		nested_slices_pop(slices, marks->host, mark->time_ns, 0);
	else
		add_fault(marks, mark, "[end without begin]");
}

static void set_counter(struct marks *marks, const struct mark *mark)
{
	struct process *process = mark->thread->task.process;
	uint64_t key = hash_number(hash_text(0, mark->name), process->task.id);
	struct map_slot *track = map_find(&marks->counters, key);
	if (!track && process->counters < MOST_COUNTERS &&
	    marks->counters.count < MOST_COUNTERS_IN_ALL &&
	    (track = map_insert(&marks->counters, key))) {
		uint32_t group = DECLARE_TRACK(marks->host, LANETOP_TRACK_GROUP, "Own counters",
					       .task = process->task.id);
		track->number = MARKER_TRACK(marks, LANETOP_TRACK_LEVEL, process->task.id,
					     name_of(mark), .parent = group);
		process->counters++;
	}
	if (track)
		emit(marks, mark, LANETOP_RECORD_COUNTER, (uint32_t)track->number, 0);
	else
		add_fault(marks, mark, "[too many counters]");
}

/* Starts an asynchronous slice on the first free track of the process, or finishes that slice. */
static void change_async(struct marks *marks, const struct mark *mark, bool starts)
{
	struct process *process = mark->thread->task.process;
	uint64_t key = mark->key | 1; /* 0 marks a free track */
	for (size_t i = 0; i < MOST_ASYNC; i++) {
		if (process->async_keys[i] != (starts ? 0 : key))
			continue;
		char name[16];
		snprintf(name, sizeof(name), "Async %zu", i + 1);
		process->async_keys[i] = starts ? key : 0;
		emit(marks, mark, starts ? LANETOP_RECORD_SWITCH : LANETOP_RECORD_END,
		     MARKER_TRACK(marks, LANETOP_TRACK_SLICES, process->task.id, name),
		     starts ? label_of(marks, mark) : 0);
		return;
	}
	add_fault(marks, mark, starts ? "[too many at once]" : "[end without begin]");
}

void marks_add(struct marks *marks, const struct mark *mark)
{
	if (mark->is_cut)
		add_fault(marks, mark, "[name cut short]");
	if (mark->kind == ATRACE_BEGIN)
		begin_slice(marks, mark);
	else if (mark->kind == ATRACE_END)
		end_slice(marks, mark);
	else if (mark->kind == ATRACE_INSTANT)
		add_instant(marks, mark, label_of(marks, mark));
	else if (mark->kind == ATRACE_COUNTER)
		set_counter(marks, mark);
	else if (mark->kind == ATRACE_START || mark->kind == ATRACE_FINISH)
		change_async(marks, mark, mark->kind == ATRACE_START);
	else
		add_fault(marks, mark, "[malformed]");
}

void marks_close_all(struct marks *marks, struct thread *thread, enum source source,
		     int64_t time_ns, const char *fault)
{
	const struct mark mark = { thread, source, time_ns, .value = NAN };
	struct nested_slices *slices = &thread->stacks[source].slices;
	for (slices->depth = MIN(slices->depth, DEEPEST_SLICE); slices->depth;) {
		nested_slices_pop(slices, marks->host, time_ns, LANETOP_UNFINISHED);
		if (fault)
			add_fault(marks, &mark, fault);
	}
}

void marks_free(struct marks *marks)
{
	map_free(&marks->labels);
	map_free(&marks->counters);
}
