#include "marks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_NAMES 10000
#define MOST_COUNTERS 256 /* of one process */
#define MOST_COUNTERS_IN_ALL 16384

struct known {
	struct entry entry;
	uint32_t id;
};

static struct known *remember(struct table *table, uint64_t key, uint32_t id)
{
	struct known *known = malloc(sizeof(*known));
	if (known) {
		table_add(table, &known->entry, key);
		known->id = id;
	}
	return known;
}

static uint32_t label_of(struct marks *marks, const char *name)
{
	const struct lanetop_host *host = marks->host;
	uint64_t key = mix_text(name);
	const struct known *known = table_find(&marks->names, key);
	if (!known && marks->names.count < MOST_NAMES)
		known = remember(&marks->names, key,
				 host->intern(host, *name ? name : "[no name]"));
	return known ? known->id : host->intern(host, "[too many names]");
}

static uint32_t declare(const struct marks *marks, struct lanetop_track track)
{
	track.size = sizeof(track);
	track.role = LANETOP_ROLE_MARKER;
	return marks->host->track(marks->host, &track);
}

static void emit(const struct marks *marks, const struct mark *mark, uint32_t type, uint32_t track,
		 uint32_t label)
{
	struct lanetop_record record = { sizeof(record), type,
					 mark->time_ns,  mark->value,
					 track,          isnan(mark->value) ? 0 : LANETOP_HAS_VALUE,
					 .label = label };
	marks->host->emit(marks->host, &record, 1);
}

static void add_instant(struct marks *marks, const struct mark *mark, uint32_t label)
{
	struct nest *nest = &mark->thread->nests[mark->source];
	if (!nest->instant_track)
		nest->instant_track =
			declare(marks, (struct lanetop_track){ .kind = LANETOP_TRACK_INSTANTS,
							       .name = mark->source == FROM_ATRACE
									       ? "atrace instants"
									       : "Instants",
							       .task = mark->thread->member.task });
	emit(marks, mark, LANETOP_RECORD_INSTANT, nest->instant_track, label);
}

void marks_instant(struct marks *marks, const struct mark *mark)
{
	add_instant(marks, mark, label_of(marks, mark->name));
}

void marks_fault(struct marks *marks, const struct mark *mark, const char *fault)
{
	add_instant(marks, mark, marks->host->intern(marks->host, fault));
	marks->host->note(
		marks->host, LANETOP_ROLE_MARKER,
		"Some markers are faulty, or pass a limit; the names in brackets count them.");
}

void marks_begin(struct marks *marks, const struct mark *mark)
{
	struct nest *nest = &mark->thread->nests[mark->source];
	uint64_t depth = nest->depth++;
	if (depth >= DEEPEST) {
		marks_fault(marks, mark, "[nested too deeply]");
		return;
	}
	if (!nest->tracks[depth]) {
		char name[16];
		snprintf(name, sizeof(name), "nested %d", (int)depth);
		nest->tracks[depth] =
			declare(marks, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
							       .name = depth ? name
								       : mark->source == FROM_ATRACE
									       ? "atrace"
									       : "Markers",
							       .parent = nest->tracks[0],
							       .task = mark->thread->member.task,
							       .address = depth });
	}
	emit(marks, mark, LANETOP_RECORD_SWITCH, nest->tracks[depth], label_of(marks, mark->name));
}

void marks_end(struct marks *marks, const struct mark *mark)
{
	struct nest *nest = &mark->thread->nests[mark->source];
	if (!nest->depth)
		marks_fault(marks, mark, "[end without begin]");
	else if (--nest->depth < DEEPEST)
		emit(marks, mark, LANETOP_RECORD_END, nest->tracks[nest->depth], 0);
}

void marks_close_all(struct marks *marks, const struct mark *mark, const char *fault)
{
	struct nest *nest = &mark->thread->nests[mark->source];
	for (nest->depth = nest->depth < DEEPEST ? nest->depth : DEEPEST; nest->depth;) {
		marks_end(marks, mark);
		if (fault)
			marks_fault(marks, mark, fault);
	}
}

static struct process *process_of(const struct mark *mark)
{
	return (struct process *)mark->thread->member.process;
}

void marks_count(struct marks *marks, const struct mark *mark)
{
	struct process *process = process_of(mark);
	uint64_t key = mix(mix_text(mark->name), process->member.task);
	const struct known *counter = table_find(&marks->counters, key);
	if (!counter && process->counters < MOST_COUNTERS &&
	    marks->counters.count < MOST_COUNTERS_IN_ALL) {
		uint32_t group = marks->host->track(
			marks->host,
			&(struct lanetop_track){ sizeof(struct lanetop_track), LANETOP_TRACK_GROUP,
						 "Own counters", .task = process->member.task });
		process->counters++;
		counter = remember(
			&marks->counters, key,
			declare(marks, (struct lanetop_track){ .kind = LANETOP_TRACK_LEVEL,
							       .name = *mark->name ? mark->name
										   : "[no name]",
							       .parent = group,
							       .task = process->member.task }));
	}
	if (counter)
		emit(marks, mark, LANETOP_RECORD_COUNTER, counter->id, 0);
	else
		marks_fault(marks, mark, "[too many counters]");
}

/* Gives the lane that has one key another; false if there is none. */
static bool change_async(struct marks *marks, const struct mark *mark, uint64_t from_key,
			 uint64_t to_key)
{
	struct process *process = process_of(mark);
	for (size_t i = 0; i < MOST_ASYNC; i++) {
		if (process->async_keys[i] != from_key)
			continue;
		char name[16];
		snprintf(name, sizeof(name), "Async %zu", i + 1);
		process->async_keys[i] = to_key;
		emit(marks, mark, to_key ? LANETOP_RECORD_SWITCH : LANETOP_RECORD_END,
		     declare(marks, (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
							    .name = name,
							    .task = process->member.task }),
		     to_key ? label_of(marks, mark->name) : 0);
		return true;
	}
	return false;
}

void marks_start(struct marks *marks, const struct mark *mark, uint64_t key)
{
	if (!change_async(marks, mark, 0, key | 1))
		marks_fault(marks, mark, "[too many at once]");
}

void marks_finish(struct marks *marks, const struct mark *mark, uint64_t key)
{
	if (!change_async(marks, mark, key | 1, 0))
		marks_fault(marks, mark, "[end without begin]");
}

void marks_free(struct marks *marks)
{
	TABLE_EACH(known, name, &marks->names)
		free(name);
	TABLE_EACH(known, counter, &marks->counters)
		free(counter);
}
