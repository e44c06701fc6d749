/*
 * Fuzzes the text that the plugins read from sysfs, procfs, trace_marker and dumpsys.
 *
 * An input consists of parts that end in NUL. Each part is the end of a path, a line break, and the
 * text of that file. Any other file gets the last part. This file has mocks of the host and of
 * common/poller.c, whose threads would make fuzzing slow.
 */
#include <errno.h>
#include <fcntl.h>

#include "common/atrace.h"
#include "common/event_list.h"
#include "common/sockets.h"
#include "frames/compositor.h"
#include "gpu_counters/drm.h"
#include "gpu_counters/kgsl.h"
#include "gpu_counters/mali.h"
#include "system/machine.h"
#include "system/processes.h"
#include "system/sensors.h"
#include "tests/fuzz/fuzz.h"

int __wrap_open(const char *path, int flags, ...);
FILE *__wrap_fopen(const char *path, const char *mode);
FILE *__real_fopen(const char *path, const char *mode);

static const char *input, *input_end;
static struct {
	struct poll_source source;
	void *state;
} sources[32];
static size_t source_count;

static const char *text_for(const char *path)
{
	const char *part = input;
	for (const char *next; (next = part + strlen(part) + 1) < input_end; part = next) {
		size_t length = strcspn(part, "\n");
		if (part[length] && length <= strlen(path) &&
		    memcmp(path + strlen(path) - length, part, length) == 0)
			return part + length + 1;
	}
	return part;
}

int __wrap_open(const char *path, int flags, ...)
{
	return input ? file_of(text_for(path), strlen(text_for(path)))
		     : openat(AT_FDCWD, path, flags, 0666);
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
	return input ? fdopen(__wrap_open(path, 0), mode) : __real_fopen(path, mode);
}

bool pollers_add(struct pollers *pollers, const struct poll_source *source, const void *initial,
		 size_t initial_bytes)
{
	(void)pollers;
	void *state = calloc(1, source->state_bytes + 1);
	if (initial)
		memcpy(state, initial, initial_bytes);
	sources[source_count].source = *source;
	sources[source_count++].state = state;
	return true;
}

bool pollers_is_new(struct pollers *pollers, const char *name)
{
	(void)pollers, (void)name;
	return true;
}

void round_put(struct round *round, struct counter counter, double value, const char *name_format,
	       ...)
{
	(void)round, (void)counter, (void)value, (void)name_format;
}

void round_note(struct round *round, const char *format, ...)
{
	(void)round, (void)format;
}

static const char *option_text(const struct lanetop_host *host, const char *name)
{
	(void)host;
	return strcmp(name, "sysfs") == 0 ? "sys" : name;
}

static int32_t refuse(const struct lanetop_host *host, const struct lanetop_perf_request *request,
		      struct lanetop_perf_result *result)
{
	(void)host, (void)request;
	result->message = "";
	return -ENOENT;
}

static const void *extension(const struct lanetop_host *host, const char *id)
{
	static const struct lanetop_perf perf = { sizeof(perf), .open = refuse };
	(void)host, (void)id;
	return &perf;
}

static void note(const struct lanetop_host *host, const char *role, const char *text)
{
	(void)host, (void)role, (void)text;
}

static uint32_t track(const struct lanetop_host *host, const struct lanetop_track *wanted)
{
	(void)host, (void)wanted;
	return 1;
}

static uint32_t intern(const struct lanetop_host *host, const char *text)
{
	(void)host;
	return (uint32_t)strlen(text);
}

static int32_t emit(const struct lanetop_host *host, const struct lanetop_record *records,
		    uint32_t count)
{
	(void)host, (void)records, (void)count;
	return 0;
}

static int32_t surface_flinger(const struct lanetop_host *host, const char *layer,
			       const char **text)
{
	(void)host;
	*text = text_for(*layer ? "--latency" : "--list");
	return 0;
}

static const struct lanetop_host host = {
	sizeof(host),          .intern = intern,           .track = track,
	.emit = emit,          .option_text = option_text, .note = note,
	.extension = extension
};

static void read_counters(void)
{
	pollers_add(NULL, &machine_source, NULL, 0);
	pollers_add(NULL, &processes_source, NULL, 0);
	pollers_add(NULL, &sensors_source, NULL, 0);
	drm_add(NULL, "sys");
	kgsl_add(NULL, &host, &(struct batches){ 0 });
	mali_add(NULL, "sys");
	const process_list processes = { &(struct polled_process){ 1, 7 }, 1, 1 };
	struct round round = { SECOND, "sys", "proc", .processes = &processes };
	for (; round.time_ns < 4 * SECOND; round.time_ns += 2 * SECOND)
		for (size_t i = 0; i < source_count; i++)
			sources[i].source.read(&round, sources[i].state);
	while (source_count) {
		if (sources[--source_count].source.close)
			sources[source_count].source.close(sources[source_count].state);
		free(sources[source_count].state);
	}
}

static void read_frames(void)
{
	static const struct lanetop_android android = { sizeof(android), 0, surface_flinger };
	struct task_table tasks = { sizeof(struct task), .process_bytes = sizeof(struct process) };
	struct compositor compositor = { &host, &android, .tasks = &tasks };
	task_table_update(
		&tasks,
		&(struct lanetop_task_event){
			.type = LANETOP_TASK_FOUND, .task = 2, .process = 1, .pid = 7, .tid = 7 });
	for (int64_t now_ns = SECOND; now_ns < 4 * SECOND; now_ns += SECOND)
		compositor_poll(&compositor, now_ns);
	task_table_free(&tasks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	char *text = text_of(data, size_bytes);
	char name[128] = "socket";
	input = text;
	input_end = text + size_bytes;
	read_counters();
	read_frames();
	socket_describe(7, 1234, name, sizeof(name));
	atrace_parse(
		&(struct lanetop_perf_record){ .raw = data, .raw_bytes = (uint32_t)size_bytes },
		&(struct lanetop_perf_field){ 0 }, &(struct atrace_line){ 0 });
	for (struct event_list list = { .rest = text }; event_list_next(&list);)
		;
	input = NULL; /* libFuzzer opens files too */
	free(text);
	return 0;
}
