/* Uses the parts of the ABI that the built-in plugins do not, and misbehaves on request. */
#include <errno.h>
#include <fcntl.h>
#include <lanetop/stacks.h>
#include <lanetop/tasks.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#ifndef LEVEL
#define LEVEL LANETOP_ABI_LEVEL
#endif

enum {
	BEHAVES,
	FAILS_TO_OPEN,
	FAILS_FOR_A_WHILE,
	FLOODS,
	READS_A_STACK,
	CRASHES,
	CRASHES_THE_HOST,
	OVERFLOWS
};

static const struct lanetop_host *host;
static uint32_t level, total, steps, marks, stacks;
static int64_t calls;
static int wakeup_fd = -1;
static struct lanetop_task_event first;

static uint32_t declare(uint32_t kind, const char *name, const char *role, uint32_t parent)
{
	return host->track(host, &(struct lanetop_track){ .size = sizeof(struct lanetop_track),
							  .kind = kind,
							  .name = name,
							  .role = role,
							  .parent = parent });
}

static int32_t emit(uint32_t type, uint32_t track, int64_t time_ns, double value, const char *label)
{
	struct lanetop_record record = { .size = sizeof(record),
					 .type = type,
					 .track = track,
					 .time_ns = time_ns,
					 .value = value,
					 .label = host->intern(host, label) };
	return host->emit(host, &record, 1);
}

static void on_wakeup(void *user, int32_t fd)
{
	eventfd_t count;
	(void)user;
	if (eventfd_read(fd, &count) == 0)
		emit(LANETOP_RECORD_INSTANT, marks, host->now(host), 0, "woke");
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	(void)user;
	if (!first.task)
		first = *event;
}

static int32_t open_plugin(const struct lanetop_host *given, void **state)
{
	(void)state;
	host = given;
	if (host->option_number(host, "mode") == FAILS_TO_OPEN) {
		host->explain(host, "the gadget is unplugged; plug it in");
		return -ENODEV;
	}
	uint32_t group = declare(LANETOP_TRACK_GROUP, "gadget", NULL, 0);
	level = declare(LANETOP_TRACK_LEVEL, "level", "gadget.level", group);
	total = declare(LANETOP_TRACK_TOTAL, "total", NULL, group);
	steps = declare(LANETOP_TRACK_SLICES, "steps", "gadget.steps", group);
	marks = declare(LANETOP_TRACK_INSTANTS, "marks", NULL, group);
	stacks = declare(LANETOP_TRACK_SAMPLES, "by-hand", LANETOP_ROLE_SAMPLE, 0);
	wakeup_fd = eventfd(0, EFD_CLOEXEC);
	host->set_period(host, 20000000);
	((const struct lanetop_tasks *)host->extension(host, LANETOP_EXTENSION_TASKS))
		->watch(host, on_task, NULL);
	return host->extension(host, "no such thing")
		       ? -EINVAL
		       : host->watch(host, wakeup_fd, on_wakeup, NULL);
}

/*
 * The line in /proc/PID/syscall ends with a sleeping thread's SP and PC. This also names the
 * variable that the system call's first argument points to.
 */
static void read_a_stack(int64_t now_ns)
{
	static char memory[16384];
	char text[256] = "";
	snprintf(text, sizeof(text), "/proc/%d/syscall", first.pid);
	FILE *file = fopen(text, "r");
	uint64_t words[9] = { 0 };
	char *at = file ? fgets(text, sizeof(text), file) : NULL;
	for (size_t i = 0; at && i < 9; i++)
		words[i] = strtoull(at, &at, 0);
	if (file)
		fclose(file);
	snprintf(text, sizeof(text), "/proc/%d/mem", first.pid);
	int fd = open(text, O_RDONLY);
	ssize_t got = pread(fd, memory, sizeof(memory), (off_t)words[7]);
	close(fd);
	if (got <= 0)
		return;
	const struct lanetop_stacks *extension = host->extension(host, LANETOP_EXTENSION_STACKS);
	struct lanetop_unwind_input input = { .size = sizeof(input),
					      .task = first.task,
					      .sp = words[7],
					      .pc = words[8],
					      .memory = memory,
					      .memory_bytes = (uint64_t)got };
	struct lanetop_record record = { .size = sizeof(record),
					 .type = LANETOP_RECORD_SAMPLE,
					 .track = stacks,
					 .time_ns = now_ns,
					 .value = 1,
					 .stack = extension->unwind(host, &input) };
	host->emit(host, &record, 1);
	if (extension->name_data(host, first.task, words[1], text, sizeof(text)) == 0)
		host->note(host, NULL, text);
}

static int recurse(volatile char *outer)
{
	volatile char room[1024] = "";
	return calls && recurse(room) + *outer;
}

static void crash(int64_t mode)
{
	char *nowhere = (char *)(uintptr_t)mode;
	if (mode == CRASHES)
		*nowhere = 0;
	if (mode == CRASHES_THE_HOST)
		host->intern(host, nowhere);
	if (mode == OVERFLOWS)
		recurse(nowhere);
}

static int32_t collect(void *state, int64_t now_ns)
{
	int64_t mode = host->option_number(host, "mode");
	(void)state;
	calls++;
	if (mode == FAILS_FOR_A_WHILE && calls > 5 && calls < 9) {
		host->explain(host, "the gadget is busy");
		return -EBUSY;
	}
	if (calls == 150)
		crash(mode);
	if (mode == READS_A_STACK && first.task)
		read_a_stack(now_ns);
	for (int64_t i = mode == FLOODS ? 20000 : 0; i; i--)
		emit(LANETOP_RECORD_INSTANT, marks, now_ns - i, 0, "flood");
	eventfd_write(wakeup_fd, 1);
	emit(LANETOP_RECORD_COUNTER, level, now_ns, calls % 2 ? 10 : 30, NULL);
	emit(LANETOP_RECORD_COUNTER, total, now_ns, (double)now_ns / 1e6, NULL);
	if (calls <= 4)
		emit(calls <= 2 ? LANETOP_RECORD_BEGIN : LANETOP_RECORD_END, steps, now_ns, 0,
		     calls == 1 ? "outer" : "inner");
	/* An unknown record is skipped, and one for the wrong kind of track is refused. */
	return emit(999, level, now_ns, 0, NULL) == 0 &&
			       emit(LANETOP_RECORD_SAMPLE, level, now_ns, 0, NULL) == -EINVAL
		       ? 0
		       : -EPROTO;
}

static void close_plugin(void *state)
{
	(void)state;
	host->watch(host, wakeup_fd, NULL, NULL);
	close(wakeup_fd);
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_CHOICE, "mode", "behaves", "", 0, 0,
	  "behaves|fails_to_open|fails_for_a_while|floods|reads_a_stack|crashes|crashes_the_host|"
	  "overflows" },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = { sizeof(lanetop_plugin_v1),
						  LEVEL,
						  "exerciser",
						  "Exercises the ABI",
						  options,
						  open_plugin,
						  collect,
						  close_plugin,
						  NULL };
