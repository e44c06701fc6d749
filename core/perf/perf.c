#include "perf/perf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "perf/sampling/source.h"

static int allocate(struct perf *perf)
{
	cpu_set_t present;
	cpus_present(&present);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (cpus_has(&present, cpu) && !VEC_PUSH(&perf->cpus, cpu))
			return -ENOMEM;
	if (!perf->cpus.count)
		return -ENODEV;
	size_t slots = STREAM_COUNT * perf->cpus.count;
	perf->channels = calloc(slots, sizeof(*perf->channels));
	perf->records = calloc(slots + perf->cpus.count, sizeof(*perf->records));
	perf->traced_cpus = calloc(perf->cpus.count, sizeof(*perf->traced_cpus));
	if (!perf->channels || !perf->records || !perf->traced_cpus)
		return -ENOMEM;
	perf->slots = slots;
	perf->reach = perf_choose_reach(perf);
	return drain_new(slots, &perf->drain);
}

int perf_new(const struct perf_options *options, struct perf **out, struct error *error)
{
	struct perf *perf = calloc(1, sizeof(*perf));
	if (!perf)
		return error_no_memory(error);
	perf->options = *options;
	int err = allocate(perf);
	if (err)
		error_format(error, "cannot set up perf events: %s", strerror(-err));
	else
		err = events_add(perf, (struct event){ .stream = STREAM_TASKS },
				 &(struct event *){ NULL }, &(uint32_t){ 0 }, error);
	if (err) {
		perf_free(perf);
		return err;
	}
	if (options->target->scope == SCOPE_TREE && perf->reach != REACH_THREADS)
		perf_note(perf, NULL,
			  "The target has too many threads for a descriptor each, so it is watched "
			  "as a whole machine is; raise ulimit -n, or choose threads with -t.");
	*out = perf;
	return 0;
}

void perf_free(struct perf *perf)
{
	if (!perf)
		return;
	VEC_EACH(event, &perf->events)
		event_free(perf, *event);
	counting_close(perf, NULL);
	hotplug_free(perf);
	drain_free(perf->drain);
	for (size_t i = 0; i < perf->slots; i++) {
		ring_close(&perf->channels[i].ring);
		buffer_free(&perf->records[i]);
	}
	for (size_t i = 0; perf->slots && i < perf->cpus.count; i++) {
		buffer_free(&perf->traced_cpus[i].waiting);
		buffer_free(&perf->records[perf->slots + i]);
	}
	buffer_free(&perf->pages);
	free(perf->traced_cpus);
	free(perf->channels);
	free(perf->records);
	VEC_FREE(&perf->events);
	VEC_FREE(&perf->clients);
	VEC_FREE(&perf->cpus);
	map_free(&perf->descriptors);
	free(perf);
}

void perf_note(const struct perf *perf, const char *role, const char *format, ...)
{
	char text[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	perf->options.note(perf->options.user, role, text);
}

int64_t perf_resume(struct perf *perf)
{
	bool held = launch_is_held(&perf->options.target->launch);
	VEC_EACH(event, &perf->events)
		if ((*event)->stream != STREAM_TASKS && !(held && (*event)->attr.enable_on_exec))
			event_enable(*event, true);
	counting_enable(perf, true);
	perf->running = true;
	perf->to_ns = INT64_MAX;
	return perf->from_ns = clock_now_ns();
}

int64_t perf_pause(struct perf *perf)
{
	perf->running = false;
	perf->to_ns = clock_now_ns();
	VEC_EACH(event, &perf->events)
		if ((*event)->stream != STREAM_TASKS)
			event_enable(*event, false);
	counting_enable(perf, false);
	return perf->to_ns;
}

int perf_fd(const struct perf *perf)
{
	return drain_fd(perf->drain);
}
