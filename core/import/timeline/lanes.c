/*
 * A lane of slices has rows. A row is a stack of slices that nest, with a track for each depth.
 * Slices with different keys overlap freely, so each key takes a row for as long as it has an open
 * slice.
 */
#include "import/timeline/lanes.h"

#include "base/frames/jank.h"
#include "base/text.h"

#define DEEPEST 64
#define MOST_ROWS 256
#define MOST_LANES_OF_ONE_OWNER 1000
#define MOST_ARGUMENTS 16
#define LONGEST_ARGUMENT_BYTES 200

struct level {
	uint32_t track;
	int64_t end_ns; /* that of its last slice, or FOREVER while that awaits its END */
};

struct lane_row {
	uint32_t key;
	size_t depth; /* the levels from here on are free */
	VEC(struct level) levels;
};

struct lane {
	struct lane_name name;
	/* The rest is about the tracks of this task. A tid may be given to another thread later. */
	uint32_t task, track;
	VEC(struct lane_row) rows;
	struct recent_frames *recent;
	char texts[];
};

/* Its key and its string are offsets into `argument_texts`. */
struct kept_argument {
	uint32_t list, type;
	size_t key;
	int64_t value;
};

static void clear_tracks(struct lane *lane)
{
	VEC_EACH(row, &lane->rows)
		VEC_FREE(&row->levels);
	VEC_FREE(&lane->rows);
	lane->track = 0;
}

void trace_lanes_free(struct trace_lanes *lanes)
{
	VEC_EACH(lane, &lanes->all) {
		clear_tracks(*lane);
		free((*lane)->recent);
		free(*lane);
	}
	GROUPS_FREE(&lanes->all);
	map_free(&lanes->counts);
	VEC_FREE(&lanes->arguments);
	buffer_free(&lanes->argument_texts);
}

#define TEXTS_OF(lane_name)                                                                 \
	{                                                                                   \
		&(lane_name).name, &(lane_name).role, &(lane_name).unit, &(lane_name).group \
	}

static struct lane *copy_lane(struct lane_name name)
{
	const char **texts[] = TEXTS_OF(name);
	size_t size_bytes = 0;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		size_bytes += *texts[i] ? strlen(*texts[i]) + 1 : 0;
	struct lane *lane = calloc(1, sizeof(*lane) + size_bytes);
	if (!lane)
		return NULL;
	char *room = lane->texts;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (*texts[i]) {
			const char *text = *texts[i];
			*texts[i] = room;
			room = stpcpy(room, text) + 1;
		}
	lane->name = name;
	return lane;
}

uint32_t trace_lanes_find(struct trace_lanes *lanes, const struct lane_name *name)
{
	uint64_t owner = pair_key(name->tid ? 0 : (uint32_t)name->pid, (uint32_t)name->tid);
	uint64_t key = hash_number(hash_number(owner, name->cpu), name->kind);
	const char *const *texts[] = TEXTS_OF(*name);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		key = hash_text(key, *texts[i] ? *texts[i] : "");
	uint32_t found = (uint32_t)map_number(&lanes->all.index, key);
	if (found)
		return found;
	struct map_slot *count = map_insert(&lanes->counts, owner);
	if (count && count->number++ >= MOST_LANES_OF_ONE_OWNER)
		return 0;
	struct lane *lane = copy_lane(*name);
	if (lane && GROUP_FOR(&lanes->all, key, lane))
		return (uint32_t)lanes->all.count;
	free(lane);
	lanes->tasks->importer->failed = true;
	return 0;
}

static size_t keep_text(struct buffer *texts, const char *text)
{
	size_t at = texts->size;
	buffer_add(texts, text, strnlen(text, LONGEST_ARGUMENT_BYTES));
	buffer_add(texts, "", 1);
	return at;
}

void trace_lanes_add_argument(struct trace_lanes *lanes, uint32_t *list,
			      struct lanetop_argument argument)
{
	*list = *list ? *list : (uint32_t)lanes->arguments.count + 1;
	if (lanes->arguments.count + 1 - *list >= MOST_ARGUMENTS)
		return;
	struct kept_argument kept = { *list, argument.type,
				      keep_text(&lanes->argument_texts, argument.key),
				      argument.value.integer };
	if (argument.type == LANETOP_ARGUMENT_STRING)
		kept.value = (int64_t)keep_text(&lanes->argument_texts, argument.value.string);
	lanes->tasks->importer->failed |=
		lanes->argument_texts.failed || !VEC_PUSH(&lanes->arguments, kept);
}

static void emit(struct trace_lanes *lanes, struct lanetop_record record)
{
	struct importer *importer = lanes->tasks->importer;
	tracks_emit(importer->tracks, importer->source, &record);
}

static void emit_named(struct trace_lanes *lanes, uint32_t type, uint32_t track,
		       const struct event *event)
{
	struct lanetop_argument arguments[MOST_ARGUMENTS];
	uint32_t count = 0;
	const char *texts = lanes->argument_texts.data;
	for (size_t i = event->more - 1; event->more && i < lanes->arguments.count &&
					 lanes->arguments.items[i].list == event->more;
	     i++) {
		const struct kept_argument *kept = &lanes->arguments.items[i];
		arguments[count] = (struct lanetop_argument){ sizeof(*arguments), kept->type,
							      texts + kept->key,
							      .value.integer = kept->value };
		if (kept->type == LANETOP_ARGUMENT_STRING)
			arguments[count].value.string = texts + kept->value;
		count++;
	}
	bool has_serial = event->type == EVENT_BEGIN && event->serial;
	emit(lanes, (struct lanetop_record){ .type = type,
					     .time_ns = event->time_ns,
					     .value = event->serial - 1,
					     .track = track,
					     .flags = has_serial ? LANETOP_HAS_VALUE : 0,
					     .label = event->name,
					     .arguments = arguments,
					     .argument_count = count });
}

static uint32_t declare(struct trace_lanes *lanes, struct lanetop_track track)
{
	struct importer *importer = lanes->tasks->importer;
	return tracks_declare(importer->tracks, importer->source, &track);
}

static uint32_t declare_group(struct trace_lanes *lanes, const struct lane *lane, const char *name)
{
	return name ? declare(lanes, (struct lanetop_track){ .kind = LANETOP_TRACK_GROUP,
							     .name = name,
							     .role = LANETOP_ROLE_SUMMARY,
							     .task = lane->task })
		    : 0;
}

static struct lanetop_track track_of(struct trace_lanes *lanes, const struct lane *lane)
{
	const struct lane_name *name = &lane->name;
	return (struct lanetop_track){ .kind = name->kind,
				       .name = name->name,
				       .role = name->role,
				       .unit = name->unit,
				       .parent = declare_group(lanes, lane, name->group),
				       .task = lane->task,
				       .flags = name->has_cpu ? LANETOP_HAS_CPU : 0,
				       .cpu = name->cpu };
}

static uint32_t declare_level(struct trace_lanes *lanes, const struct lane *lane,
			      const struct lane_row *row)
{
	char name[160];
	size_t number = (size_t)(row - lane->rows.items);
	struct lanetop_track track = track_of(lanes, lane);
	if (number && !track.parent && !row->depth)
		track.parent = declare_group(
			lanes, lane, text_format(name, sizeof(name), "More of %s", track.name));
	if (row->depth) {
		track.name = text_format(name, sizeof(name), "nested %zu", row->depth);
		track.parent = row->levels.items[0].track;
		track.depth = (uint32_t)row->depth;
	} else if (number) {
		track.name = text_format(name, sizeof(name), "%.140s %zu", track.name, number + 1);
	}
	return declare(lanes, track);
}

static bool is_free(struct lane_row *row, int64_t time_ns)
{
	while (row->depth && row->levels.items[row->depth - 1].end_ns <= time_ns)
		row->depth--;
	return !row->depth;
}

/* Gives the row that the event's key has now, or else the first free one, or NULL. */
static struct lane_row *row_for(struct trace_lanes *lanes, struct lane *lane,
				const struct event *event)
{
	uint32_t key = event->type == EVENT_SPAN ? 0 : event->key;
	struct lane_row *spare = NULL;
	VEC_EACH(row, &lane->rows) {
		if (is_free(row, event->time_ns))
			spare = spare ? spare : row;
		else if (row->key == key)
			return row;
	}
	if (!spare && lane->rows.count < MOST_ROWS && event->type != EVENT_END) {
		bool fits = VEC_PUSH(&lane->rows, (struct lane_row){ 0 });
		lanes->tasks->importer->failed |= !fits;
		spare = fits ? VEC_LAST(&lane->rows) : NULL;
	}
	if (spare)
		spare->key = key;
	return spare;
}

/* A slice that is nested too deeply has a level all the same, so that its END finds it. */
static void begin_slice(struct trace_lanes *lanes, struct lane *lane, const struct event *event)
{
	struct lane_row *row = row_for(lanes, lane, event);
	lanes->too_wide += !row;
	if (!row)
		return;
	bool is_shown = row->depth < DEEPEST;
	lanes->too_deep += !is_shown;
	if (!is_shown && event->type == EVENT_SPAN)
		return;
	if (row->depth == row->levels.count &&
	    !VEC_PUSH(&row->levels,
		      (struct level){ is_shown ? declare_level(lanes, lane, row) : 0, 0 })) {
		lanes->tasks->importer->failed = true;
		return;
	}
	struct level *level = &row->levels.items[row->depth++];
	level->end_ns = event->type == EVENT_SPAN ? event->time_ns + event->length_ns : FOREVER;
	emit_named(lanes, LANETOP_RECORD_SWITCH, level->track, event);
	if (event->type == EVENT_SPAN)
		emit(lanes, (struct lanetop_record){ .type = LANETOP_RECORD_END,
						     .time_ns = level->end_ns,
						     .track = level->track });
}

static void end_slice(struct trace_lanes *lanes, struct lane *lane, const struct event *event)
{
	struct lane_row *row = row_for(lanes, lane, event);
	for (size_t depth = row ? row->depth : 0; depth--;) {
		struct level *level = &row->levels.items[depth];
		if (level->end_ns != FOREVER)
			continue;
		level->end_ns = event->time_ns;
		emit(lanes, (struct lanetop_record){ .type = LANETOP_RECORD_END,
						     .time_ns = event->time_ns,
						     .track = level->track });
		return;
	}
	lanes->ends_without_begin++;
}

/* The first row carries the weight of a stack that has no samples of its own. */
static void add_samples(struct trace_lanes *lanes, const struct lane *lane,
			const struct event *event)
{
	uint32_t rows = MAX(event->more, 1);
	struct lanetop_record record = { .type = LANETOP_RECORD_SAMPLE,
					 .time_ns = event->time_ns,
					 .track = lane->track,
					 .flags = (event->cpu < 0 ? 0 : LANETOP_HAS_CPU) |
						  (event->more ? 0 : LANETOP_CONTINUES),
					 .stack = event->name,
					 .cpu = (uint32_t)event->cpu };
	double share = floor(event->value / rows);
	for (uint32_t i = 0; i < rows; i++) {
		record.value = i ? share : event->value - share * (rows - 1);
		emit(lanes, record);
	}
}

/* Frames can overlap. Then a slice starts late, and its value has the whole duration. */
static void add_frame(struct trace_lanes *lanes, struct lane *lane, const struct event *event)
{
	struct importer *importer = lanes->tasks->importer;
	uint32_t label = event->name;
	if (event->state == FRAME_NEEDS_JUDGING &&
	    (lane->recent || (lane->recent = calloc(1, sizeof(*lane->recent)))) &&
	    jank_judge(lane->recent, event->length_ns))
		label = journal_string(importer->journal, LANETOP_FRAME_JANKY);
	struct lanetop_argument number = { sizeof(number), LANETOP_ARGUMENT_INTEGER,
					   LANETOP_KEY_FRAME, .value.integer = event->more };
	emit(lanes, (struct lanetop_record){ .type = LANETOP_RECORD_SWITCH,
					     .time_ns = event->time_ns - event->length_ns,
					     .value = (double)event->length_ns,
					     .track = lane->track,
					     .flags = LANETOP_HAS_VALUE,
					     .label = label,
					     .tid = lane->name.pid,
					     .arguments = &number,
					     .argument_count = 1 });
	emit(lanes, (struct lanetop_record){ .type = LANETOP_RECORD_END,
					     .time_ns = event->time_ns,
					     .track = lane->track });
}

static uint32_t task_of(struct trace_lanes *lanes, const struct lane_name *name)
{
	const struct thread *thread = known_tasks_find(lanes->tasks, name->tid);
	const struct process *process =
		!thread && name->pid ? known_tasks_find_process(lanes->tasks, name->pid) : NULL;
	return thread ? thread->id : process ? process->id : 0;
}

void trace_lanes_play(struct trace_lanes *lanes, const struct event *event)
{
	lanes->too_many_lanes += !event->subject;
	if (!event->subject)
		return;
	struct lane *lane = lanes->all.items[event->subject - 1];
	uint32_t task = task_of(lanes, &lane->name);
	if (task != lane->task)
		clear_tracks(lane);
	lane->task = task;
	if (event->type > EVENT_SPAN && !lane->track)
		lane->track = declare(lanes, track_of(lanes, lane));
	if (event->type == EVENT_BEGIN || event->type == EVENT_SPAN)
		begin_slice(lanes, lane, event);
	else if (event->type == EVENT_END)
		end_slice(lanes, lane, event);
	else if (event->type == EVENT_INSTANT)
		emit_named(lanes, LANETOP_RECORD_INSTANT, lane->track, event);
	else if (event->type == EVENT_COUNTER)
		emit(lanes, (struct lanetop_record){ .type = LANETOP_RECORD_COUNTER,
						     .time_ns = event->time_ns,
						     .value = event->value,
						     .track = lane->track });
	else if (event->type == EVENT_SAMPLE)
		add_samples(lanes, lane, event);
	else
		add_frame(lanes, lane, event);
}

int32_t trace_lanes_tid(const struct trace_lanes *lanes, uint32_t lane)
{
	return lane ? lanes->all.items[lane - 1]->name.tid : 0;
}

void trace_lanes_add_notes(const struct trace_lanes *lanes)
{
	const struct {
		uint64_t count;
		const char *role, *what;
	} faults[] = {
		{ lanes->ends_without_begin, LANETOP_ROLE_MARKER,
		  "Ends of markers without a beginning, which usually lies before the trace" },
		{ lanes->too_deep, LANETOP_ROLE_MARKER, "Slices that are nested over 64 deep" },
		{ lanes->too_wide, LANETOP_ROLE_MARKER,
		  "Slices that overlap 256 others of their kind" },
		{ lanes->too_many_lanes, NULL,
		  "Events of a thread or a process that has 1,000 other tracks" },
	};
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		if (faults[i].count)
			importer_note(lanes->tasks->importer, faults[i].role,
				      "%s, are left out: %" PRIu64 ".", faults[i].what,
				      faults[i].count);
}
