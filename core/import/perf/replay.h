/* What the files behind import.h share: the run that a perf.data's records are played into. */
#ifndef IMPORT_PERF_REPLAY_H
#define IMPORT_PERF_REPLAY_H

#include "import/perf/perf_file.h"
#include "ingest/task_updates.h"

/* A record of the kernel's, waiting for its turn. */
struct timed_record {
	struct record_origin origin;
	uint64_t number; /* in the file */
	bool follows_damage;
	const struct file_event *event;
	struct perf_event_header *header;
};

/* What is known of a thread's state. */
struct activity {
	uint32_t track, wait_track;
	uint32_t state; /* 0 if it is not known */
	int32_t cpu;
	int64_t since_ns;
	/* From the tracepoint that comes just before its switch. */
	uint32_t next_state, stack;
	int64_t stack_ns;
	int32_t priority; /* or 0 */
	int64_t exit_ns, seen_ns;
};

struct replay {
	struct perf_file file;
	struct finder finder;
	struct journal journal;
	struct tracks tracks;
	struct stacks *stacks;
	struct target *target;
	uint32_t source;
	const struct arch *arch; /* or NULL */
	bool has_begun;
	uint64_t played;
	int64_t now_ns;
	struct map heard_ns; /* by CPU: its last record */

	/* tasks.c */
	struct map activities; /* by the thread's id */
	VEC(uint32_t) exiting;

	/* code.c */
	struct map modules;
	bool is_from_here, knows_kernel;
	char kernel_mark[64]; /* a symbol of the kernel's, and where it was */
	uint64_t kernel_mark_address;

	/* samples.c */
	struct map sample_tracks, counts;
	int64_t taskless;

	/* states.c */
	bool has_switch_records, has_switch_tracepoint, has_wake_ups;
	bool follows_states, ids_agree, ids_differ;
	struct map cpu_tracks;
};

/* Open `file` first. Close it in every case. */
int replay_open(struct replay *replay, struct store *store, const struct symbol_paths *paths);
void replay_close(struct replay *replay);
/* False if it is damaged. */
bool replay_record(struct replay *replay, const struct timed_record *record);
/* Afterwards the store has all, names included. */
void replay_finish(struct replay *replay);
void replay_note(struct replay *replay, const char *role, const char *format, ...) PRINTF_LIKE(3);
uint32_t replay_declare(struct replay *replay, struct lanetop_track track);

/* tasks.c */
void tasks_listen(void *user, const struct target_event *event);
/* Adds it if it is new. NULL for an idle CPU, and for a thread that has no id. */
struct thread *tasks_thread(struct replay *replay, int32_t pid, int32_t tid);
/* FORK, COMM and EXIT. */
void tasks_apply(struct replay *replay, const struct timed_record *record);
/* Ends the threads that exited before a time. */
void tasks_reap(struct replay *replay, int64_t before_ns);

/* code.c */
void code_map(struct replay *replay, const struct perf_event_header *header);
/* Call before the first frame in the kernel. */
void code_find_kernel(struct replay *replay);

/* samples.c */
void samples_declare(struct replay *replay);
/* False if it is damaged. */
bool samples_add(struct replay *replay, const struct timed_record *record);

/* states.c */
void states_begin(struct replay *replay);
void states_on_task(struct replay *replay, const struct target_event *event);
void states_on_switch(struct replay *replay, const struct timed_record *record);
void states_on_sample(struct replay *replay, const struct timed_record *record,
		      struct thread *thread, const struct sample *sample, uint32_t stack);
/* Records are missing, so no state is known from then until now. */
void states_forget(struct replay *replay, int64_t from_ns);

static inline struct activity *activity_of(const struct replay *replay, const struct thread *thread)
{
	return thread ? map_pointer(&replay->activities, thread->id) : NULL;
}

/* -1 if the file does not say. */
static inline int32_t record_cpu(const struct timed_record *record)
{
	return record->event->attr.sample_type & PERF_SAMPLE_CPU && record->origin.cpu < INT16_MAX
		       ? (int32_t)record->origin.cpu
		       : -1;
}

static inline struct bytes record_body(const struct perf_event_header *header)
{
	return (struct bytes){ (const char *)(header + 1), header->size - sizeof(*header), false };
}

#endif
