/*
 * What a run has produced since the last batch. Batches are the only way into a store, and a
 * recording is a series of them, so a replay gives the same answers as the live run.
 * Times here, and in the store, are nanoseconds since the run began. Id 0 is always "none".
 */
#ifndef STORE_BATCH_H
#define STORE_BATCH_H

#include <lanetop/plugin.h>
#include <math.h>

#include "base/buffer.h"
#include "base/vec.h"

#define FOREVER INT64_MAX
#define LATEST_NS (INT64_C(1) << 55) /* over a year; sums of such times still fit */

enum state {
	STATE_ACTIVE = LANETOP_STATE_ACTIVE,
	STATE_RUNNING = LANETOP_STATE_RUNNING,
	STATE_RUNNABLE = LANETOP_STATE_RUNNABLE,
	STATE_SLEEPING = LANETOP_STATE_SLEEPING,
	STATE_BLOCKED = LANETOP_STATE_BLOCKED,
	STATE_NONE, /* between slices, or a counter that is not known */
	STATE_COUNT
};

#define ROW_RESUMED 1U   /* no new slice: it goes on, or shows again after an inner one */
#define ROW_TRUNCATED 2U /* the stack is cut; set by the store */
#define ROW_ANNOTATED 4U /* the row has packed annotations; the store sets this flag */
#define ROW_BORROWED LANETOP_BORROWED
#define ROW_RELEASED LANETOP_RELEASED
#define ROW_DEADLOCKED LANETOP_DEADLOCKED
#define ROW_LATE_LABEL LANETOP_LATE_LABEL
#define ROW_MARKS (ROW_BORROWED | ROW_RELEASED | ROW_DEADLOCKED | ROW_LATE_LABEL)

/*
 * On a sample or instant track a row is a point. On a counter or slice track it is a step,
 * which lasts until the next row.
 */
struct row {
	int64_t time_ns;
	double value; /* NaN if it has none */
	uint32_t label;
	uint32_t stack;
	int32_t tid;
	int16_t cpu; /* -1 if it has none */
	uint8_t state;
	uint8_t flags;
	uint64_t address;
};

/* A step which says that nothing is known from this time on. */
#define ROW_HOLE(time) ((struct row){ time, NAN, .cpu = -1, .state = STATE_NONE })

struct track_row {
	uint32_t track;
	uint32_t annotations; /* where the entries of its packed list start in the batch, or 0 */
	struct row row;
};

/*
 * A row's annotations are kept as a packed list: this size, and then that many bytes of entries.
 * The list is the same in a batch, in a recording and in the store. See annotation.h.
 */
typedef uint16_t list_size;

/* Returns the size of a packed list, including its size prefix. */
static inline size_t packed_list_bytes(const void *list)
{
	list_size entry_bytes;
	memcpy(&entry_bytes, list, sizeof(entry_bytes));
	return sizeof(entry_bytes) + entry_bytes;
}

struct string_def {
	uint32_t id;
	uint32_t at; /* into the batch's text */
};

struct module_def {
	uint32_t id;
	uint32_t path, build_id; /* strings */
	uint64_t bias; /* from an offset to a link-time address; all ones if there is no one such
			  number */
};

struct location_def {
	uint32_t id;
	uint32_t module;
	uint64_t offset; /* in the file; an address where there is no file */
};

/* Names come after their locations. The last one wins. */
struct name_def {
	uint32_t location;
	uint32_t name;
};

/* A frame in the prefix tree of stacks. One with no location stands for "[truncated]". */
struct node_def {
	uint32_t id;
	uint32_t parent; /* always smaller than id */
	uint32_t location;
};

/* A thread, or with tid 0 a process. Defined again whenever it changes. */
struct task_def {
	uint32_t id;
	uint32_t process;
	int32_t pid, tid;
	int64_t start_ns, end_ns;
	char name[64];
	int64_t exec_ns; /* when it began to run this program; 0 if it has had no other */
};

struct track_def {
	uint32_t id;
	uint32_t kind; /* a TOTAL track holds the rate per second */
	uint32_t parent;
	uint32_t task;
	int32_t cpu;
	uint32_t estimated;
	uint32_t source, name, role, unit; /* strings; the source is the plugin's name */
	uint64_t address;
};

enum gap_kind {
	GAP_LOST_SAMPLES,
	GAP_LOST_EVENTS,
	GAP_NOT_COLLECTED,
	GAP_DAMAGED,
	GAP_KIND_COUNT
};

#define LONGEST_STRING_BYTES (256 * KIB) /* a longer one is cut, and ends in "..." */
#define MOST_LOST (INT64_C(1) << 40)     /* in one gap */

/* Covers one track, or else all of a source's, or else all. Defined again when it ends. */
struct gap {
	uint32_t id;
	uint32_t kind;
	uint32_t source, track;
	int64_t from_ns, to_ns;
	int64_t count;
};

struct note {
	uint32_t role, text; /* strings */
};

struct fact {
	uint32_t key, value; /* strings */
};

/* Later rows use no stack from before this node and location, save any that a plugin kept. */
struct epoch {
	uint32_t first_node, first_location;
};

struct batch {
	int64_t begin_ns; /* if not 0, nothing earlier is known */
	int64_t end_ns;   /* the run is complete up to here */
	struct buffer text;
	struct buffer annotations; /* the packed lists of the rows */
	VEC(struct string_def) strings;
	VEC(struct module_def) modules;
	VEC(struct location_def) locations;
	VEC(struct name_def) names;
	VEC(struct node_def) nodes;
	VEC(struct task_def) tasks;
	VEC(struct track_def) tracks;
	VEC(struct track_row) rows;
	VEC(struct gap) gaps;
	VEC(struct note) notes;
	VEC(struct fact) facts;
	VEC(struct epoch) epochs;
	bool failed; /* memory ran out, and something is missing */
};

#define BATCH_LISTS(X) \
	X(strings)     \
	X(modules)     \
	X(locations)   \
	X(names) X(nodes) X(tasks) X(tracks) X(rows) X(gaps) X(notes) X(facts) X(epochs)

#define BATCH_ADD(batch, list, ...) \
	((void)((batch)->failed |= !VEC_PUSH(&(batch)->list, __VA_ARGS__)))

/* Returns the packed list at a row's `annotations`, or NULL if the row has none. */
static inline const char *batch_annotations(const struct batch *batch, uint32_t at)
{
	return at ? batch->annotations.data + at - sizeof(list_size) : NULL;
}

/* Adds a row, with a copy of a packed list of annotations unless that is NULL. */
void batch_add_row(struct batch *batch, uint32_t track, const struct row *row, const char *list);
void batch_add_string(struct batch *batch, uint32_t id, const char *text);
/* Makes one batch of two. */
void batch_append(struct batch *batch, const struct batch *later);
size_t batch_bytes(const struct batch *batch);
/* Empties the batch, and keeps its memory for the next. */
void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);

#endif
