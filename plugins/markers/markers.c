/*
 * The markers plugin records the slices, instants and counters that a program names itself, either
 * with lanetop/markers.h or with Android's atrace.
 */

#include "base/system.h"
#include "common/channel.h"
#include "common/host.h"
#include "marks.h"

#define PERIOD_NS (10 * MS)
/*
 * A process's descriptors are searched for a ring at intervals that double each time. Each call of
 * `collect` searches only a few processes.
 */
#define FIRST_SEARCH_NS (100 * MS)
#define MOST_DOUBLINGS 5
#define MOST_SEARCHES 8

/* The choices of the option "atrace". */
enum {
	ATRACE_ON_PHONE,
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

/* Ends the open slices of one process, or of all processes if `process` is NULL. */
static void end_slices(struct markers *markers, const struct process *process, enum source source,
		       int64_t time_ns)
{
	MAP_EACH_POINTER(struct thread, thread, &markers->tasks.threads)
		if (!process || thread->task.process == process)
			marks_close_all(&markers->marks, thread, source, time_ns, NULL);
}

static bool take_loss(struct markers *markers, const struct lanetop_slot *message, int64_t until_ns)
{
	const struct process *process = task_table_process(&markers->tasks, message->tid);
	if (!process)
		return false;
	end_slices(markers, process, FROM_HEADER, message->time_ns);
	EMIT_RECORD(markers->marks.host, LANETOP_RECORD_LOST, 0, message->time_ns,
		    .value = message->value, .until_ns = until_ns);
	return true;
}

static bool on_message(void *user, const struct lanetop_slot *message, int64_t until_ns)
{
	static const enum atrace_kind kinds[] = { [LANETOP_MARK_BEGIN] = ATRACE_BEGIN,
						  [LANETOP_MARK_END] = ATRACE_END,
						  [LANETOP_MARK_INSTANT] = ATRACE_INSTANT,
						  [LANETOP_MARK_COUNTER] = ATRACE_COUNTER };
	struct markers *markers = user;
	if (message->type == CHANNEL_LOST)
		return take_loss(markers, message, until_ns);
	struct thread *thread = task_table_thread(&markers->tasks, message->tid);
	enum atrace_kind kind =
		message->type < COUNT_OF(kinds) ? kinds[message->type] : ATRACE_MALFORMED;
	double value = kind == ATRACE_COUNTER ? message->value : NAN;
	if (thread)
		marks_add(&markers->marks,
			  &(struct mark){ thread, FROM_HEADER, message->time_ns, message->name,
					  value, kind, 0, message->is_cut });
	return thread != NULL;
}

static void on_atrace(void *user, const struct lanetop_perf_record *record)
{
	struct markers *markers = user;
	struct thread *thread = task_table_thread(&markers->tasks, record->tid);
	if (record->type == LANETOP_PERF_BLIND)
		end_slices(markers, NULL, FROM_ATRACE, record->time_ns);
	if (record->type != LANETOP_PERF_SAMPLE || !thread)
		return;
	struct atrace_line line;
	atrace_parse(record, &markers->text, &line);
	marks_add(&markers->marks, &(struct mark){ thread, FROM_ATRACE, record->time_ns, line.name,
						   line.value, line.kind, line.key, line.is_cut });
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct markers *markers = user;
	struct thread *thread = task_table_thread(&markers->tasks, event->tid);
	if (thread && event->type == LANETOP_TASK_END) {
		channel_read(markers->channel);
		for (enum source source = 0; source < SOURCES; source++)
			marks_close_all(&markers->marks, thread, source, event->time_ns,
					"[begin without end]");
	}
	task_table_update(&markers->tasks, event);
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
	struct markers *markers = NEW(struct markers, .marks.host = host);
	if (!markers ||
	    !(markers->channel = channel_new(host, LANETOP_MARKERS_NAME, on_message, markers))) {
		free(markers);
		return -ENOMEM;
	}
	channel_offer(markers->channel);
	markers->tasks = TASK_TABLE(struct thread, struct process);
	int64_t choice = host->option_number(host, "atrace");
	const char *refusal;
	markers->wants_atrace =
		choice == ATRACE_ALWAYS || (choice == ATRACE_ON_PHONE && system_is_phone());
	if (markers->wants_atrace &&
	    atrace_open(host, on_atrace, markers, &markers->text, &refusal) != 0)
		host_note(host, LANETOP_ROLE_MARKER,
			  "What is written to trace_marker is not seen: %s.", refusal);
	/*
	 * A track without a thread tells the views that markers are recorded, even if none occurs.
	 */
	DECLARE_TRACK(host, LANETOP_TRACK_SLICES, "markers", .role = LANETOP_ROLE_MARKER);
	host_watch_tasks(host, on_task, markers);
	host->set_period(host, PERIOD_NS);
	*state = markers;
	return 0;
}

static int32_t markers_collect(void *state, int64_t now_ns)
{
	struct markers *markers = state;
	const struct lanetop_host *host = markers->marks.host;
	/* New processes have a budget of their own, so that many old ones cannot crowd them out. */
	int new_searches = 0;
	int old_searches = 0;
	MAP_EACH_POINTER(struct process, process, &markers->tasks.processes) {
		int *searches = process->searches < MOST_DOUBLINGS ? &new_searches : &old_searches;
		if (now_ns - process->searched_ns < FIRST_SEARCH_NS << process->searches ||
		    (*searches)++ >= MOST_SEARCHES)
			continue;
		process->searched_ns = now_ns;
		process->searches += process->searches < MOST_DOUBLINGS;
		if (channel_search(markers->channel, process->task.tid) && !markers->wants_atrace)
			host_note(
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
	channel_set_on(markers->channel, command == LANETOP_CONTROL_RESUME);
	for (enum source source = 0; source < SOURCES; source++)
		end_slices(markers, NULL, source, time_ns);
	MAP_EACH_POINTER(struct process, process, &markers->tasks.processes)
		memset(process->async_keys, 0, sizeof(process->async_keys));
}

static const struct lanetop_option options[] = {
	CHOICE_OPTION("atrace", "android", "android|yes|no",
		      "When to read trace_marker, which borrows the kernel's trace buffer"),
	{ 0 },
};

DEFINE_PLUGIN("markers", "Slices, instants and counters that the program names itself",
	      .options = options, .open = markers_open, .collect = markers_collect,
	      .close = markers_close, .control = markers_control);
