/* Checks the tracks and records that a source gives, and turns the records into rows. */
#include "ingest/tracks.h"

#include "ingest/sized.h"
#include "store/annotation.h"

#define DEEPEST_SLICE 1024
/* The size of the first version of struct lanetop_argument. A link is larger. */
#define SMALLEST_ANNOTATION_BYTES 24

struct declared {
	struct track_def def;
	uint64_t identity; /* a hash of the declaration */
	struct declared *next_of_task;
	bool known; /* the track's last step is not a hole */
	int64_t last_ns;
	double total;
	VEC(struct row) open; /* the open slices, with the innermost last */
	char role[];
};

struct tracks {
	struct journal *journal;
	struct batch *batch;         /* the journal's */
	struct stack_ids *stack_ids; /* the journal's */
	struct map by_id, by_identity;
	/* Has a key for every living task; the value is its first track, or NULL. */
	struct map by_task;
	uint32_t last_id;
};

static void free_declared(struct declared *track)
{
	VEC_FREE(&track->open);
	free(track);
}

struct tracks *tracks_new(struct journal *journal)
{
	return NEW(struct tracks, journal, journal_batch(journal),
		   .stack_ids = journal_stack_ids(journal));
}

struct journal *tracks_journal(const struct tracks *tracks)
{
	return tracks->journal;
}

void tracks_free(struct tracks *tracks)
{
	if (!tracks)
		return;
	MAP_EACH_POINTER(struct declared, track, &tracks->by_id)
		free_declared(track);
	map_free(&tracks->by_id);
	map_free(&tracks->by_identity);
	map_free(&tracks->by_task);
	free(tracks);
}

static struct declared *find(const struct tracks *tracks, uint32_t source, uint32_t id)
{
	struct declared *track = map_pointer(&tracks->by_id, id);
	return track && track->def.source == source ? track : NULL;
}

static struct declared *add(struct tracks *tracks, const struct track_def *def, const char *role,
			    uint64_t identity)
{
	struct declared *track = malloc(sizeof(*track) + strlen(role) + 1);
	if (!track || !map_insert(&tracks->by_identity, identity) ||
	    !map_set_pointer(&tracks->by_id, tracks->last_id + 1, track)) {
		free(track);
		return NULL;
	}
	*track = (struct declared){ .def = *def, .identity = identity, .total = NAN };
	memcpy(track->role, role, strlen(role) + 1);
	track->def.id = ++tracks->last_id;
	map_find(&tracks->by_identity, identity)->pointer = track;
	struct map_slot *task = map_find(&tracks->by_task, def->task);
	if (task) {
		track->next_of_task = task->pointer;
		task->pointer = track;
	}
	return track;
}

static int16_t cpu_of(uint32_t flags, uint32_t cpu)
{
	return (int16_t)(flags & LANETOP_HAS_CPU ? (int)MIN(cpu, INT16_MAX) : -1);
}

uint32_t tracks_declare(struct tracks *tracks, uint32_t source, const struct lanetop_track *wanted)
{
	struct journal *journal = tracks->journal;
	if (!wanted->kind || wanted->kind > LANETOP_TRACK_INSTANTS || !wanted->name ||
	    (wanted->parent && !find(tracks, source, wanted->parent)) ||
	    (wanted->task && !map_find(&tracks->by_task, wanted->task)))
		return 0;
	struct track_def def = { .kind = wanted->kind,
				 .parent = wanted->parent,
				 .task = wanted->task,
				 .cpu = cpu_of(wanted->flags, wanted->cpu),
				 .source = source,
				 .name = journal_string(journal, wanted->name),
				 .role = journal_string(journal, wanted->role),
				 .unit = journal_string(journal, wanted->unit),
				 .address = track_address_for(wanted) };
	uint64_t identity = hash_bytes(0, &def, sizeof(def));
	struct declared *track = map_pointer(&tracks->by_identity, identity);
	if (track && !(wanted->estimated & ~track->def.estimated))
		return track->def.id;
	if (!track && !(track = add(tracks, &def, wanted->role ? wanted->role : "", identity)))
		return 0;
	track->def.estimated |= wanted->estimated;
	BATCH_ADD(tracks->batch, tracks, track->def);
	return track->def.id;
}

static void add_row(struct tracks *tracks, struct declared *track, struct row row)
{
	track->known = row.state != STATE_NONE;
	if (row.stack)
		row.stack = stack_ids_current(tracks->stack_ids, track->def.source, row.stack);
	BATCH_ADD(tracks->batch, rows, (struct track_row){ track->def.id, 0, row });
}

static void add_hole(struct tracks *tracks, struct declared *track, int64_t time_ns, uint8_t flags)
{
	struct row hole = ROW_HOLE(time_ns);
	hole.flags = flags;
	if (track->known)
		add_row(tracks, track, hole);
}

/* Turns a running total into a rate. If the total falls, it was reset, and the rate is unknown. */
static void add_total(struct tracks *tracks, struct declared *track, struct row row)
{
	double total = row.value;
	int64_t until_ns = row.time_ns;
	if (until_ns == track->last_ns && !isnan(track->total))
		return;
	row.value = (total - track->total) * (double)SECOND / (double)(until_ns - track->last_ns);
	row.time_ns = track->last_ns;
	if (row.value >= 0 && isfinite(row.value))
		add_row(tracks, track, row);
	add_hole(tracks, track, until_ns, 0);
	track->total = total;
}

/* Nested slices are stored flat: each row shows the slice that is innermost from then on. */
static int add_slice(struct tracks *tracks, struct declared *track, uint32_t type, struct row row)
{
	if (type != LANETOP_RECORD_BEGIN && track->open.count)
		track->open.count--;
	if (type != LANETOP_RECORD_END) {
		if (track->open.count == DEEPEST_SLICE || !VEC_PUSH(&track->open, row))
			return -ENOMEM;
		add_row(tracks, track, row);
	} else if (track->open.count) {
		struct row outer = *VEC_LAST(&track->open);
		outer.time_ns = row.time_ns;
		outer.flags = ROW_RESUMED | (outer.flags & ~ROW_RELEASED);
		add_row(tracks, track, outer);
	} else {
		add_hole(tracks, track, row.time_ns, row.flags & ROW_UNFINISHED);
	}
	return 0;
}

static int add_loss(struct tracks *tracks, uint32_t source, const struct lanetop_record *record)
{
	const struct declared *track = find(tracks, source, record->track);
	if ((record->track && !track) ||
	    journal_time(tracks->journal, MAX(record->time_ns, record->until_ns)) >= LATEST_NS ||
	    !(record->value >= 0 && record->value <= MOST_LOST))
		return -EINVAL;
	bool are_samples = track && track->def.kind == LANETOP_TRACK_SAMPLES;
	struct gap gap = { .kind = are_samples ? GAP_LOST_SAMPLES : GAP_LOST_EVENTS,
			   .source = source,
			   .track = record->track,
			   .from_ns = record->time_ns,
			   .to_ns = record->until_ns,
			   .count = (int64_t)record->value };
	journal_gap(tracks->journal, &gap);
	return 0;
}

/* Each of these two annotates the row that was added last. */
static int add_link(struct tracks *tracks, const struct declared *track, const void *theirs)
{
	struct lanetop_link link;
	sized_read(&link, sizeof(link), theirs);
	int64_t time_ns =
		link.time_ns ? journal_time(tracks->journal, link.time_ns) : track->last_ns;
	if (!link.kind || time_ns >= LATEST_NS ||
	    (link.track ? link.tid || !find(tracks, track->def.source, link.track) : link.tid <= 0))
		return -EINVAL;
	return annotation_add(tracks->batch, track->role,
			      &(struct annotation){ ANNOTATION_LINK, link.kind, .time_ns = time_ns,
						    .track = link.track, .tid = link.tid });
}

static int add_argument(struct tracks *tracks, const struct declared *track, const void *theirs)
{
	struct lanetop_argument argument;
	sized_read(&argument, sizeof(argument), theirs);
	struct annotation annotation = { (uint8_t)argument.type, .key = argument.key };
	if (!argument.key || !argument.type)
		return -EINVAL;
	if (argument.type > LANETOP_ARGUMENT_ADDRESS)
		return 0;
	if (argument.type == LANETOP_ARGUMENT_STRING)
		annotation.string = argument.value.string;
	else if (argument.type == LANETOP_ARGUMENT_BOOLEAN)
		annotation.integer = argument.value.integer != 0;
	else /* this also copies the bits of a real or an address */
		annotation.integer = argument.value.integer;
	return annotation_add(tracks->batch, track->role, &annotation);
}

static int add_annotations(struct tracks *tracks, const struct declared *track,
			   const struct lanetop_record *record)
{
	const char *item = (const char *)record->links;
	int first_err = 0;
	for (uint64_t i = 0; i < (uint64_t)record->link_count + record->argument_count; i++) {
		item = i == record->link_count ? (const char *)record->arguments : item;
		if (!item || sized_bytes(item) < SMALLEST_ANNOTATION_BYTES ||
		    record->type == LANETOP_RECORD_COUNTER || record->type == LANETOP_RECORD_END)
			return -EINVAL;
		int err = (i < record->link_count ? add_link : add_argument)(tracks, track, item);
		first_err = first_err ? first_err : err;
		item += sized_bytes(item);
	}
	return first_err;
}

static bool suits_track(const struct declared *track, const struct lanetop_record *record)
{
	static const uint32_t kinds[] = {
		[LANETOP_RECORD_COUNTER] = 1U << LANETOP_TRACK_LEVEL | 1U << LANETOP_TRACK_TOTAL,
		[LANETOP_RECORD_BEGIN] = 1U << LANETOP_TRACK_SLICES,
		[LANETOP_RECORD_END] = 1U << LANETOP_TRACK_SLICES,
		[LANETOP_RECORD_SWITCH] = 1U << LANETOP_TRACK_SLICES,
		[LANETOP_RECORD_SAMPLE] = 1U << LANETOP_TRACK_SAMPLES,
		[LANETOP_RECORD_INSTANT] = 1U << LANETOP_TRACK_INSTANTS,
	};
	return track && kinds[record->type] >> track->def.kind & 1 && record->state < STATE_NONE;
}

int tracks_emit(struct tracks *tracks, uint32_t source, const struct lanetop_record *record)
{
	if (record->type == LANETOP_RECORD_LOST)
		return add_loss(tracks, source, record);
	if (!record->type || record->type > LANETOP_RECORD_LOST)
		return 0;
	struct declared *track = find(tracks, source, record->track);
	int64_t time_ns = journal_time(tracks->journal, record->time_ns);
	if (!suits_track(track, record) || time_ns >= LATEST_NS)
		return -EINVAL;

	bool is_counter = record->type == LANETOP_RECORD_COUNTER;
	bool has_value = is_counter || record->type == LANETOP_RECORD_SAMPLE ||
			 record->flags & LANETOP_HAS_VALUE;
	/* A slice that has just been ended can still be continued. */
	bool continues = record->flags & LANETOP_CONTINUES &&
			 (track->open.count || time_ns == track->last_ns);
	struct row row = { .time_ns = MAX(time_ns, track->last_ns),
			   .value = has_value && isfinite(record->value) ? record->value : NAN,
			   .label = record->label,
			   .stack = record->stack,
			   .tid = record->tid,
			   .cpu = cpu_of(record->flags, record->cpu),
			   .state = (uint8_t)record->state,
			   .flags = (uint8_t)((record->flags & ROW_MARKS) |
					      (continues ? ROW_RESUMED : 0)),
			   .address = record->address };
	int err = 0;
	if (track->def.kind == LANETOP_TRACK_TOTAL)
		add_total(tracks, track, row);
	else if (track->def.kind == LANETOP_TRACK_SLICES)
		err = add_slice(tracks, track, record->type, row);
	else if (is_counter && isnan(row.value))
		add_hole(tracks, track, row.time_ns, 0);
	else
		add_row(tracks, track, row);
	track->last_ns = row.time_ns;
	bool is_annotated = record->link_count || record->argument_count;
	return err || !is_annotated ? err : add_annotations(tracks, track, record);
}

static void suspend(struct tracks *tracks, struct declared *track, int64_t time_ns)
{
	uint8_t flags = track->open.count ? ROW_UNFINISHED : 0;
	track->open.count = 0;
	track->total = NAN;
	if (track->def.kind == LANETOP_TRACK_LEVEL || track->def.kind == LANETOP_TRACK_SLICES)
		add_hole(tracks, track, MAX(journal_time(tracks->journal, time_ns), track->last_ns),
			 flags);
}

void tracks_suspend(struct tracks *tracks, uint32_t source, int64_t time_ns)
{
	MAP_EACH_POINTER(struct declared, track, &tracks->by_id)
		if (track->def.source == source)
			suspend(tracks, track, time_ns);
}

void tracks_add_task(struct tracks *tracks, uint32_t task)
{
	tracks->batch->failed |= !map_insert(&tracks->by_task, task);
}

void tracks_end_task(struct tracks *tracks, uint32_t task, int64_t time_ns)
{
	for (struct declared *track = map_pointer(&tracks->by_task, task), *next; track;
	     track = next) {
		next = track->next_of_task;
		suspend(tracks, track, time_ns);
		map_remove(&tracks->by_id, track->def.id);
		map_remove(&tracks->by_identity, track->identity);
		free_declared(track);
	}
	map_remove(&tracks->by_task, task);
}
