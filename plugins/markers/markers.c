/* The slices, instants and counters that a program names itself: by our header, or by atrace. */
#include <lanetop/android.h>
#include <math.h>
#include <stdio.h>

#include "common/atrace.h"
#include "common/channel.h"
#include "common/clocks.h"
#include "marks.h"

#define PERIOD_NS (10 * MS)
/* A process's descriptors are searched ever more rarely, and only a few processes' at a time. */
#define FIRST_SEARCH_NS (100 * MS)
#define MOST_DOUBLINGS 5
#define MOST_SEARCHES 8

enum {
	ATRACE_ON_ANDROID,
	ATRACE_ALWAYS,
	ATRACE_NEVER
};

struct markers {
	struct marks marks;
	struct task_table tasks;
	struct channel *channel;
	struct lanetop_perf_field text;
	bool wants_atrace;
};

/* Of one process, or with NULL of all. */
static void end_slices(struct markers *markers, const struct member *process, enum source source,
		       int64_t time_ns)
{
	TABLE_EACH(member, thread, &markers->tasks.threads)
		if (!process || thread->process == process)
			marks_close_all(
				&markers->marks,
				&(struct mark){ (struct thread *)thread, source, time_ns, "", NAN },
				NULL);
}

static bool take_loss(struct markers *markers, const struct lanetop_slot *message, int64_t until_ns)
{
	const struct lanetop_host *host = markers->marks.host;
	const struct member *process =
		table_find(&markers->tasks.processes, (uint32_t)message->tid);
	if (!process)
		return false;
	end_slices(markers, process, FROM_HEADER, message->time_ns);
	host->emit(host,
		   &(struct lanetop_record){ sizeof(struct lanetop_record), LANETOP_RECORD_LOST,
					     message->time_ns, message->value,
					     .until_ns = until_ns },
		   1);
	return true;
}

static bool on_message(void *user, const struct lanetop_slot *message, int64_t until_ns)
{
	struct markers *markers = user;
	struct marks *marks = &markers->marks;
	struct mark mark = { table_find(&markers->tasks.threads, (uint32_t)message->tid),
			     FROM_HEADER, message->time_ns, message->name,
			     message->type == LANETOP_MARK_COUNTER ? message->value : NAN };
	if (message->type == CHANNEL_LOST)
		return take_loss(markers, message, until_ns);
	if (!mark.thread)
		return false;
	if (message->is_cut)
		marks_fault(marks, &mark, "[name cut short]");
	if (message->type == LANETOP_MARK_BEGIN)
		marks_begin(marks, &mark);
	else if (message->type == LANETOP_MARK_END)
		marks_end(marks, &mark);
	else if (message->type == LANETOP_MARK_INSTANT)
		marks_instant(marks, &mark);
	else if (message->type == LANETOP_MARK_COUNTER)
		marks_count(marks, &mark);
	else
		marks_fault(marks, &mark, "[malformed]");
	return true;
}

static void on_atrace(void *user, const struct lanetop_perf_record *record)
{
	struct markers *markers = user;
	struct marks *marks = &markers->marks;
	struct atrace_line line;
	struct mark mark = { table_find(&markers->tasks.threads, (uint32_t)record->tid),
			     FROM_ATRACE, record->time_ns, line.name, NAN };
	if (record->type == LANETOP_PERF_BLIND)
		end_slices(markers, NULL, FROM_ATRACE, record->time_ns);
	if (record->type != LANETOP_PERF_SAMPLE || !mark.thread)
		return;
	atrace_parse(record, &markers->text, &line);
	mark.value = line.value;
	if (line.is_cut)
		marks_fault(marks, &mark, "[name cut short]");
	if (line.kind == ATRACE_BEGIN)
		marks_begin(marks, &mark);
	else if (line.kind == ATRACE_END)
		marks_end(marks, &mark);
	else if (line.kind == ATRACE_INSTANT)
		marks_instant(marks, &mark);
	else if (line.kind == ATRACE_COUNTER)
		marks_count(marks, &mark);
	else if (line.kind == ATRACE_START)
		marks_start(marks, &mark, line.key);
	else if (line.kind == ATRACE_FINISH)
		marks_finish(marks, &mark, line.key);
	else
		marks_fault(marks, &mark, "[malformed]");
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct markers *markers = user;
	struct thread *thread = table_find(&markers->tasks.threads, (uint32_t)event->tid);
	if (thread && event->type == LANETOP_TASK_END) {
		channel_read(markers->channel);
		for (enum source source = 0; source < SOURCES; source++)
			marks_close_all(&markers->marks,
					&(struct mark){ thread, source, event->time_ns, "", NAN },
					"[begin without end]");
	}
	task_table_follow(&markers->tasks, event);
}

static void markers_close(void *state)
{
	struct markers *markers = state;
	channel_free(markers->channel);
	task_table_free(&markers->tasks);
	marks_free(&markers->marks);
	free(markers);
}

static int32_t markers_open(const struct lanetop_host *host, void **state)
{
	struct markers *markers = calloc(1, sizeof(*markers));
	if (!markers ||
	    !(markers->channel = channel_new(host, LANETOP_MARKERS_NAME, on_message, markers))) {
		free(markers);
		return -ENOMEM;
	}
	markers->marks.host = host;
	markers->tasks.thread_bytes = sizeof(struct thread);
	markers->tasks.process_bytes = sizeof(struct process);
	int64_t choice = host->option_number(host, "atrace");
	const char *refusal;
	markers->wants_atrace =
		choice == ATRACE_ALWAYS ||
		(choice == ATRACE_ON_ANDROID && host->extension(host, LANETOP_EXTENSION_ANDROID));
	if (markers->wants_atrace &&
	    atrace_open(host, on_atrace, markers, &markers->text, &refusal) != 0) {
		char note[1024];
		snprintf(note, sizeof(note), "What is written to trace_marker is not seen: %s.",
			 refusal);
		host->note(host, LANETOP_ROLE_MARKER, note);
	}
	/* A track with no thread says that markers are followed, even if none comes. */
	host->track(host,
		    &(struct lanetop_track){ sizeof(struct lanetop_track), LANETOP_TRACK_SLICES,
					     "markers", .role = LANETOP_ROLE_MARKER });
	const struct lanetop_tasks *tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	tasks->watch(host, on_task, markers);
	host->set_period(host, PERIOD_NS);
	*state = markers;
	return 0;
}

static int32_t markers_collect(void *state, int64_t now_ns)
{
	struct markers *markers = state;
	const struct lanetop_host *host = markers->marks.host;
	int searches = 0;
	TABLE_EACH(member, member, &markers->tasks.processes) {
		struct process *process = (struct process *)member;
		if (now_ns - process->searched_ns < FIRST_SEARCH_NS << process->searches ||
		    searches++ >= MOST_SEARCHES)
			continue;
		process->searched_ns = now_ns;
		process->searches += process->searches < MOST_DOUBLINGS;
		if (channel_search(markers->channel, member->id) && !markers->wants_atrace)
			host->note(
				host, LANETOP_ROLE_MARKER,
				"The program writes to trace_marker; to see that, let lanetop "
				"borrow the kernel's trace buffer with --set markers.atrace=yes.");
	}
	channel_read(markers->channel);
	return 0;
}

static void markers_control(void *state, uint32_t command, int64_t time_ns)
{
	struct markers *markers = state;
	if (command != LANETOP_CONTROL_RESUME && command != LANETOP_CONTROL_PAUSE)
		return;
	channel_turn(markers->channel, command == LANETOP_CONTROL_RESUME);
	for (enum source source = 0; source < SOURCES; source++)
		end_slices(markers, NULL, source, time_ns);
	TABLE_EACH(member, process, &markers->tasks.processes)
		memset(((struct process *)process)->async_keys, 0, sizeof(uint64_t[MOST_ASYNC]));
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_CHOICE, "atrace", "android",
	  "When to read trace_marker, for which the kernel's trace buffer is borrowed", 0, 0,
	  "android|yes|no" },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "markers",
	.description = "Slices, instants and counters that the program names itself",
	.options = options,
	.open = markers_open,
	.collect = markers_collect,
	.close = markers_close,
	.control = markers_control,
};
