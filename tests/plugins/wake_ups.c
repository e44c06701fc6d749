/*
 * Says in a note how often the threads $FIRST and $SECOND were woken. It lets the host leave out
 * other programs' wake-ups if $MAY_FILTER is set.
 */
#include <lanetop/perf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct lanetop_perf_field woken = { .size = sizeof(woken) };
static long tids[2], counts[2];

static void on_record(void *user, const struct lanetop_perf_record *record)
{
	int32_t tid;
	(void)user;
	if (record->type != LANETOP_PERF_SAMPLE)
		return;
	memcpy(&tid, (const char *)record->raw + woken.offset, sizeof(tid));
	for (int i = 0; i < 2; i++)
		counts[i] += tid == tids[i];
}

static long number_in(const char *variable)
{
	const char *text = getenv(variable);
	return text ? strtol(text, NULL, 10) : 0;
}

static int32_t open_plugin(const struct lanetop_host *host, void **state)
{
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	struct lanetop_perf_request request = { .size = sizeof(request),
						.flags = LANETOP_PERF_WANT_RAW |
							 LANETOP_PERF_WANT_ALL_TASKS,
						.event = "sched:sched_waking",
						.period = 1,
						.callback = on_record };
	struct lanetop_perf_result result = { .size = sizeof(result) };
	if (number_in("MAY_FILTER"))
		request.flags |= LANETOP_PERF_MAY_FILTER;
	tids[0] = number_in("FIRST");
	tids[1] = number_in("SECOND");
	*state = (void *)host;
	int32_t err = perf->open(host, &request, &result);
	return err ? err : perf->field(host, result.event, "pid", &woken);
}

static void control(void *state, uint32_t command, int64_t time_ns)
{
	const struct lanetop_host *host = state;
	char text[64];
	(void)time_ns;
	snprintf(text, sizeof(text), "They were woken %ld and %ld times.", counts[0], counts[1]);
	if (command == LANETOP_CONTROL_PAUSE)
		host->note(host, NULL, text);
}

const struct lanetop_plugin lanetop_plugin_v1 = { sizeof(lanetop_plugin_v1),
						  LANETOP_ABI_LEVEL,
						  "wake_ups",
						  "Counts the wake-ups of two threads",
						  .open = open_plugin,
						  .control = control };
