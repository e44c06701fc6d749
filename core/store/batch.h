/*
 * A batch holds what a run has produced since the previous batch. Batches are the only way into a
 * store, and a recording is a series of batches. So a replay gives the same answers as the live
 * run.
 *
 * Times here and in the store are nanoseconds since the run began. Id 0 always means "none".
 */
#pragma once

#include <lanetop/plugin.h>

#include "base/buffer.h"
#include "base/vec.h"

#define FOREVER INT64_MAX
#define LATEST_NS (INT64_C(1) << 55) /* over a year; sums of such times cannot overflow */

enum state {
	STATE_ACTIVE = LANETOP_STATE_ACTIVE,
	STATE_RUNNING = LANETOP_STATE_RUNNING,
	STATE_RUNNABLE = LANETOP_STATE_RUNNABLE,
	STATE_SLEEPING = LANETOP_STATE_SLEEPING,
	STATE_BLOCKED = LANETOP_STATE_BLOCKED,
	STATE_NONE, /* between slices, or while a counter's value is not known */
	STATE_COUNT
};

#define ROW_RESUMED 1U   /* the row continues a slice, or shows it again after an inner slice */
#define ROW_TRUNCATED 2U /* the stack is incomplete; the store sets this flag */
#define ROW_ANNOTATED 4U /* the row has packed annotations; the store sets this flag */
#define ROW_BORROWED LANETOP_BORROWED
#define ROW_RELEASED LANETOP_RELEASED
#define ROW_DEADLOCKED LANETOP_DEADLOCKED
#define ROW_LATE_LABEL LANETOP_LATE_LABEL
#define ROW_UNFINISHED LANETOP_UNFINISHED /* on a hole: the slice before it was cut short */
#define ROW_MARKS (ROW_BORROWED | ROW_RELEASED | ROW_DEADLOCKED | ROW_LATE_LABEL | ROW_UNFINISHED)

/*
 * On a track of samples or instants, a row is a point in time. On a track of counters or slices, a
 * row is a step, which lasts until the track's next row. Rows are numerous, so this struct must
 * stay small.
 */
struct row {
	int64_t time_ns;
	double value; /* NaN if the row has no value */
	uint32_t label;
	uint32_t stack;
	int32_t tid;
	int16_t cpu; /* -1 if the row has no CPU */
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
	uint32_t at; /* where the string starts in the batch's text */
};

struct module_def {
	uint32_t id;
	uint32_t path, build_id; /* string ids */
	/*
	 * Add this to an offset to get a link-time address; all bits are set if no single number
	 * does that.
	 */
	uint64_t bias;
	uint32_t role; /* an enum module_role */
};

struct location_def {
	uint32_t id;
	uint32_t module;
	uint64_t offset; /* the offset in the module's file, or an address if there is no file */
};

/* A location's name arrives after the location itself, and replaces any earlier name. */
struct name_def {
	uint32_t location;
	uint32_t name;
};

/* A stack frame in the prefix tree of all stacks. A node with no location means "[truncated]". */
struct node_def {
	uint32_t id;
	uint32_t parent; /* always smaller than id */
	uint32_t location;
};

/* A thread, or a process if tid is 0. A task is defined again whenever it changes. */
struct task_def {
	uint32_t id;
	uint32_t process;
	int32_t pid, tid;
	int64_t start_ns, end_ns;
	char name[64];
	int64_t exec_ns; /* when the task began to run this program; 0 if it has run no other */
};

struct track_def {
	uint32_t id;
	uint32_t kind; /* the rows of a TOTAL track hold the rate per second */
	uint32_t parent;
	uint32_t task;
	int32_t cpu;
	uint32_t estimated;
	uint32_t source, name, role, unit; /* string ids; the source is the plugin's name */
	uint64_t address;
};

enum gap_kind {
	GAP_LOST_SAMPLES,
	GAP_LOST_EVENTS,
	GAP_NOT_COLLECTED,
	GAP_DAMAGED,
	GAP_KIND_COUNT
};

#define LONGEST_STRING_BYTES (256 * KIB) /* a longer string is cut, and ends in "..." */
#define MOST_LOST (INT64_C(1) << 40)     /* the most records that one gap can count */

/*
 * A time for which data are missing. A gap covers its track; or if it has none, all tracks of its
 * source; or if it has no source either, all tracks. An open gap is defined again when it ends.
 */
struct gap {
	uint32_t id;
	uint32_t kind;
	uint32_t source, track;
	int64_t from_ns, to_ns;
	int64_t count;
};

struct note {
	uint32_t role, text; /* string ids */
};

struct fact {
	uint32_t key, value; /* string ids */
};

/* The start of an epoch: new stacks use only this node and location, and later ones. */
struct epoch {
	uint32_t first_node, first_location;
};

struct batch {
	int64_t begin_ns; /* nothing is known of the time before this, back to the previous batch */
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
/* Appends a later batch to `batch`. */
void batch_append(struct batch *batch, const struct batch *later);
size_t batch_bytes(const struct batch *batch);
/* Empties the batch, but keeps its memory and its times for the next use. */
void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);
