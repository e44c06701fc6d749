/* Runs the locks plugin against a mock host, to check how it holds on to stack ids. */
#include <dlfcn.h>
#include <errno.h>
#include <lanetop/perf.h>
#include <lanetop/stacks.h>
#include <lanetop/tasks.h>
#include <sys/syscall.h>

#include "base/process/home.h"
#include "tests/unit/unit.h"

#define TID INT32_MAX /* no real thread has this id, so the plugin's poller finds nothing */
#define STACKS 8

static struct {
	struct lanetop_perf_request switches, stacks;
	void (*on_task)(void *user, const struct lanetop_task_event *event);
	uint32_t task; /* the one thread that there is at a time */
	void *task_user, *task_data;
	int keeps[STACKS];    /* how often each stack id is being kept */
	uint32_t valid_stack; /* the id that is valid in the current callback without a keep */
	struct lanetop_record wait; /* the last record that began a wait */
	int waits;
} mock;

static uint32_t intern(const struct lanetop_host *host, const char *text)
{
	(void)host, (void)text;
	return 1;
}

static uint32_t track(const struct lanetop_host *host, const struct lanetop_track *wanted)
{
	(void)host, (void)wanted;
	return 1;
}

static void assert_valid(uint32_t stack)
{
	assert_true(!stack || stack == mock.valid_stack || mock.keeps[stack] > 0);
}

static int32_t emit(const struct lanetop_host *host, const struct lanetop_record *record,
		    uint32_t count)
{
	(void)host, (void)count;
	assert_valid(record->stack);
	if (record->type == LANETOP_RECORD_SWITCH)
		mock.wait = *record;
	mock.waits += record->type == LANETOP_RECORD_SWITCH;
	return 0;
}

static void set_period(const struct lanetop_host *host, int64_t period_ns)
{
	(void)host, (void)period_ns;
}

/* Every option is 1. That makes the source "switches", which needs no tracepoint fields. */
static int64_t option_number(const struct lanetop_host *host, const char *name)
{
	(void)host, (void)name;
	return 1;
}

static void note(const struct lanetop_host *host, const char *role, const char *text)
{
	(void)host, (void)role, (void)text;
}

static int32_t open_event(const struct lanetop_host *host,
			  const struct lanetop_perf_request *request,
			  struct lanetop_perf_result *result)
{
	(void)host;
	*(request->stack ? &mock.stacks : &mock.switches) = *request;
	result->event = 1;
	return 0;
}

static void watch_tasks(const struct lanetop_host *host,
			void (*callback)(void *, const struct lanetop_task_event *), void *user)
{
	(void)host;
	mock.on_task = callback;
	mock.task_user = user;
}

static int32_t set_data(const struct lanetop_host *host, uint32_t task, void *data)
{
	(void)host, (void)task;
	mock.task_data = data;
	return 0;
}

static void *data(const struct lanetop_host *host, uint32_t task)
{
	(void)host;
	return task == mock.task ? mock.task_data : NULL;
}

static int32_t keep(const struct lanetop_host *host, uint32_t stack)
{
	(void)host;
	assert_valid(stack);
	mock.keeps[stack] += stack != 0;
	return stack ? 0 : -ESTALE;
}

static void release(const struct lanetop_host *host, uint32_t stack)
{
	(void)host;
	mock.keeps[stack] -= stack != 0;
	assert_true(mock.keeps[stack] >= 0);
}

static const void *extension(const struct lanetop_host *host, const char *id)
{
	static const struct lanetop_perf perf = { sizeof(perf), .open = open_event };
	static const struct lanetop_tasks tasks = { sizeof(tasks), 0, watch_tasks, set_data,
						    .data = data };
	static const struct lanetop_stacks stacks = { sizeof(stacks), .keep = keep,
						      .release = release };
	(void)host;
	if (strcmp(id, LANETOP_EXTENSION_PERF) == 0)
		return &perf;
	return strcmp(id, LANETOP_EXTENSION_TASKS) == 0 ? (const void *)&tasks : &stacks;
}

static const struct lanetop_host host = {
	sizeof(host), .intern = intern,         .track = track,
	.emit = emit, .set_period = set_period, .option_number = option_number,
	.note = note, .extension = extension
};

static void report_task(uint32_t type, int64_t time_ns)
{
	mock.on_task(mock.task_user, &(struct lanetop_task_event){ .type = type,
								   .time_ns = time_ns,
								   .task = mock.task,
								   .process = 1,
								   .pid = TID,
								   .tid = TID });
}

static void report_stack(struct lanetop_perf_record record, uint32_t stack)
{
	record.type = LANETOP_PERF_SAMPLE;
	record.stack = mock.valid_stack = stack;
	if (stack)
		mock.stacks.callback(mock.stacks.user, &record);
	mock.valid_stack = 0;
}

/*
 * The thread sleeps for a millisecond, always at the same place. A stack may come before the switch
 * record or after it, and is not taken if it is 0.
 */
static void sleep_once(int64_t time_ns, uint32_t early_stack, uint32_t late_stack)
{
	const struct lanetop_call call = { sizeof(call), SYS_nanosleep, 0x400000,
					   .sp = 1ULL << 40 };
	struct lanetop_perf_record record = {
		sizeof(record),    LANETOP_PERF_SAMPLE, time_ns,
		.task = mock.task, .tid = TID,          .call = &call
	};
	mock.switches.callback(mock.switches.user, &record);
	report_stack(record, early_stack);
	record.type = LANETOP_PERF_SWITCH_OUT;
	mock.switches.callback(mock.switches.user, &record);
	report_stack(record, late_stack);
	record.type = LANETOP_PERF_SWITCH_IN;
	record.time_ns += MS;
	mock.switches.callback(mock.switches.user, &record);
}

TEST(a_stack_is_kept_for_as_long_as_a_wait_can_borrow_it)
{
	SCOPED(buffer_free) struct buffer path = { 0 };
	home_path("plugins/locks.so", &path);
	const struct lanetop_plugin *plugin =
		dlsym(dlopen(path.data, RTLD_NOW), "lanetop_plugin_v1");
	void *locks;
	assert_non_null(plugin);
	assert_int_equal(plugin->open(&host, &locks), 0);
	mock.task = 2;
	report_task(LANETOP_TASK_BORN, SECOND);

	sleep_once(2 * SECOND, 3, 0);
	assert_int_equal(mock.wait.stack, 3);
	assert_int_equal(mock.wait.flags, 0);

	sleep_once(3 * SECOND, 0, 0);
	assert_int_equal(mock.wait.time_ns, 3 * SECOND);
	assert_int_equal(mock.wait.stack, 3);
	assert_int_equal(mock.wait.flags, LANETOP_BORROWED);

	/* A newer stack from the same place replaces the old one everywhere. */
	sleep_once(4 * SECOND, 5, 0);
	assert_int_equal(mock.wait.stack, 5);
	assert_int_equal(mock.keeps[3], 0);

	/* On whole CPUs, the stack comes just after the switch. It is still this wait's own. */
	int waits = mock.waits;
	sleep_once(5 * SECOND, 0, 6);
	assert_int_equal(mock.waits, waits + 1);
	assert_int_equal(mock.wait.time_ns, 5 * SECOND);
	assert_int_equal(mock.wait.stack, 6);
	assert_int_equal(mock.wait.flags, 0);

	/* The thread's own hold on the stack ends with the thread. The cache keeps its entries. */
	int keeps = mock.keeps[6];
	report_task(LANETOP_TASK_END, 6 * SECOND);
	assert_int_equal(mock.keeps[6], keeps - 1);

	/* A forked worker that has no stack of its own yet borrows that of another. */
	mock.task = 3;
	report_task(LANETOP_TASK_BORN, 7 * SECOND);
	sleep_once(8 * SECOND, 0, 0);
	assert_int_equal(mock.wait.time_ns, 8 * SECOND);
	assert_int_equal(mock.wait.stack, 6);
	assert_int_equal(mock.wait.flags, LANETOP_BORROWED);
	report_task(LANETOP_TASK_END, 9 * SECOND);
	plugin->close(locks);
}

GROUP(plugin_locks, cmocka_unit_test(a_stack_is_kept_for_as_long_as_a_wait_can_borrow_it));
